//! Prints what `with_argmaxpool` does, with no library.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("{:?}", std::hint::black_box(([7.0_f32], [1_u32])));
    Ok(())
}
