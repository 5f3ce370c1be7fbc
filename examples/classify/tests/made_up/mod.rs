//! Files with the names and shapes of timm's weights, and arbitrary values.

use safetensors::tensor::TensorView;
use safetensors::{Dtype, serialize};

pub fn mobilenetv2() -> Vec<u8> {
    let mut tensors = vec![
        ("classifier.weight".into(), vec![1000, 1280]),
        ("classifier.bias".into(), vec![1000]),
    ];
    let mut add = |block: &str, conv, norm, [outputs, inputs, size]: [usize; 3]| {
        tensors.push((format!("{block}{conv}.weight"), vec![outputs, inputs, size, size]));
        for field in ["weight", "bias", "running_mean", "running_var"] {
            tensors.push((format!("{block}{norm}.{field}"), vec![outputs]));
        }
    };
    add("", "conv_stem", "bn1", [32, 3, 3]);
    add("blocks.0.0.", "conv_dw", "bn1", [32, 1, 3]);
    add("blocks.0.0.", "conv_pw", "bn2", [16, 32, 1]);
    let stages: [&[usize]; 6] = [&[24; 2], &[32; 3], &[64; 4], &[96; 3], &[160; 3], &[320]];
    let mut inputs = 16;
    for (stage, blocks) in (1..).zip(stages) {
        for (block, &outputs) in blocks.iter().enumerate() {
            let block = &format!("blocks.{stage}.{block}.");
            add(block, "conv_pw", "bn1", [6 * inputs, inputs, 1]);
            add(block, "conv_dw", "bn2", [6 * inputs, 1, 3]);
            add(block, "conv_pwl", "bn3", [outputs, 6 * inputs, 1]);
            inputs = outputs;
        }
    }
    add("", "conv_head", "bn2", [1280, 320, 1]);
    file(&tensors)
}

pub fn file(tensors: &[(String, Vec<usize>)]) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(0);
    let bytes = |(_, shape): &(String, Vec<usize>)| {
        // Vectors are near 1, and products keep the size of their input.
        let depth = shape[1..].iter().product::<usize>() as f32;
        let (mean, spread) = if shape.len() == 1 { (1.0, 0.2) } else { (0.0, 4.0 / depth.sqrt()) };
        let values = (0..shape.iter().product()).map(|_| mean + spread * (rng.f32() - 0.5));
        values.flat_map(f32::to_le_bytes).collect()
    };
    let data: Vec<Vec<u8>> = tensors.iter().map(bytes).collect();
    let views = tensors.iter().zip(&data).map(|((name, shape), data)| {
        (name, TensorView::new(Dtype::F32, shape.clone(), data).unwrap())
    });
    serialize(views, None).unwrap()
}
