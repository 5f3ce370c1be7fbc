//! Reading and overriding the CPU profile. `harness::ways` runs the operators on extreme ones.

use crate::{errors::assert_refused, harness::list_profiles, support::isas};
use ukern::{ErrorKind::Invalid, Gemm, Im2col, Isa, Layout, View, ViewMut, Window};

#[test]
#[cfg(target_os = "linux")]
fn detected_sizes_agree_with_sysfs() {
    let profile = Isa::best().unwrap().profile();
    for (index, actual, default) in
        [(0, profile.l1_bytes, 32 << 10), (3, profile.l3_bytes, 32 << 20)]
    {
        match std::fs::read_to_string(format!(
            "/sys/devices/system/cpu/cpu0/cache/index{index}/size"
        )) {
            Ok(expected) => assert_eq!(format!("{}K", actual >> 10), expected.trim()),
            Err(_) => assert_eq!(actual, default),
        }
    }
}

#[test]
fn an_override_steers_a_plan() {
    let [default, _, small, large] = list_profiles(Isa::best().unwrap());
    assert_eq!((small.name(), small.profile().l3_bytes), (default.name(), 16 << 10));
    assert_eq!(default.with_profile(small.profile()), Ok(small));
    // Only non-temporal stores need scratch memory.
    let needs_scratch = |isa| {
        let operator = Im2col::<f32>::new(Layout::Nhwc, Window::new([3, 3])).isa(isa);
        operator.plan([1, 64, 64, 16]).unwrap().scratch_bytes() > 0
    };
    assert_eq!([small, large].map(needs_scratch), [true, false]);
}

#[test]
fn packed_weights_serve_any_profile() {
    let x = View::new(&[1.0, 2.0, 3.0, 4.0], [2, 2]).unwrap();
    for [default, _, small, _] in isas().into_iter().map(list_profiles) {
        let (weights, mut y) = (Gemm::<f32>::new().isa(default).pack(x).unwrap(), [0.0; 4]);
        Gemm::new().isa(small).run((x, &weights), ViewMut::new(&mut y, [2, 2]).unwrap()).unwrap();
        assert_eq!(y, [7.0, 10.0, 15.0, 22.0]);
        #[cfg(feature = "conv")]
        {
            let (conv, w) =
                (ukern::Conv::new(Layout::Nhwc, Window::new([1, 1])), x.reshape([2, 1, 1, 2]));
            let filters = conv.isa(default).pack(ukern::FilterLayout::Ohwi, w.unwrap()).unwrap();
            assert_eq!(conv.isa(small).plan([1, 3, 3, 2], &filters).unwrap().isa(), small);
        }
    }
}

#[test]
fn a_field_out_of_range_is_refused() {
    let mut profile = Isa::SCALAR.profile();
    profile.l2_bytes = 0;
    assert_refused(Isa::SCALAR.with_profile(profile), Invalid, "l2_bytes");
    (profile.l2_bytes, profile.multiply_add_picoseconds) = (1 << 20, usize::MAX);
    assert_refused(Isa::SCALAR.with_profile(profile), Invalid, "multiply_add_picoseconds");
}
