//! Tensors give the same elements however they are held.

use ir_core::{Attribute, DType, DataFolder, FileRange, Tensor};

#[test]
fn every_bit_pattern_survives_encoding_and_text() {
    for &dtype in DType::ALL.iter().filter(|&&dtype| !matches!(dtype, DType::String | DType::Bool)) {
        let parts = if matches!(dtype, DType::C64 | DType::C128) { 2 } else { 1 };
        let width = dtype.bits().unwrap() / parts;
        // Every code of a narrow type, and a spread of those of a wide one.
        let codes =
            Vec::from_iter((0..258u64).map(|at| at.wrapping_mul(0x9e37_79b9_7f4a_7c15) & u64::MAX >> (64 - width)));
        let tensor = Tensor::from_codes(dtype, [codes.len() / parts as usize], codes.clone()).unwrap();
        assert_eq!(Vec::from_iter(tensor.codes().unwrap()), codes, "{dtype}");
        assert_eq!(tensor.to_string().parse(), Ok(Attribute::from(tensor)), "{dtype}");
    }
}

#[test]
fn narrow_floats_have_their_values() {
    let cases = [
        (DType::F8E4M3Fn, 0x7e, 448.0),
        (DType::F8E4M3Fn, 0x01, 2f64.powi(-9)),
        (DType::F8E4M3Fnuz, 0x7f, 240.0),
        (DType::F8E5M2, 0x7b, 57344.0),
        (DType::F8E5M2, 0xfc, f64::NEG_INFINITY),
        (DType::F8E5M2Fnuz, 0x7f, 57344.0),
        (DType::F8E8M0, 0x80, 2.0),
        (DType::F6E2M3, 0x1f, 7.5),
        (DType::F6E3M2, 0x3f, -28.0),
        (DType::F4E2M1, 0x7, 6.0),
        (DType::BF16, 0x3fc0, 1.5),
    ];
    for (dtype, code, number) in cases {
        let tensor = Tensor::from_codes(dtype, [1], [code]).unwrap();
        assert_eq!(tensor.floats().unwrap().next(), Some(number), "{dtype}");
        assert_eq!(Tensor::from_floats(dtype, [1], [number]), Ok(tensor), "{dtype}");
    }
    let rounded = Tensor::from_floats(DType::F4E2M1, [3], [2.5, 5.0, 1e30]).unwrap();
    assert_eq!(rounded.to_string(), "f4e2m1[3] {2.0, 4.0, 6.0}");
}

#[test]
fn narrow_elements_are_packed_from_the_lowest_bit() {
    assert_eq!(Tensor::from_ints(DType::U4, [3], [1, 2, 3]).unwrap().bytes().unwrap()[..], [0x21, 0x03]);
    assert_eq!(Tensor::from_codes(DType::F6E2M3, [2], [0x3f, 0x05]).unwrap().bytes().unwrap()[..], [0x7f, 0x01]);
}

#[test]
fn elements_must_fit_the_type() {
    let refusals = [
        (Tensor::from_vec([3], vec![1.0f32]), "a tensor of type f32[3]: it holds 4 bytes, but its type needs 12"),
        (Tensor::from_ints(DType::I8, [1], [300]), "a tensor of type i8[1]: 300 is no i8"),
        (Tensor::from_ints(DType::U4, [2], [1]), "a tensor of type u4[2]: it holds 1 numbers, but needs 2"),
    ];
    refusals.into_iter().for_each(|(made, expected)| assert_eq!(made.unwrap_err().to_string(), expected));
    assert!(Tensor::scalar(1i64).view::<f32>().is_err());
}

#[test]
fn a_vector_is_not_copied() {
    let elements = vec![1.0f32, 2.0];
    let address = elements.as_ptr();
    assert_eq!(Tensor::vector(elements).view::<f32>().unwrap().as_slice().unwrap().as_ptr(), address);
}

#[test]
fn tensors_are_equal_by_contents_and_never_by_name() -> std::io::Result<()> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("w.bin"), [1, 2, 1, 2])?;
    let files = DataFolder::new(folder.path());
    let at =
        |location, offset| Tensor::in_file(DType::U8, [2], "w", FileRange::new(files.file(location), offset, None));
    assert_eq!(at("w.bin", 0), at("w.bin", 2));
    assert_eq!(at("w.bin", 0), Tensor::vector(vec![1u8, 2]));
    assert_ne!(at("w.bin", 0), at("w.bin", 1));

    let absent = at("absent.bin", 0);
    assert_eq!(absent, absent.clone());
    assert_ne!(absent, at("absent.bin", 0));
    assert!(absent.bytes().unwrap_err().to_string().starts_with("tensor `w`: cannot read `absent.bin`: "));
    Ok(())
}

#[test]
fn a_file_that_is_not_mapped_may_change_while_in_use() -> std::io::Result<()> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("w.bin"), [1, 2, 3, 4])?;
    let file = DataFolder::new(folder.path()).without_mapping().file("w.bin");
    let [early, late] = [2, 0].map(|at| Tensor::in_file(DType::U8, [2], "w", FileRange::new(file.clone(), at, None)));
    assert_eq!(early.bytes().unwrap()[..], [3, 4]);
    std::fs::write(folder.path().join("w.bin"), [9, 9])?;
    assert_eq!(early.bytes().unwrap()[..], [3, 4]);
    assert_eq!(late.bytes().unwrap_err().cause(), "cannot read `w.bin`: it has changed since the model was loaded");
    Ok(())
}
