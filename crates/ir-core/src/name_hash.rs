//! Hashing for the tables in which readers keep the names of values.

use std::hash::{BuildHasher, Hasher};

use rustc_hash::FxHasher;

/// Hashes names so that those which differ only in their last byte are neighbours in a table.
///
/// Exporters number their values in sequence, so a table of a million names misses the cache once in ten names and
/// not for each. It is no defence against keys that are made to collide, and its hashes may differ between releases.
///
/// ```
/// let mut values = std::collections::HashMap::with_hasher(ir_core::NameHasher::default());
/// values.extend([("conv10", 0), ("conv11", 1)]);
/// assert_eq!(values.get("conv11"), Some(&1));
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct NameHasher;

/// The state of one hash.
#[derive(Default)]
#[allow(missing_debug_implementations, reason = "nobody can name this type")]
pub struct Hashing {
    stem: FxHasher,
    last: u8,
}

impl BuildHasher for NameHasher {
    type Hasher = Hashing;

    #[inline]
    fn build_hasher(&self) -> Hashing {
        Hashing::default()
    }
}

impl Hasher for Hashing {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        if let Some((last, stem)) = bytes.split_last() {
            self.stem.write(stem);
            self.last = self.last.wrapping_add(*last);
        }
    }

    /// The mark that ends a `str` is not its last byte.
    #[inline]
    fn write_u8(&mut self, mark: u8) {
        self.stem.write_u8(mark);
    }

    #[inline]
    fn write_usize(&mut self, length: usize) {
        self.stem.write_usize(length);
    }

    /// The low bits choose the place, and the top seven tell neighbours apart.
    #[inline]
    fn finish(&self) -> u64 {
        self.stem.finish().wrapping_add(u64::from(self.last).wrapping_mul(1 << 57 | 1))
    }
}
