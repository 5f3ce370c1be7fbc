//! The fields of a spec that hold Rust. They are parsed here, so that a slip is reported by its key.

use super::yaml::Node;
use crate::codegen::Result;
use proc_macro2::TokenStream;
use std::thread;

const MAX_BYTES: usize = 16 << 10;
/// `syn` recurses once per nested token, of which there can be one a byte.
const STACK_PER_BYTE: usize = 32 << 10;

impl Node<'_> {
    pub fn expression(&self) -> Result<TokenStream> {
        self.code::<syn::Expr>("a Rust expression")
    }

    pub fn rust_type(&self) -> Result<TokenStream> {
        self.code::<syn::Type>("a Rust type")
    }

    pub fn rust_path(&self) -> Result<TokenStream> {
        self.code::<syn::Path>("a Rust path")
    }

    pub fn rust_items(&self) -> Result<TokenStream> {
        self.code::<syn::File>("Rust items")
    }

    fn code<T: syn::parse::Parse>(&self, what: &str) -> Result<TokenStream> {
        let text = self.text().ok_or_else(|| self.expected(format!("{what} in quotes")))?;
        if text.len() > MAX_BYTES {
            return Err(self.expected(format!("at most {MAX_BYTES} bytes of code")));
        }
        let parse = || syn::parse_str::<T>(text).map(drop).map_err(|error| error.to_string());
        let parser = thread::Builder::new().stack_size((text.len() + 32) * STACK_PER_BYTE);
        let parsed = thread::scope(|scope| match parser.spawn_scoped(scope, parse) {
            Ok(thread) => thread.join().expect("the parser reports errors"),
            Err(error) => Err(error.to_string()),
        });
        parsed
            .and_then(|()| text.parse::<TokenStream>().map_err(|error| error.to_string()))
            .map_err(|problem| self.expected(format!("{what} ({problem})")))
    }
}
