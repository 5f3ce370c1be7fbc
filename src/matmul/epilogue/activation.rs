//! The activation and the clamp at the end of a floating-point epilogue.

/// `clamp(activation(x))`
#[derive(Clone, Copy, Debug, Default)]
pub struct Nonlinearity {
    pub activation: Option<FusedActivation>,
    pub clamp: Option<[f64; 2]>,
}

/// An elementwise kernel from one `f32` to `f32`, of the ISA that runs, and its checked parameters.
/// It is called on accumulators that are still in the cache, so no tile is compiled for each activation.
#[cfg(feature = "elementwise")]
#[derive(Clone, Copy, Debug)]
pub struct FusedActivation {
    pub kernel: &'static crate::micro::elementwise::Kernel,
    pub parameters: [f32; 2],
}

/// Activations are elementwise kernels, which this build lacks.
#[cfg(not(feature = "elementwise"))]
#[derive(Clone, Copy, Debug)]
pub enum FusedActivation {}

#[cfg(feature = "elementwise")]
mod apply {
    use super::Nonlinearity;
    use crate::{
        micro::elementwise::{Args, Input},
        runtime::Isa,
        tensor::strided::Strided,
    };
    use core::slice;

    impl Nonlinearity {
        /// Applies the activation and the clamp to `x`. With no activation, kernels have clamped it.
        ///
        /// # Safety
        /// `x` is initialised and writable, and has contiguous rows.
        pub unsafe fn apply_in_place(&self, isa: Isa, x: Strided<f32, 2>) {
            let Some(activation) = self.activation else { return };
            let ([mut rows, mut columns], stride) = (x.shape, x.strides[0]);
            if stride == columns {
                (rows, columns) = (1, rows * columns);
            }
            let mut args = Args {
                rows,
                columns,
                output: x.start.cast(),
                output_stride: stride,
                ..Args::default()
            };
            args.inputs[0] = Input { start: x.start.cast(), stride, repeats: false };
            args.parameters[..2].copy_from_slice(&activation.parameters.map(f64::from));
            // SAFETY: the kernel is of `isa`, and its one input is the very elements of its output.
            unsafe { activation.kernel.call(&args) };

            let Some([low, high]) = self.clamp.map(|limits| limits.map(|limit| limit as f32))
            else {
                return;
            };
            isa.vectorise(
                #[cfg_attr(not(unoptimized), inline(always))]
                move || {
                    for row in 0..rows {
                        // SAFETY: each row has `columns` initialised, writable elements.
                        let values = unsafe {
                            slice::from_raw_parts_mut(x.start.add(row * stride), columns)
                        };
                        for value in values {
                            let raised = if low > *value { low } else { *value };
                            *value = if high < raised { high } else { raised };
                        }
                    }
                },
            );
        }
    }
}
