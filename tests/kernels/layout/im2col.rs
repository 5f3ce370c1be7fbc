use crate::{
    Im2colTester, each_iteration, sizes, span,
    support::{Buffer, Sample, assert_same},
};
use ukern::micro::{
    Family,
    im2col::{Args, Kernel},
};

impl Im2colTester {
    pub fn sweep<T: Sample>(kernel: &Kernel<T>, lanes: usize)
    where
        Args<T>: Family,
    {
        // A run is moved in one way for each chunk size, and for each small count of vectors.
        let vector = lanes.max(4) * 4;
        let bytes = [2, 4, 8, 16, 32].into_iter().chain((1..=8).map(|count| count * vector));
        for run in sizes(&bytes.map(|bytes| bytes / size_of::<T>()).collect::<Vec<_>>()) {
            let tester = Self::default().run(run);
            tester.output_gap(1).padding_rows([1, 1]).test(kernel);
            tester.windows(4).padding_columns([2, 1]).input_gap(3).test(kernel);
            // Rows as wide as runs, as in NCHW with `same` padding.
            tester.padding_columns([1, 1]).test(kernel);
        }
        for column_step in [2, 3] {
            for run in sizes(&[lanes, 2 * lanes, 4 * vector]) {
                let tester = Self::default().run(run).column_step(column_step);
                tester.test(kernel);
                tester.padding_columns([3, 2]).padding_rows([0, 1]).output_gap(2).test(kernel);
            }
        }
        let tester = Self::default().run(3).windows(6);
        for window_step in [0, 2, 5] {
            tester.window_step(window_step).padding_columns([6, 7]).iterations(2).test(kernel);
        }
        tester.padding_rows([2, 1]).test(kernel);
        tester.windows(0).test(kernel);
        tester.run(0).test(kernel);
    }

    pub fn test<T: Sample>(&self, kernel: &Kernel<T>)
    where
        Args<T>: Family,
    {
        let Self { windows, rows, run, window_step, column_step, .. } = *self;
        let ([top, bottom], [left, right]) = (self.padding_rows, self.padding_columns);
        let width =
            span(windows, window_step, span(run, column_step, 1)).saturating_sub(left + right);
        let (real_rows, input_row_stride) = (top..rows - bottom, width + self.input_gap);
        let output_row_stride = run + self.output_gap;
        let output_window_stride = rows * output_row_stride + self.output_gap;

        each_iteration(self.seed, self.iterations, |rng, guard| {
            let input =
                Buffer::from_fn(span(real_rows.len(), input_row_stride, width), guard, |_| {
                    T::any(rng)
                });
            let pad = T::any(rng);
            let mut want =
                vec![
                    T::UNWRITTEN;
                    span(windows, output_window_stride, span(rows, output_row_stride, run))
                ];
            let mut output = Buffer::from_slice(&want, guard);
            for number in 0..windows * rows * run {
                let (window, row, element) =
                    (number / run / rows, number / run % rows, number % run);
                let column = (window * window_step + element * column_step).wrapping_sub(left);
                let is_real = column < width && real_rows.contains(&row);
                want[window * output_window_stride + row * output_row_stride + element] =
                    if is_real { input[(row - top) * input_row_stride + column] } else { pad };
            }

            let args = Args {
                windows,
                rows,
                run,
                real_rows: real_rows.clone(),
                input: input.as_ptr(),
                input_row_stride,
                width,
                first_column: -(left as isize),
                window_step,
                column_step,
                pad,
                output: output.as_mut_ptr(),
                output_window_stride,
                output_row_stride,
            };
            // SAFETY: the CPU runs the kernel, and the buffers fit `args`.
            unsafe { kernel.call(&args) };
            assert_same("output", &output, &want, &(kernel, self, guard));
        });
    }
}
