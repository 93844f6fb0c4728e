//! Unpacks a gzipped archive within [`Limit::ArchiveSize`].
//!
//! The tar reader holds a long name or an extended header in memory before it shows the entry, so the limit must be
//! kept here, beneath it.

use std::cell::Cell;
use std::io::{self, BufRead, Read};

use flate2::bufread::MultiGzDecoder;
use ir_core::{Limit, LimitExceeded, Limits};

/// What a byte that belongs to no file counts as. Weights are only skipped, but headers are parsed and kept.
const HEADER_FACTOR: u64 = 16;
/// A tar archive pads each file to a multiple of this.
const BLOCK: u64 = 512;

/// How much an archive has unpacked to so far.
pub(super) struct Meter<'l> {
    limits: &'l Limits,
    total: Cell<u64>,
    /// The rest of the current file, which `total` already includes.
    counted_ahead: Cell<u64>,
}

impl<'l> Meter<'l> {
    pub(super) fn new(limits: &'l Limits) -> Self {
        Self { limits, total: Cell::new(0), counted_ahead: Cell::new(0) }
    }

    /// Counts a file that is about to be read or skipped, each of its bytes as `factor`.
    pub(super) fn count_file(&self, size: u64, factor: u64) -> Result<(), LimitExceeded> {
        self.counted_ahead.set(size.div_ceil(BLOCK).saturating_mul(BLOCK));
        self.add(size.saturating_mul(factor))
    }

    fn count_read(&self, bytes: u64) -> Result<(), LimitExceeded> {
        let ahead = self.counted_ahead.get();
        self.counted_ahead.set(ahead.saturating_sub(bytes));
        self.add(bytes.saturating_sub(ahead).saturating_mul(HEADER_FACTOR))
    }

    fn add(&self, bytes: u64) -> Result<(), LimitExceeded> {
        self.total.set(self.total.get().saturating_add(bytes));
        self.check()
    }

    pub(super) fn check(&self) -> Result<(), LimitExceeded> {
        self.limits.check(Limit::ArchiveSize, usize::try_from(self.total.get()).unwrap_or(usize::MAX))
    }
}

/// The bytes of a gzip stream. Reading fails once the meter passes its limit.
pub(super) struct Unpacked<'m, R> {
    decoder: MultiGzDecoder<R>,
    meter: &'m Meter<'m>,
}

impl<'m, R: BufRead> Unpacked<'m, R> {
    pub(super) fn new(reader: R, meter: &'m Meter<'m>) -> Self {
        Self { decoder: MultiGzDecoder::new(reader), meter }
    }

    /// Reads on to the checksum, which alone shows a changed digit.
    pub(super) fn verify(mut self) -> io::Result<()> {
        match io::copy(&mut self, &mut io::sink()) {
            // Without a header the fault lies after a whole stream, where some tools put padding.
            Err(error) if self.decoder.header().is_some() => Err(error),
            _ => Ok(()),
        }
    }
}

impl<R: BufRead> Read for Unpacked<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(buffer)?;
        self.meter.count_read(u64::try_from(count).unwrap_or(u64::MAX)).map_err(io::Error::other)?;
        Ok(count)
    }
}
