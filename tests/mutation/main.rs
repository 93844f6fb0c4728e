//! Damaged copies of our own fixtures get an answer or an error, on a small stack, and never a panic.

mod exercise;

use std::path::Path;

use exercise::{SURFACES, exercise};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};
use shapewright::{Format, Loader};

/// Pieces that are more likely to matter than random bytes are.
const PIECES: &[&str] =
    &["0", "1", "-1", "9223372036854775807", "(", ")", "[", "]", "{", "}", ",", ";", "?", "'", "\"", "é"];

#[derive(Clone, Debug)]
enum Damage {
    Set(u8),
    Insert(&'static str),
    /// Replaces the next number. The file still parses, so this is what reaches the shape rules.
    Renumber(i64),
    Delete(usize),
    CopyFrom(Index, usize),
    Truncate,
}

fn damaged(original: &[u8], damage: &[(Index, Damage)]) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for (place, damage) in damage {
        let mut at = place.index(bytes.len() + 1);
        let (removed, inserted): (usize, Vec<u8>) = match damage {
            Damage::Set(byte) => (1, vec![*byte]),
            Damage::Insert(piece) => (0, piece.as_bytes().into()),
            Damage::Renumber(number) => {
                at += bytes[at..].iter().take_while(|byte| !byte.is_ascii_digit()).count();
                (bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count(), number.to_string().into())
            }
            Damage::Delete(length) => (*length, Vec::new()),
            Damage::CopyFrom(from, length) => {
                (0, original[from.index(original.len())..].iter().take(*length).copied().collect())
            }
            Damage::Truncate => (bytes.len(), Vec::new()),
        };
        bytes.splice(at..bytes.len().min(at + removed), inserted);
    }
    bytes
}

fn survives_damage(fixture: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(fixture);
    let (loader, original) =
        (Loader::new().with_format(Format::of_path(&path).unwrap()), std::fs::read(&path).unwrap());
    assert!(exercise(&loader, &original, SURFACES), "{fixture} is invalid");
    let damage = prop_oneof![
        3 => any::<u8>().prop_map(Damage::Set),
        4 => select(PIECES).prop_map(Damage::Insert),
        6 => select(&[0, 1, -1, 7, 1 << 32, i64::MAX, i64::MIN]).prop_map(Damage::Renumber),
        3 => (1..12_usize).prop_map(Damage::Delete),
        3 => (any::<Index>(), 1..40_usize).prop_map(|(from, length)| Damage::CopyFrom(from, length)),
        1 => Just(Damage::Truncate),
    ];
    let config =
        ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    let outcome = TestRunner::new(config).run(&prop::collection::vec((any::<Index>(), damage), 1..4), |damage| {
        exercise(&loader, &damaged(&original, &damage), SURFACES);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn nnef() {
    survives_damage("crates/dialect-nnef/tests/fixtures/block.nnef");
    survives_damage("examples/tiny_cnn.nnef");
}

#[test]
fn onnx() {
    survives_damage("examples/custom_op.onnx");
}

#[test]
fn relay() {
    survives_damage("crates/dialect-relay/tests/fixtures/tour.relay");
}

#[test]
fn swir() {
    survives_damage("crates/ir-syntax/tests/swir/v1/everything.swir");
}
