//! Operators by their names in the specs.

use super::{
    inputs::{InputTypes, Number},
    plan::operator_methods,
    program::Program,
};
use crate::{
    micro::elementwise::{Kernel, MAX_PARAMETERS, Operator, Type},
    runtime::{Isa, Result, error::refuse},
};
use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::marker::PhantomData;

/// An operator of the `elementwise` family, by its name in the specs: one of your own in
/// `UKERN_SPECS`, or else a built-in one. `docs/elementwise.md` shows how to write one.
///
/// `X` is the type of its input, or a tuple for several, and `Y` that of its output. The views of a
/// call decide both. Inputs broadcast as in NumPy.
///
/// ```
/// use ukern::{Elementwise, View, ViewMut};
///
/// let (x, mut y) = ([-4.0_f32, 4.0], [0.0_f32; 2]);
/// let leaky = Elementwise::new("leaky_relu").parameter("a", 0.25);
/// leaky.run(View::new(&x, [2])?, ViewMut::new(&mut y, [2])?)?;
/// assert_eq!(y, [-1.0, 4.0]);
///
/// let error = Elementwise::<u8, f32>::new("relu").plan([2]).unwrap_err();
/// assert_eq!(error.to_string(), "name: `relu` is (f32) → f32, not (u8) → f32");
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Elementwise<'a, X = f32, Y = f32> {
    name: &'a str,
    /// One more than any operator has, so that too many always include an unknown one.
    settings: [Option<(&'a str, f64)>; MAX_PARAMETERS + 1],
    table: Option<&'a [i8; 256]>,
    isa: Option<Isa>,
    types: PhantomData<(X, Y)>,
}

impl<'a, X: InputTypes, Y: Number> Elementwise<'a, X, Y> {
    /// The operator of this name, with its parameters at their defaults. Planning fails if there is
    /// none with these types.
    pub const fn new(name: &'a str) -> Self {
        Self { name, settings: [None; _], table: None, isa: None, types: PhantomData }
    }

    /// Sets a parameter. Planning fails if it is unknown, or `value` is outside its range.
    pub fn parameter(mut self, name: &'a str, value: impl Into<f64>) -> Self {
        let is_for_it =
            |setting: &&mut Option<(&str, f64)>| setting.is_none_or(|(set, _)| set == name);
        if let Some(setting) = self.settings.iter_mut().find(is_for_it) {
            *setting = Some((name, value.into()));
        }
        self
    }

    /// Sets what the expression's `look_up(x)` gives: `table[x as u8]`, instead of `x` itself.
    pub const fn table(self, table: &'a [i8; 256]) -> Self {
        Self { table: Some(table), ..self }
    }

    operator_methods!(X => Y);

    fn program(&self) -> Result<Program> {
        let (position, operator) = find(self.name, X::TYPES, Y::TYPE)?;
        let values = values(operator, &self.settings)?;
        let isa = Isa::or_best(self.isa)?;
        let program = Program::of(isa, &Kernel::of(isa)[position], &values)?;
        Ok(self.table.into_iter().fold(program, Program::with_table))
    }
}

fn find(name: &str, inputs: &[Type], output: Type) -> Result<(usize, &'static Operator)> {
    let operators = || Kernel::of(Isa::SCALAR).iter().map(Kernel::tile);
    let types = |operator: &'static Operator| operator.inputs.iter().map(|input| input.1);
    let fits =
        |each: &'static Operator| each.output == output && types(each).eq(inputs.iter().copied());
    if let Some(found) = operators().enumerate().find(|(_, each)| each.name == name && fits(each)) {
        return Ok(found);
    }
    let namesakes = operators().filter(|each| each.name == name);
    let known: Vec<_> = namesakes.map(|each| signature(types(each), each.output)).collect();
    if known.is_empty() {
        let mut names: Vec<_> = operators().map(|each| each.name).collect();
        names.dedup();
        refuse!(
            Unsupported,
            "name",
            "this build has no {name:?}; expected one of {}",
            names.join(", ")
        );
    }
    let asked = signature(inputs.iter().copied(), output);
    refuse!(Invalid, "name", "`{name}` is {}, not {asked}", known.join(" or "))
}

fn signature(inputs: impl Iterator<Item = Type>, output: Type) -> String {
    format!("({}) → {output}", inputs.map(|input| input.to_string()).collect::<Vec<_>>().join(", "))
}

fn values(operator: &Operator, settings: &[Option<(&str, f64)>]) -> Result<[f64; MAX_PARAMETERS]> {
    let mut values =
        core::array::from_fn(|i| operator.parameters.get(i).map_or(0.0, |each| each.default));
    let names = || operator.parameters.iter().map(|parameter| parameter.name);
    for &(name, value) in settings.iter().flatten() {
        let Some(position) = names().position(|known| known == name) else {
            let known: Vec<_> = names().collect();
            refuse!(Invalid, "parameter", "`{}` has no {name:?}; it has {known:?}", operator.name);
        };
        values[position] = value;
    }
    Ok(values)
}
