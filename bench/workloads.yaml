# The default cases of bench/race. Speed on other shapes matters as much: tune rules, not shapes.
# x is [N, H, W, C] whatever the layout. kernel, stride and dilation are a number or [height, width];
# pad is valid, same or [top, left, bottom, right]. Defaults: nhwc, f32, stride 1, valid, row-major.

argmaxpool: # u32 index; the stride defaults to the kernel
  - {x: [1, 28, 28, 64], kernel: 2}
  - {x: [1, 112, 112, 64], kernel: 2}
  - {x: [1, 14, 14, 512], kernel: 2}
  - {x: [1, 224, 224, 3], kernel: 2}
  - {x: [1, 54, 54, 64], kernel: 3}
  - {x: [1, 54, 54, 24], kernel: 3}
  - {x: [1, 112, 112, 64], kernel: 3, stride: 2, pad: same}
  - {x: [1, 30, 30, 128], kernel: 5}
  - {x: [1, 28, 28, 256], kernel: 7}
  - {x: [1, 112, 112, 64], kernel: 2, layout: nchw}

im2col:
  - {x: [16, 128, 128, 3], kernel: 11, pad: same}
  - {x: [32, 64, 64, 16], kernel: 9, pad: same}
  - {x: [32, 16, 16, 32], kernel: 7, pad: same}
  - {x: [32, 13, 13, 64], kernel: 3, pad: same}
  - {x: [1, 56, 56, 64], kernel: 3, pad: same}
  - {x: [1, 224, 224, 3], kernel: 3, pad: same}
  - {x: [1, 56, 56, 64], kernel: 3, pad: same, layout: nchw}

gemm: # one-shot calls: packing is inside the timing
  - {mnk: [4, 4, 4]}
  - {mnk: [16, 16, 16]}
  - {mnk: [13, 33, 21]}
  - {mnk: [64, 64, 64]}
  - {mnk: [256, 256, 256]}
  - {mnk: [1024, 1024, 1024]}
  - {mnk: [2048, 2048, 2048]}
  - {mnk: [429, 871, 923]}
  - {mnk: [512, 512, 512], trans_a: true}
  - {mnk: [128, 3072, 768], trans_b: true}
  - {mnk: [1, 4096, 1024]}
  - {mnk: [1, 1000, 4096], trans_b: true}
  - {mnk: [8, 3072, 768]}
  - {mnk: [3136, 64, 576]}
  - {mnk: [49, 512, 4608]}
  - {mnk: [4096, 3, 64]}

gemm-packed: # planned, with b packed beforehand, for every contestant; types are a and b
  - {mnk: [8, 8, 8]}
  - {mnk: [32, 32, 32]}
  - {mnk: [49, 512, 4608]}
  - {mnk: [128, 3072, 768]}
  - {mnk: [1, 4096, 4096]}
  - {mnk: [1, 4096, 4096], types: [f32, f16]} # peers run it in f32
  - {mnk: [1024, 1024, 1024], types: [bf16, bf16]}
  - {mnk: [1024, 1024, 1024], types: [u8, i8]}
  - {mnk: [128, 3072, 768], types: [u8, i8]}
  - {mnk: [1, 4096, 1024], types: [u8, i8]}

gemm-batch:
  - {batch: 4096, mnk: [2, 7, 3]}
  - {batch: 4096, mnk: [8, 8, 8]}
  - {batch: 12, mnk: [197, 197, 64], trans_b: true}

conv3x3: # kernel 3, stride 1, pad same, with bias; weights prepared beforehand
  - {x: [1, 112, 112, 128], out: 128}
  - {x: [1, 56, 56, 64], out: 64}
  - {x: [1, 56, 56, 256], out: 256}
  - {x: [1, 28, 28, 128], out: 128}
  - {x: [1, 14, 14, 256], out: 256}

conv:
  - {x: [1, 7, 7, 512], out: 512, kernel: 3, pad: same}
  - {x: [1, 224, 224, 3], out: 64, kernel: 7, stride: 2, pad: same}
  - {x: [2, 320, 320, 3], out: 16, kernel: 3, pad: same}
  - {x: [1, 56, 56, 64], out: 128, kernel: 3, stride: 2, pad: same}
  - {x: [1, 56, 56, 64], out: 256, kernel: 1}
  - {x: [1, 27, 27, 96], out: 256, kernel: 5, pad: same, groups: 2}
  - {x: [1, 112, 112, 32], out: 32, kernel: 3, pad: same, groups: 32}
  - {x: [1, 14, 14, 576], out: 576, kernel: 3, stride: 2, pad: same, groups: 576}
  - {x: [1, 56, 56, 64], out: 64, kernel: 3, pad: same, layout: nchw}
  - {x: [1, 28, 28, 128], out: 128, kernel: 3, pad: same, types: [i8, i8]}

models: # batch 1, 224×224, f32, from the normalised input to the logits
  - {model: resnet18}
  - {model: mobilenetv2}

layers: # activations by name; softmax along C; local_response_norm across 5 channels, beta 0.75
  - {op: relu, x: [1, 32, 32, 64]}
  - {op: logistic, x: [1, 32, 32, 64]}
  - {op: tanh, x: [1, 32, 32, 64]}
  - {op: soft_relu, x: [1, 32, 32, 64]}
  - {op: gelu, x: [1, 32, 32, 64]}
  - {op: softmax, x: [1, 8, 8, 1000]}
  - {op: softmax, x: [1, 64, 64, 21]}
  - {op: batch_norm, x: [1, 28, 28, 128]}
  - {op: local_response_norm, x: [1, 27, 27, 96]}
  - {op: maxpool, x: [1, 112, 112, 64], kernel: 3, stride: 2, pad: same}
  - {op: avgpool, x: [1, 35, 35, 192], kernel: 3, pad: same}

image: # u8 in; size is [H, W]; OpenCV runs its nearest call
  - {op: absdiff, size: [480, 640]}
  - {op: add, size: [1080, 1920]}
  - {op: threshold, size: [480, 640]}
  - {op: multiply, size: [480, 640], divisor: 255}
  - {op: accumulate, size: [480, 640]}
  - {op: accumulate_squared, size: [480, 640]}
  - {op: accumulate_weighted, size: [1080, 1920]}
  - {op: box3x3, size: [480, 640]}
  - {op: box3x3, size: [1080, 1920]}
  - {op: integral, size: [480, 640]}

fixed: # 5 fraction bits in i8, 10 in i16; layers as above
  - {pointwise: to_fixed, raw: i8, x: [1080, 1920]}
  - {pointwise: to_fixed, raw: i16, x: [1080, 1920]}
  - {pointwise: from_fixed, raw: i8, x: [1080, 1920]}
  - {pointwise: from_fixed, raw: i16, x: [1080, 1920]}
  - {pointwise: multiply, raw: i8, x: [1080, 1920]}
  - {pointwise: multiply, raw: i16, x: [1080, 1920]}
  - {pointwise: multiply_wrap, raw: i8, x: [1080, 1920]}
  - {pointwise: multiply_wrap, raw: i16, x: [1080, 1920]}
  - {pointwise: exp, raw: i8, x: [1080, 1920]}
  - {pointwise: exp, raw: i16, x: [1080, 1920]}
  - {pointwise: log, raw: i16, x: [1080, 1920]}
  - {pointwise: inv_sqrt, raw: i16, x: [1080, 1920]}
  - {pointwise: reciprocal, raw: i16, x: [1080, 1920]}
  - {op: logistic, x: [1, 56, 56, 64]}
  - {op: batch_norm, x: [1, 28, 28, 128]}
  - {op: batch_norm, x: [1, 28, 28, 128], layout: nchw}
  - {op: softmax, x: [1, 8, 8, 1000]}
  - {op: softmax, x: [1, 64, 64, 21]}
  - {op: softmax, x: [1, 64, 64, 21], layout: nchw}
  - {op: local_response_norm, x: [1, 27, 27, 96]}
  - {op: local_response_norm, x: [1, 27, 27, 96], layout: nchw}
  - {op: maxpool, x: [1, 112, 112, 64], kernel: 3, stride: 2, pad: same}
  - {op: maxpool, x: [1, 112, 112, 64], kernel: 3, stride: 2, pad: same, layout: nchw}
  - {op: avgpool, x: [1, 35, 35, 192], kernel: 3, pad: same}
  - {op: avgpool, x: [1, 7, 7, 2048], kernel: 7}
  - {op: avgpool, x: [1, 112, 112, 32], kernel: 112}
  - {op: l2pool, x: [1, 1080, 1920, 1], kernel: 2}
  - {gemm: [256, 256, 256]}
  - {fully_connected: [1, 1000, 1024]}
  - {conv3x3: [1, 28, 28, 128]}
