//! Checks an expression's names and types, and turns it into a list of vector operations.

use super::{
    functions::{
        FUNCTIONS, Function, KEEPING_SECOND_NAN, MUL_ADD, NEG_MUL_ADD, route, wrapping_route,
    },
    syntax::{Term, quoted},
    types::{COUNT, F32, FACTOR, NUMBERS, Type},
};
use crate::codegen::error::list;

/// The instructions that an expression may take, since each costs compile time on every ISA.
const MAX_COST: usize = 1024;
/// The greatest factor that the vector operations take.
const MAX_FACTOR: f64 = (1 << 18) as f64;

type Result<T> = std::result::Result<T, String>;

pub enum Source {
    Input(usize),
    /// Its position and range.
    Parameter(usize, [f64; 2]),
    /// Rust for one number, which depends only on parameters.
    Scalar(String),
    /// The bits of an earlier step.
    Same(usize),
    Constant(f64),
    /// The arguments are earlier steps.
    Call(&'static Function, Vec<usize>),
}

pub struct Step {
    pub ty: Type,
    pub source: Source,
}

#[derive(Clone, Copy)]
enum Value {
    /// A number, whose use will give it a type.
    Literal(f64),
    Step(usize),
}

#[derive(Default)]
pub struct Steps {
    pub steps: Vec<Step>,
    /// The step that gives the output.
    pub result: usize,
    names: Vec<(String, Value)>,
    cost: usize,
}

impl Steps {
    /// The size of the narrowest type. A block has as many elements as one vector of that.
    pub fn narrowest(&self) -> usize {
        self.steps
            .iter()
            .map(|step| step.ty.size)
            .filter(|&size| size > 0)
            .min()
            .unwrap_or(F32.size)
    }

    /// The vectors that a block of `ty` fills.
    pub fn parts(&self, ty: Type) -> usize {
        ty.size / self.narrowest()
    }

    /// How many blocks to work on side by side: enough to hide latency, within the registers.
    pub fn unroll(&self) -> usize {
        let inputs =
            self.steps.iter().filter(|step| matches!(step.source, Source::Input(_))).count();
        // Integer instructions are quick, so a CPU overlaps their chains by itself. Only a few of
        // them on one input of bytes are so little work that the loop around them counts.
        if self.steps.iter().all(|step| step.ty != F32) {
            let is_bytes = self.steps.iter().all(|step| step.ty.size <= 1);
            return if is_bytes && inputs == 1 && self.gains_by_aligning() { 4 } else { 1 };
        }
        let vectors = if self.cost <= 48 && inputs <= 2 {
            4
        } else if self.cost <= 192 {
            2
        } else {
            1
        };
        let widest = self.steps.iter().map(|step| self.parts(step.ty)).max();
        (vectors / widest.unwrap_or(1)).max(1)
    }

    /// Whether it is so quick that stores across cache lines would slow it. The safe operators align
    /// the rows of 32-bit types.
    pub fn gains_by_aligning(&self) -> bool {
        self.narrowest() < F32.size && self.cost <= 12
    }

    pub fn knows(&self, name: &str) -> bool {
        self.names.iter().any(|(known, _)| known == name)
    }

    /// Names an input or a parameter.
    pub fn declare(&mut self, name: &str, ty: Type, source: Source) {
        let step = self.push(ty, source);
        self.names.push((name.into(), Value::Step(step)));
    }

    pub fn define(&mut self, name: &str, term: &Term) -> Result<()> {
        let value = self.lower(term)?;
        self.names.push((name.into(), value));
        Ok(())
    }

    pub fn finish(&mut self, term: &Term, output: Type) -> Result<()> {
        let value = self.lower(term)?;
        if !self.fits(value, output) {
            return Err(format!(
                "expected the output's `{}`, found {}",
                output.name,
                self.describe(&[value])
            ));
        }
        self.result = self.step_of(value, output);
        Ok(())
    }

    fn lower(&mut self, term: &Term) -> Result<Value> {
        let (name, arguments) = match term {
            Term::Number(value) => return Ok(Value::Literal(*value)),
            Term::Name(name) => return self.look_up(name),
            Term::Call(name, arguments) => (*name, &arguments[..]),
        };
        if let ("<<" | ">>", [value, count]) = (name, arguments) {
            return self.shift(name, value, count);
        }
        let values = arguments.iter().map(|term| self.lower(term)).collect::<Result<Vec<_>>>()?;
        match (name, Type::named(name), &values[..]) {
            (_, Some(to), &[value]) => self.convert(value, to),
            (_, _, &[value]) if name.starts_with("wrap_") => self.wrap(value, name),
            ("scale_to_odd", _, &[x, factor]) => {
                let factor = self.factor(factor)?;
                self.call(name, &[x, factor])
            }
            ("<", _, &[a, b]) => self.call(">", &[b, a]),
            ("<=", _, &[a, b]) => self.call(">=", &[b, a]),
            ("polynomial", _, &[x, ref lower @ .., highest]) => {
                lower.iter().try_rfold(highest, |sum, &coefficient| {
                    let product = self.call("*", &[sum, x])?;
                    self.call("+", &[product, coefficient])
                })
            }
            _ => self.call(name, &values),
        }
    }

    fn shift(&mut self, sign: &str, value: &Term, count: &Term) -> Result<Value> {
        let (value, (code, [least, most])) = (self.lower(value)?, self.count(count)?);
        let count = Value::Step(self.push(COUNT, Source::Scalar(format!("({code}) as u32"))));
        let shifted = self.call(sign, &[value, count])?;
        let bits = 8 * self.steps[self.steps.len() - 1].ty.size;
        if least < 0.0 || most >= bits as f64 {
            return Err(format!(
                "`{sign}` expected a count from 0 to {}, found {least} to {most}",
                bits - 1
            ));
        }
        Ok(shifted)
    }

    /// The Rust and the range of how far to shift.
    fn count(&self, term: &Term) -> Result<(String, [f64; 2])> {
        let expected =
            || "expected a count of whole numbers and integer parameters, with `+` and `-`".into();
        let value = match term {
            Term::Number(number) => Value::Literal(*number),
            Term::Name(name) => self.look_up(name)?,
            Term::Call(sign @ ("+" | "-"), terms) if terms.len() == 2 => {
                let ((a, [least, most]), (b, [low, high])) =
                    (self.count(&terms[0])?, self.count(&terms[1])?);
                let range = if *sign == "+" {
                    [least + low, most + high]
                } else {
                    [least - high, most - low]
                };
                return Ok((format!("({a} {sign} {b})"), range));
            }
            Term::Call(..) => return Err(expected()),
        };
        match value {
            Value::Literal(number) if number.fract() == 0.0 => {
                Ok((format!("{number:?}_f64"), [number; 2]))
            }
            Value::Step(step) => match self.steps[step] {
                Step { ty, source: Source::Parameter(position, range) } if ty.is_integer() => {
                    Ok((format!("args.parameters[{position}]"), range))
                }
                _ => Err(expected()),
            },
            Value::Literal(_) => Err(expected()),
        }
    }

    /// A parameter as it was given, not rounded to its type.
    fn factor(&mut self, value: Value) -> Result<Value> {
        if let Value::Step(step) = value
            && let Source::Parameter(position, [0.0..=MAX_FACTOR, 0.0..=MAX_FACTOR]) =
                self.steps[step].source
        {
            return Ok(Value::Step(
                self.push(FACTOR, Source::Scalar(format!("args.parameters[{position}]"))),
            ));
        }
        Err(format!("`scale_to_odd` expected a parameter whose range is within [0, {MAX_FACTOR}]"))
    }

    fn wrap(&mut self, value: Value, name: &str) -> Result<Value> {
        let to = Type::wrapped_by(name).ok_or_else(|| unknown_function(name))?;
        let step = match value {
            Value::Step(step) if self.steps[step].ty.is_integer() => step,
            _ => {
                return Err(format!(
                    "`{name}` expected an integer type, found {}",
                    self.describe(&[value])
                ));
            }
        };
        let step = self.follow(step, wrapping_route(self.steps[step].ty, to))?;
        Ok(Value::Step(self.push(to, Source::Same(step))))
    }

    fn follow(&mut self, step: usize, route: Vec<&'static Function>) -> Result<usize> {
        route.into_iter().try_fold(step, |step, function| {
            let value = self.apply(function, vec![step])?;
            Ok(self.step_of(value, function.returns))
        })
    }

    fn look_up(&self, name: &str) -> Result<Value> {
        let found = self.names.iter().find(|(known, _)| known == name).map(|(_, value)| *value);
        let names = || list(self.names.iter().map(|(known, _)| known));
        found.ok_or_else(|| format!("unknown name {}; expected one of {}", quoted(name), names()))
    }

    fn call(&mut self, name: &str, values: &[Value]) -> Result<Value> {
        let meanings = || FUNCTIONS.iter().filter(|function| function.name == name);
        let accepts = |function: &&Function| {
            function.takes.len() == values.len()
                && values.iter().zip(function.takes).all(|(value, ty)| self.fits(*value, *ty))
        };
        let Some(function) = meanings().find(accepts) else {
            let takes = |function: &Function| list(function.takes.iter().map(|ty| ty.name));
            // The meanings that some typed value suits are the ones that the writer had in mind.
            let is_near = |function: &&Function| {
                let suits = |(value, ty): (&Value, &Type)| {
                    matches!(value, Value::Step(_)) && *ty != COUNT && self.fits(*value, *ty)
                };
                values.iter().zip(function.takes).any(suits)
            };
            let has_near = meanings().any(|function| is_near(&function));
            let expected = match name {
                "polynomial" => "a value and its coefficients".into(),
                _ if Type::named(name).or(Type::wrapped_by(name)).is_some() => "one value".into(),
                _ if meanings().next().is_none() => return Err(unknown_function(name)),
                _ => meanings()
                    .filter(|each| !has_near || is_near(each))
                    .map(takes)
                    .collect::<Vec<_>>()
                    .join(" or "),
            };
            return Err(format!("`{name}` expected {expected}, found {}", self.describe(values)));
        };
        let steps = values.iter().zip(function.takes).map(|(value, ty)| self.step_of(*value, *ty));
        let steps = steps.collect();
        let (function, steps) = self.cheapest(function, steps);
        self.apply(function, steps)
    }

    /// Fuses a product into the sum that takes it, and drops a test for NaN that cannot succeed.
    fn cheapest(
        &self,
        function: &'static Function,
        steps: Vec<usize>,
    ) -> (&'static Function, Vec<usize>) {
        let &[a, b] = &steps[..] else { return (function, steps) };
        let factors = |step: usize| match &self.steps[step].source {
            Source::Call(function, factors) if function.path == "V::mul" => {
                Some([factors[0], factors[1]])
            }
            _ => None,
        };
        let cheaper = KEEPING_SECOND_NAN.iter().find(|cheaper| cheaper.name == function.name);
        match (
            function.name,
            factors(a),
            factors(b),
            cheaper.filter(|each| each.takes == function.takes),
        ) {
            ("+", Some([x, y]), ..) => (&MUL_ADD, vec![x, y, b]),
            ("+", _, Some([x, y]), _) => (&MUL_ADD, vec![x, y, a]),
            ("-", _, Some([x, y]), _) => (&NEG_MUL_ADD, vec![x, y, a]),
            (.., Some(cheaper)) if self.is_never_nan(a) => (cheaper, vec![a, b]),
            (.., Some(cheaper)) if self.is_never_nan(b) => (cheaper, vec![b, a]),
            _ => (function, steps),
        }
    }

    fn is_never_nan(&self, step: usize) -> bool {
        matches!(self.steps[step].source, Source::Constant(_) | Source::Parameter(..))
    }

    fn convert(&mut self, value: Value, to: Type) -> Result<Value> {
        let from = match value {
            Value::Step(step) => self.steps[step].ty,
            Value::Literal(_) => to,
        };
        let Some(route) = route(from, to).filter(|_| self.fits(value, from)) else {
            let sources = NUMBERS.into_iter().filter(|from| route(*from, to).is_some());
            let (expected, found) = (list(sources.map(|ty| ty.name)), self.describe(&[value]));
            return Err(format!("`{}` expected one of {expected}, found {found}", to.name));
        };
        let first = self.step_of(value, from);
        self.follow(first, route).map(Value::Step)
    }

    fn apply(&mut self, function: &'static Function, steps: Vec<usize>) -> Result<Value> {
        // A fused product has been counted already.
        self.cost += if function.takes == MUL_ADD.takes { 0 } else { function.cost };
        if self.cost > MAX_COST {
            return Err(format!("expected an expression of at most {MAX_COST} instructions"));
        }
        Ok(Value::Step(self.push(function.returns, Source::Call(function, steps))))
    }

    fn fits(&self, value: Value, ty: Type) -> bool {
        match value {
            Value::Literal(number) => ty.holds(number),
            Value::Step(step) => self.steps[step].ty == ty,
        }
    }

    fn step_of(&mut self, value: Value, ty: Type) -> usize {
        match value {
            Value::Literal(number) => self.push(ty, Source::Constant(number)),
            Value::Step(step) => step,
        }
    }

    fn push(&mut self, ty: Type, source: Source) -> usize {
        self.steps.push(Step { ty, source });
        self.steps.len() - 1
    }

    fn describe(&self, values: &[Value]) -> String {
        list(values.iter().take(8).map(|value| match *value {
            Value::Literal(number) => format!("{number:?}"),
            Value::Step(step) => self.steps[step].ty.name.into(),
        }))
    }
}

fn unknown_function(name: &str) -> String {
    let mut names: Vec<_> = FUNCTIONS.iter().map(|function| function.name).collect();
    names.retain(|name| name.starts_with(char::is_alphabetic));
    names.push("polynomial");
    names.sort_unstable();
    names.dedup();
    names.extend(NUMBERS.map(|ty| ty.name));
    format!(
        "unknown function {}; expected one of {}, or `wrap_` and an integer type",
        quoted(name),
        list(names)
    )
}
