//! Folders and archives, with their tensor files and quantization.

use std::fs;
use std::io::Write;

use dialect_nnef::{Container, ContainerError};
use ir_core::{Limit, Limits};

use crate::{diagnostics, for_tract, outcome, read_container, standard};

const WEIGHTS: &str = "y = variable(shape = [2, 3], label = 'layer/w');";
const FLOAT: u32 = 0;
const SIGNED: u32 = 4;
const LOGICAL: u32 = 5;

type Files<'a> = [(&'a str, &'a [u8])];

/// A tensor file with no data after its header.
fn header(shape: &[u32], code: u32, bits: u32) -> Vec<u8> {
    let mut words = [0_u32; 32];
    (words[0], words[2], words[11], words[12]) = (0x0001_ef4e, shape.len() as u32, bits, code);
    words[3..3 + shape.len()].copy_from_slice(shape);
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn tar(prefix: &str, files: &Files<'_>) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, format!("{prefix}{path}"), *bytes).unwrap();
    }
    archive.into_inner().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn open(bytes: &[u8], limits: &Limits) -> Result<Container, ContainerError> {
    Container::from_bytes("model", &bytes.to_vec().into(), limits)
}

/// Expects a part of the outcome, whichever way the files are shipped.
#[track_caller]
fn check_shipped(document: &str, others: &Files<'_>, expected: &str) {
    let files = [others, &[("graph.nnef", document.as_bytes())]].concat();
    let folder = tempfile::tempdir().unwrap();
    for (path, bytes) in &files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, bytes)).unwrap();
    }
    let archives = [tar("", &files), gzip(&tar("./", &files)), gzip(&tar("net/", &files))];
    let containers = archives.iter().map(|bytes| open(bytes, &Limits::default()));
    for container in containers.chain([Container::open(folder.path(), &Limits::default())]) {
        let found = outcome(&read_container(&container.unwrap()));
        assert!(found.contains(expected), "expected {expected}, found {found}");
    }
}

#[test]
fn tensor_files_are_optional_but_must_fit() {
    let document = standard(WEIGHTS);
    check_shipped(&document, &[], "f32[2, 3]");
    check_shipped(&document, &[("sub/graph.nnef", b"a submodel")], "f32[2, 3]");
    let cases = [
        (header(&[2, 3], FLOAT, 16), "f32[2, 3]"),
        (header(&[3, 2], FLOAT, 32), "`layer/w.dat` does not fit: it has the shape [3, 2]"),
        (header(&[2, 3], LOGICAL, 1), "it holds bool, and the variable is scalar"),
        (header(&[1; 9], FLOAT, 32), "it claims rank 9"),
        (vec![0; 128], "it is no NNEF tensor file"),
        (vec![0x4e, 0xef], "its header cannot be read"),
    ];
    for (file, expected) in cases {
        check_shipped(&document, &[("layer/w.dat", &file)], expected);
    }
}

#[test]
fn tract_takes_element_types_from_the_files() {
    let quant = b"\"y\": zero_point_linear_quantize(zero_point = 3, scale = 0.5, bits = 8, signed = false);";
    check_shipped(&for_tract(WEIGHTS), &[("layer/w.dat", &header(&[2, 3], SIGNED, 64))], "i64[2, 3]");
    check_shipped(&for_tract("y = relu(x);"), &[("graph.quant", quant)], "u8[N, 6, S]");
}

#[test]
fn a_resize_takes_its_scales_from_their_file() {
    let document = for_tract("s = variable(shape = [3], label = 's'); y = tract_onnx_resize(x, s);");
    let file = [header(&[3], FLOAT, 32), [1.0, 0.5, 2.0].map(f32::to_le_bytes).concat()].concat();
    check_shipped(&document, &[("s.dat", &file)], "f32[N, 3, 2*S]");
    check_shipped(&document, &[("s.dat", &file[..file.len() - 1])], "f32[?, ?, ?]");
    check_shipped(&document, &[], "f32[?, ?, ?]");
}

#[test]
fn a_label_cannot_lead_out_of_the_folder() {
    let outer = tempfile::tempdir().unwrap();
    let folder = outer.path().join("model");
    fs::create_dir(&folder).unwrap();
    fs::write(outer.path().join("w.dat"), "no tensor").unwrap();
    fs::write(folder.join("graph.nnef"), standard(&WEIGHTS.replace("layer", ".."))).unwrap();
    assert_eq!(outcome(&read_container(&Container::open(folder, &Limits::default()).unwrap())), "f32[2, 3]");
}

#[test]
fn quantization_is_checked() {
    let document = standard("y = relu(x);");
    let cases = [
        ("'y': linear_quantize(min = [[0.0, 1.0]], max = 2.0, bits = 8);", "f32[2, 6, 12, 20]"),
        ("\n'y': linear_quantize(min = 0.0, bits = 8);", "graph.quant:2:6: `linear_quantize` needs the argument `max"),
        ("'y' linear_quantize();", "graph.quant:1:5: expected `:`"),
        ("'y': linear_quantize(min = x, max = 2.0, bits = 8);", "must be made of literals"),
    ];
    for (quant, expected) in cases {
        check_shipped(&document, &[("graph.quant", quant.as_bytes())], expected);
    }

    let files = [("graph.nnef", document.as_bytes()), ("graph.quant", b"'z': logarithmic_quantize(max=2.0,bits=8);")];
    let model = read_container(&open(&tar("", &files), &Limits::default()).unwrap());
    assert_eq!(diagnostics(&model)[0].to_string(), "warning: graph.quant describes `z`, which is no tensor");
}

#[test]
fn a_bad_archive_is_refused() {
    let document = standard(WEIGHTS);
    let whole = tar("", &[("graph.nnef", document.as_bytes()), ("layer/w.dat", &[7; 5000])]);
    let packed = gzip(&whole);
    let (mut altered, checksum) = (packed.clone(), packed.len() - 8);
    altered[checksum] ^= 1;
    let (long_name, many_files) = ("a/".repeat(50_000) + "w.dat", [("w.dat", &[][..]); 200]);
    let roomy = Limits::default().with(Limit::ArchiveSize, 1_000_000);
    assert!(open(&[&packed[..], &[0; 512]].concat(), &roomy).is_ok(), "padding may follow the stream");
    let (small, default) = (Limits::default().with(Limit::ArchiveSize, 4000), Limits::default());
    let cases = [
        (tar("", &[("other.nnef", b"")]), &default, "the archive holds no graph.nnef"),
        (packed[..packed.len() / 2].to_vec(), &default, "the archive is damaged"),
        (packed[..checksum].to_vec(), &default, "the archive is damaged"),
        (altered, &default, "the archive is damaged"),
        (gzip(&tar("", &[(&long_name, b"")])), &roomy, "the archive-size limit of 1000000 is exceeded"),
        (gzip(&tar("", &many_files)), &roomy, "the archive-size limit of 1000000 is exceeded"),
        (whole[..3000].to_vec(), &default, "the archive is damaged"),
        (gzip(&tar("", &[("graph.nnef", &[b' '; 100])])), &small, "the archive-size limit of 4000 is exceeded"),
        (packed, &small, "the archive-size limit of 4000 is exceeded"),
    ];
    for (bytes, limits, expected) in cases {
        let found = open(&bytes, limits).map(drop).unwrap_err().to_string();
        assert!(found.starts_with(expected), "{found}");
    }
    assert!(open(&whole, &small).is_ok(), "weights that need no unpacking are free");
}
