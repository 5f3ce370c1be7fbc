//! Unpools with no scatter. After a pooling by windows that abut, each index lies in its own window,
//! so every output is its window's value or zero.

use crate::kernels::simd::{FloatOps, MAX_LANES, Simd, U32Ops, Vector};

const NUMBERS: [u32; MAX_LANES] = {
    let (mut numbers, mut i) = ([0; MAX_LANES], 0);
    while i < MAX_LANES {
        numbers[i] = i as u32;
        i += 1;
    }
    numbers
};

/// The arguments of an unpool kernel. It writes each input's window of the output: the input where
/// the output's index equals the input's, and zero elsewhere. Strides count elements.
///
/// # Safety
///
/// - `input` and `index` are readable for `shape` pixels of `channels`, and `output` is writable for
///   their windows and apart from them. `all_found` is writable.
/// - No size is 0. The indices of the outputs, and the number of inputs, fit `u32`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Args {
    /// The planes, lines and pixels of the input.
    pub shape: [usize; 3],
    /// The contiguous elements of a pixel.
    pub channels: usize,
    /// The rows and columns of outputs for each input.
    pub window: [usize; 2],
    /// The values.
    pub input: *const f32,
    /// Between its planes, lines and pixels.
    pub input_strides: [usize; 3],
    /// The index of each value.
    pub index: *const u32,
    /// Between its planes, lines and pixels.
    pub index_strides: [usize; 3],
    /// The result.
    pub output: *mut f32,
    /// Between its planes, lines and pixels.
    pub output_strides: [usize; 3],
    /// The index of each plane's first output pixel.
    pub first_index: u32,
    /// What an index grows by from one output row to the next. It is at least a row's pixels.
    pub index_row_step: u32,
    /// Receives whether every index was in its own window.
    pub all_found: *mut bool,
}

#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn run<S: Simd>(_: S, args: &Args) {
    // A copy, which the stores cannot alias.
    let args = *args;
    args.all_found.write(match (args.window, args.count_pixels_per_vector(S::LANES)) {
        (window, _) if const { S::LANES == 1 } => args.write::<S>(window, 0),
        ([2, 2], 0) => args.write::<S>([2, 2], 0),
        ([2, 2], group) => args.write::<S>([2, 2], group),
        (window, group) => args.write::<S>(window, group),
    });
}

impl Args {
    /// How many pixels' windows share a vector of `lanes`. It is 0 if they cannot.
    pub(crate) fn count_pixels_per_vector(&self, lanes: usize) -> usize {
        let is_dense = [self.input_strides, self.index_strides, self.output_strides]
            .iter()
            .all(|strides| strides[2] == self.channels);
        if is_dense { lanes / (self.channels * self.window[1]) } else { 0 }
    }

    /// A vector holds the rows of `group` windows, or if that is 0 some channels of one tap.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn write<S: Simd>(&self, [rows, columns]: [usize; 2], group: usize) -> bool {
        let Self { shape: [planes, lines, pixels], channels, index_row_step: width, .. } = *self;
        let Self { input_strides, index_strides, output_strides, .. } = *self;
        let (mut order, mut across) = ([0; MAX_LANES], [0; MAX_LANES]);
        if group > 0 {
            [order, across] = lanes(S::LANES, channels, columns);
        }
        let [order, across, numbers] =
            [&order, &across, &NUMBERS].map(|lanes| S::U32::from_slice(lanes));
        let mut found = S::U32::splat(0);
        for plane in 0..planes {
            for line in 0..lines {
                let (mut pixel, mut channel) = (0, 0);
                let x = self.input.add(plane * input_strides[0] + line * input_strides[1]);
                let index = self
                    .index
                    .add(plane * index_strides[0] + line * index_strides[1])
                    .cast::<f32>();
                let to =
                    self.output.add(plane * output_strides[0] + line * rows * output_strides[1]);
                let label = self.first_index + (line * rows) as u32 * width;
                while pixel < pixels {
                    let (read, written) = match group.min(pixels - pixel) * channels {
                        _ if group == 0 => [S::LANES.min(channels - channel); 2].into(),
                        read => (read, read * columns),
                    };
                    let mut values: S::U32 =
                        S::F32::load_first(x.add(pixel * input_strides[2] + channel), read).cast();
                    let from = index.add(pixel * index_strides[2] + channel);
                    let mut indices: S::U32 = S::F32::load_first(from, read).cast();
                    if group > 0 {
                        (values, indices) = (values.permute(order), indices.permute(order));
                    }
                    let corner = S::U32::splat(label + (pixel * columns) as u32);
                    let (live, mut any) =
                        (S::U32::splat(written as u32).greater_i32(numbers), S::U32::splat(0));
                    let indices = indices.sub(corner.add(across));
                    for row in 0..rows {
                        for column in 0..if group == 0 { columns } else { 1 } {
                            let wins = indices
                                .equal_i32(S::U32::splat(row as u32 * width + column as u32));
                            let to = to.add(
                                row * output_strides[1]
                                    + (pixel * columns + column) * output_strides[2]
                                    + channel,
                            );
                            values.and(wins).store_first(to.cast(), written);
                            any = any.or(wins);
                        }
                    }
                    found = found.add(any.and(live));
                    (pixel, channel) = match channel + read {
                        _ if group > 0 => (pixel + group, 0),
                        next if next < channels => (pixel, next),
                        _ => (pixel + 1, 0),
                    };
                }
            }
        }
        // No input wins twice, and a win counts as −1.
        let sum = found.to_lanes().as_ref().iter().fold(0_u32, |sum, &lane| sum.wrapping_sub(lane));
        sum as usize == planes * lines * pixels * channels
    }
}

/// For each lane of some windows' rows, its input's lane, and its column.
#[inline(never)]
fn lanes(count: usize, channels: usize, columns: usize) -> [[u32; MAX_LANES]; 2] {
    let mut tables = [[0; MAX_LANES]; 2];
    let (mut first, mut column, mut tap, mut channel) = (0, 0, 0, 0);
    for lane in 0..count {
        (tables[0][lane], tables[1][lane]) = ((first + channel) as u32, column);
        channel += 1;
        if channel == channels {
            (channel, column, tap) = (0, column + 1, tap + 1);
        }
        if tap == columns {
            (first, tap) = (first + channels, 0);
        }
    }
    tables
}
