//! A user's spec gives an error of one line, or else Rust that parses.
//!
//! An input of several lines is a file of kernels or an ISA. One of a single line is tried as an
//! elementwise expression, as its reference, and as Winograd's points.

#![no_main]

#[allow(dead_code, unused_imports)]
#[path = "../../gen/mod.rs"]
mod codegen;

use codegen::{
    Folders, Result, emit,
    spec::{Family, File, Isa, Op, read_isas, read_kernels},
};
use proc_macro2::TokenStream;
use quote::quote;
use std::{cell::RefCell, fs, path::Path, rc::Rc};
use tempfile::TempDir;

/// The built-in specs, which would take far longer to read each time than the input does.
struct Reader {
    ops: Vec<Op>,
    isas: Vec<Isa>,
    families: Vec<Rc<Family>>,
    /// `scalar`, for an ISA to inherit from.
    parents: Vec<File>,
    folder: TempDir,
}

thread_local! {
    static READER: RefCell<Reader> = RefCell::new(Reader::new().unwrap());
}

impl Reader {
    fn new() -> Result<Self> {
        let specs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../specs");
        let parents = vec![File::read(&specs.join("isa/scalar.yaml"), false)?];
        let codegen::Specs { ops, isas, families, .. } =
            codegen::Specs::read(&Folders { built_in: specs, user: None })?;
        Ok(Self { ops, isas, families, parents, folder: TempDir::new().unwrap() })
    }

    fn file(&self, text: &[u8]) -> Result<File> {
        let path = self.folder.path().join("mine.yaml");
        fs::write(&path, text).unwrap();
        File::read(&path, true)
    }

    fn kernels(&self, text: &[u8]) -> Result<()> {
        let kernels = read_kernels(&[self.file(text)?], &self.families, &self.isas)?;
        // Most are the same entries again, for other ISAs.
        for kernel in kernels.iter().take(2).chain(kernels.last()) {
            let isa = self.isas.iter().find(|isa| isa.name == kernel.isa).unwrap();
            let (function, variant) = (emit::kernel(kernel, isa), &kernel.variant);
            let (shared, tile, oracle) =
                (variant.shared(), variant.tile(isa.lanes), variant.oracle());
            assert_parses(quote!(#function #shared fn values() { #tile; #oracle }));
        }
        Ok(())
    }

    fn isa(&mut self, text: &[u8]) -> Result<()> {
        self.parents.truncate(1);
        self.parents.push(self.file(text)?);
        let isas = read_isas(&self.parents, &self.ops)?;
        assert_parses(emit::isa::layer(&self.ops, isas.iter().find(|isa| isa.from_user).unwrap()));
        Ok(())
    }

    fn line(&self, line: &str) -> Vec<Result<()>> {
        let elementwise = |expression: &str, reference: &str| {
            format!(
                "family: elementwise\nkernels: [{{name: mine, inputs: {{x: f32, u: u8, s: i16, w: i32}}, \
                 parameters: {{a: 1, n: {{type: u32, default: 1}}}}, tolerance: {{ulp: 1}}, \
                 expression: {expression:?}, reference: {reference:?}}}]"
            )
        };
        let points = line.split(',').count();
        let winograd = |more: &str| {
            format!("family: winograd\nkernels: [{{isa: scalar, points: [{line}], {more}}}]")
        };
        [
            elementwise(line, "x"),
            elementwise("x", line),
            winograd(&format!("outputs: 2, taps: {points}")),
            winograd(&format!("outputs: {points}, taps: 2, type: i16")),
            winograd(&format!("outputs: {points}, taps: 3, stride: 2")),
        ]
        .map(|text| self.kernels(text.as_bytes()))
        .into()
    }
}

fn assert_parses(code: TokenStream) {
    if let Err(error) = syn::parse2::<syn::File>(code.clone()) {
        panic!("{error} in {code}");
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let text = String::from_utf8_lossy(input);
    let results = READER.with_borrow_mut(|reader| match text.trim_end().contains('\n') {
        false => reader.line(text.trim_end()),
        true if text.contains("family") => vec![reader.kernels(input)],
        true => vec![reader.isa(input)],
    });
    for error in results.into_iter().filter_map(Result::err) {
        assert_eq!(error.to_string().lines().count(), 1, "{error}");
    }
});
