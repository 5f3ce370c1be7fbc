//! The template of a family whose entries shape nothing: it instantiates `run` from `kernels/`.

use super::{Context, DataType, Family, Template, Variant, number};
use crate::codegen::{Result, spec::Fields};
use proc_macro2::TokenStream;
use quote::quote;
use std::rc::Rc;

pub const TEMPLATE: Template = Template { is_tiled: false, keys: &[], read };

struct Instance {
    name: String,
    body: Option<TokenStream>,
}

fn read(family: &Family, data_type: &DataType, _: &Fields) -> Result<Rc<dyn Variant>> {
    let name = format!("{}_{}", data_type.name, family.name);
    Ok(Rc::new(Instance { name, body: data_type.body.clone() }))
}

impl Variant for Instance {
    fn name(&self, _: usize) -> String {
        self.name.clone()
    }

    fn body(&self, context: &Context) -> TokenStream {
        match (&self.body, context.unroll.map(number)) {
            (Some(body), _) => body.clone(),
            (None, Some(unroll)) => quote!(run::<_, #unroll>(Cpu, args)),
            (None, None) => quote!(run(Cpu, args)),
        }
    }
}
