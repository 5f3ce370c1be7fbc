//! The workload of an elementwise kernel, which follows from its spec.

use ukern::micro::elementwise::{Args, Kernel, Type};

use super::{Builder, Workload, build};
use crate::Buffer;
use crate::limits::Work;

pub const FAMILIES: &[Builder] = &[|name| build(name, elementwise)];

/// One long row, with the parameters at their defaults.
fn elementwise(kernel: &'static Kernel) -> Workload {
    const COUNT: usize = 16 << 10;
    let operator = kernel.tile();
    let words = |number: Type| COUNT * number.size() / size_of::<f32>();
    // The bits of random floats serve as integers too.
    let inputs: Vec<_> =
        operator.inputs.iter().map(|input| Buffer::<f32>::random(words(input.1))).collect();
    let mut output = Buffer::<f32>::zeroed(words(operator.output));

    let mut args =
        Args { columns: COUNT, output: output.as_mut_ptr().cast(), ..Default::default() };
    for (input, buffer) in args.inputs.iter_mut().zip(&inputs) {
        input.start = buffer.as_ptr().cast();
    }
    for (value, parameter) in args.parameters.iter_mut().zip(operator.parameters) {
        *value = parameter.default;
    }
    let read = inputs.iter().map(|buffer| size_of_val(&**buffer)).sum();
    let work = Work::Pass { read, written: size_of_val(&*output) };
    // SAFETY: every buffer holds `COUNT` elements of its type.
    unsafe {
        Workload::new(kernel, vec![args], (inputs, output), work, format!("{COUNT} elements"))
    }
}
