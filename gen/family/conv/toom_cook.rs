//! The matrices of a fast one-dimensional filter, by Toom–Cook interpolation.

/// Rows of equal length.
pub type Matrix = Vec<Vec<f64>>;

/// `y = output · ((filter · g) ⊙ (input · d))`, for taps `g` and inputs `d`.
pub struct Matrices {
    pub input: Matrix,
    pub filter: Matrix,
    pub output: Matrix,
}

impl Matrices {
    /// How many finite points the filter takes. Infinity is always one more.
    pub fn points(outputs: usize, taps: usize, stride: usize) -> usize {
        outputs + taps.div_ceil(stride) - 2
    }

    /// A strided filter is the sum of `stride` dense ones, each on its own share of the taps and of
    /// the inputs. A shorter one takes the first of the points.
    pub fn new(outputs: usize, taps: usize, stride: usize, points: &[f64]) -> Self {
        let mut whole = Self { input: vec![], filter: vec![], output: vec![vec![]; outputs] };
        for phase in 0..stride {
            let part = Self::dense(outputs, (taps - phase).div_ceil(stride), points);
            let spread = |row: &Vec<f64>, len: usize| {
                (0..len).map(|i| if i % stride == phase { row[i / stride] } else { 0.0 }).collect()
            };
            whole
                .input
                .extend(part.input.iter().map(|row| spread(row, (outputs - 1) * stride + taps)));
            whole.filter.extend(part.filter.iter().map(|row| spread(row, taps)));
            whole.output.iter_mut().zip(part.output).for_each(|(row, more)| row.extend(more));
        }
        whole
    }

    fn dense(outputs: usize, taps: usize, points: &[f64]) -> Self {
        let unit = |len: usize, one: usize| (0..len).map(|i| f64::from(i == one)).collect();
        if taps == 1 {
            let identity: Matrix = (0..outputs).map(|i| unit(outputs, i)).collect();
            return Self {
                input: identity.clone(),
                filter: vec![vec![1.0]; outputs],
                output: identity,
            };
        }
        let points = &points[..Self::points(outputs, taps, 1)];
        let others = |point: f64| points.iter().copied().filter(move |&other| other != point);
        let input = |point| with_roots(others(point), points.len() + 1);
        let filter = |point: f64| {
            let scale: f64 = others(point).map(|other| point - other).product();
            (0..taps).map(|power| point.powi(power as i32) / scale).collect()
        };
        let output = |power: usize| {
            let at_infinity = f64::from(power + 1 == outputs);
            points.iter().map(|point| point.powi(power as i32)).chain([at_infinity]).collect()
        };
        Self {
            input: points.iter().copied().chain([f64::INFINITY]).map(input).collect(),
            filter: points.iter().copied().map(filter).chain([unit(taps, taps - 1)]).collect(),
            output: (0..outputs).map(output).collect(),
        }
    }

    /// The most that the three can multiply a magnitude by, together.
    pub fn gain(&self) -> f64 {
        let norm = |matrix: &Matrix| {
            matrix.iter().map(|row| row.iter().map(|x| x.abs()).sum()).fold(1.0, f64::max)
        };
        norm(&self.input) * norm(&self.filter) * norm(&self.output)
    }
}

/// The first `len` coefficients, from the constant up, of the monic polynomial with these roots.
fn with_roots(roots: impl Iterator<Item = f64>, len: usize) -> Vec<f64> {
    let mut coefficients = vec![0.0; len];
    coefficients[0] = 1.0;
    for root in roots {
        for power in (0..len).rev() {
            let lower = if power > 0 { coefficients[power - 1] } else { 0.0 };
            coefficients[power] = lower - root * coefficients[power];
        }
    }
    coefficients
}
