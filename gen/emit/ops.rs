//! An operation's signature, and its body on one ISA.

use crate::codegen::spec::{Element, Isa, Kind, Op};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

impl Element {
    /// `f32`
    pub(super) fn scalar(self) -> Ident {
        format_ident!("{}", self.name())
    }

    /// `F32`
    pub fn vector(self) -> Ident {
        format_ident!("{}", self.name().to_uppercase())
    }

    /// The type that a pointer parameter points to.
    pub(super) fn pointee(self, narrow: bool) -> Ident {
        if narrow { format_ident!("u16") } else { self.scalar() }
    }
}

impl Kind {
    /// The element type, if this is a vector.
    pub(super) fn lanes(&self) -> Option<Element> {
        match self {
            Self::Vector(element) => Some(*element),
            Self::Order => Some(Element::U32),
            _ => None,
        }
    }
}

impl Op {
    /// The trait that holds this operation.
    pub(super) fn trait_name(&self) -> Ident {
        if self.floats_share {
            format_ident!("FloatOps")
        } else {
            format_ident!("{}Ops", self.element.vector())
        }
    }

    pub(super) fn parameters(&self) -> impl Iterator<Item = (Ident, &Kind)> {
        self.takes.iter().map(|(name, kind)| (format_ident!("{name}"), kind))
    }

    fn is_method(&self) -> bool {
        self.takes
            .first()
            .is_some_and(|(name, kind)| name == "a" && kind.lanes() == Some(self.element))
    }

    fn type_of(&self, kind: &Kind) -> TokenStream {
        let scalar = |narrow: bool| if narrow { quote!(u16) } else { quote!(Self::Element) };
        match kind {
            Kind::Vector(element) if *element == self.element => quote!(Self),
            Kind::Vector(_) | Kind::Order => {
                let vector = kind.lanes().map(Element::vector);
                quote!(<Self::Isa as Simd>::#vector)
            }
            Kind::Mask => quote!(<Self::Isa as Simd>::Mask),
            Kind::Scalar => scalar(false),
            Kind::Bool => quote!(bool),
            Kind::Count | Kind::Lane | Kind::Stride => quote!(usize),
            Kind::Factor => quote!(f64),
            Kind::Below(_) => quote!(u32),
            Kind::Source { narrow, .. } => [quote!(*const), scalar(*narrow)].into_iter().collect(),
            Kind::Target { narrow, .. } => [quote!(*mut), scalar(*narrow)].into_iter().collect(),
        }
    }

    pub(super) fn signature(&self) -> TokenStream {
        let name = format_ident!("{}", self.name);
        let receiver = self.is_method().then(|| quote!(self,));
        let parameters = self.parameters().skip(self.is_method().into()).map(|(name, kind)| {
            let kind = self.type_of(kind);
            quote!(#name: #kind)
        });
        let returns = self.returns.as_ref().map(|kind| self.type_of(kind)).into_iter();
        quote!(unsafe fn #name(#receiver #(#parameters),*) #(-> #returns)*)
    }

    pub(super) fn definition(&self, isa: &Isa) -> TokenStream {
        let signature = self.signature();
        let receiver = self.is_method().then(|| quote!(let a = self;));
        let body = match (isa.ops.get(&self.key()), &self.default) {
            (Some(expression), _) => self.on_registers(expression),
            (None, Some(default)) => default.clone(),
            (None, None) => self.lane_by_lane(isa),
        };
        quote! {
            #[cfg_attr(not(unoptimized), inline(always))]
            #signature { #receiver #body }
        }
    }

    /// An ISA's expression sees its own types, not their wrappers.
    fn on_registers(&self, expression: &TokenStream) -> TokenStream {
        let vectors = self.parameters().filter(|(_, kind)| kind.lanes().is_some());
        let unwrap = vectors.map(|(name, _)| quote!(let #name = #name.0;));
        let result = match self.returns.as_ref().and_then(Kind::lanes).map(Element::vector) {
            Some(vector) => quote!(#vector(#expression)),
            None => expression.clone(),
        };
        quote!(#(#unwrap)* #result)
    }

    fn lane_by_lane(&self, isa: &Isa) -> TokenStream {
        let to_arrays = self.parameters().filter_map(|(name, kind)| match kind {
            Kind::Mask => Some(quote!(let #name = Cpu::mask_to_lanes(#name);)),
            _ => kind.lanes().map(|_| quote!(let #name = #name.to_lanes();)),
        });
        let meaning = &self.meaning;
        let each_lane = |zero: TokenStream| {
            if isa.lanes == 1 {
                return quote!(let i = 0_usize; let lanes = [#meaning];);
            }
            quote! {
                let mut lanes = [#zero; LANES];
                for i in 0..LANES { lanes[i] = #meaning; }
            }
        };
        let result = match &self.returns {
            Some(Kind::Vector(element)) => {
                let (lanes, vector) = (each_lane(quote!(Default::default())), element.vector());
                quote!(#lanes #vector::from_lanes(lanes))
            }
            Some(Kind::Mask) => {
                let lanes = each_lane(quote!(false));
                quote!(#lanes Cpu::mask_from_lanes(&lanes))
            }
            _ => meaning.clone(),
        };
        quote!(#(#to_arrays)* #result)
    }
}
