//! Fetches small tensors that a model keeps in other files.
//!
//! A model comes from anywhere, so it may name only regular files inside its own folder, links resolved.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Component, Path};

use ir_core::Diagnostic;
use rustc_hash::FxHashSet;

use crate::proto::ExternalData;

pub(super) struct ExternalFiles<'a> {
    folder: Option<&'a Path>,
    /// The file read last. A model has one for all its tensors, or one for each.
    open: Option<(&'a str, File)>,
    /// The locations that have been warned of.
    unreadable: FxHashSet<&'a str>,
}

impl<'a> ExternalFiles<'a> {
    pub(super) fn new(folder: Option<&'a Path>) -> Self {
        Self { folder, open: None, unreadable: FxHashSet::default() }
    }

    /// The first `length` bytes of a tensor. If they cannot be had, that is one warning for each file.
    pub(super) fn read(
        &mut self,
        data: &ExternalData<'a>,
        length: usize,
        warnings: &mut Vec<Diagnostic>,
    ) -> Option<Vec<u8>> {
        if self.unreadable.contains(data.location) {
            return None;
        }
        let warn = |error: io::Error| {
            let cause =
                format!("small tensors in `{}` are not read, so sizes may stay unknown: {error}", data.location);
            warnings.push(Diagnostic::warning(cause));
        };
        let bytes = self.try_read(data, length).map_err(warn).ok();
        if bytes.is_none() {
            self.unreadable.insert(data.location);
        }
        bytes
    }

    fn try_read(&mut self, data: &ExternalData<'a>, length: usize) -> io::Result<Vec<u8>> {
        let offset = data.offset.map_or(Ok(0), str::parse).map_err(|_| io::Error::other("an offset is no number"))?;
        let (_, file) = match self.open.take().filter(|(location, _)| *location == data.location) {
            Some(open) => self.open.insert(open),
            None => self.open.insert((data.location, open_inside(self.folder, Path::new(data.location))?)),
        };
        let mut bytes = vec![0; length];
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

fn open_inside(folder: Option<&Path>, location: &Path) -> io::Result<File> {
    let outside = || io::Error::other("it is not a file inside the model's folder");
    let folder = folder.ok_or_else(|| io::Error::other("the model's folder is not known"))?;
    if !location.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err(outside());
    }
    // The folder of a bare file name is the empty path.
    let folder = Path::new(".").join(folder).canonicalize()?;
    let path = folder.join(location).canonicalize()?;
    if path.starts_with(&folder) && path.is_file() { File::open(path) } else { Err(outside()) }
}
