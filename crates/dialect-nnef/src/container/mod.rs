//! A model as it is shipped: a lone document, a folder, or a tar archive, gzipped or not.
//!
//! Nothing is unpacked to disk. Of the weights, opening reads only the headers and the shortest vectors.

mod gzip;
mod header;
mod weights;

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ir_core::{Bytes, DataFolder, LimitExceeded, Limits, map_file};
use ir_syntax::Source;

use self::gzip::{Meter, Unpacked};
pub(crate) use self::header::{Header, integer_type, tensor_file};
use self::weights::{Archive, Member, inside};
pub(crate) use self::weights::{Weights, path_of};

pub(crate) const DOCUMENT: &str = "graph.nnef";
pub(crate) const QUANTIZATION: &str = "graph.quant";

/// Why a [`Container`] could not be opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ContainerError {
    /// A file could not be read.
    #[error("cannot read {}: {source}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
    /// The archive is truncated or corrupt.
    #[error("the archive is damaged: {0}")]
    Damaged(#[source] io::Error),
    /// The archive holds no document.
    #[error("the archive holds no {DOCUMENT}")]
    NoDocument,
    /// The archive unpacks to too much.
    #[error(transparent)]
    Limit(#[from] LimitExceeded),
}

/// A model's document, its `graph.quant` and the way to its weights.
#[derive(Clone, Debug)]
pub struct Container {
    document: Source,
    quantization: Option<Source>,
    weights: Weights,
}

impl From<Source> for Container {
    fn from(document: Source) -> Self {
        Self { document, quantization: None, weights: Weights::Absent }
    }
}

impl Container {
    /// Opens a document, a folder with a `graph.nnef`, or an archive of such a folder.
    pub fn open(path: impl AsRef<Path>, limits: &Limits) -> Result<Self, ContainerError> {
        let path = path.as_ref();
        if path.is_dir() {
            let quantization = path.join(QUANTIZATION);
            return Ok(Self {
                document: read_source(&path.join(DOCUMENT))?,
                quantization: quantization.exists().then(|| read_source(&quantization)).transpose()?,
                weights: Weights::Folder(DataFolder::of_model(path.join(DOCUMENT))),
            });
        }
        Self::from_bytes(path, &map_file(path).map_err(unreadable(path))?, limits)
    }

    /// Reads a document or an archive. `name` is for diagnostics: the first bytes tell which it is.
    pub fn from_bytes(name: impl AsRef<Path>, bytes: &Bytes, limits: &Limits) -> Result<Self, ContainerError> {
        const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];
        let (name, meter) = (name.as_ref(), Meter::new(limits));
        if bytes.starts_with(GZIP_MAGIC) {
            let mut archive = tar::Archive::new(Unpacked::new(&bytes[..], &meter));
            let container = Self::from_entries(name, bytes, archive.entries(), None, &meter).and_then(|container| {
                archive.into_inner().verify().map(|()| container).map_err(ContainerError::Damaged)
            });
            // To the tar reader, a stream that was stopped at the limit looks damaged.
            meter.check()?;
            container
        } else if is_tar(bytes) {
            let mut archive = tar::Archive::new(Cursor::new(&bytes[..]));
            Self::from_entries(name, bytes, archive.entries_with_seek(), Some(bytes.len() as u64), &meter)
        } else {
            Ok(source(name, bytes).into())
        }
    }

    /// Reads a folder's weights as [`DataFolder::without_mapping`] does.
    #[must_use]
    pub fn without_mapping(mut self) -> Self {
        if let Weights::Folder(folder) = self.weights {
            self.weights = Weights::Folder(folder.without_mapping());
        }
        self
    }

    /// Whether the model is one archive, and so more than its document.
    pub fn is_archive(&self) -> bool {
        matches!(self.weights, Weights::Archive { .. })
    }

    /// The files of a folder that reading has come across, the document aside.
    pub fn files(&self) -> Vec<PathBuf> {
        let Weights::Folder(folder) = &self.weights else { return Vec::new() };
        folder.files().iter().chain([&folder.file(QUANTIZATION)]).filter_map(|file| file.unchecked_path()).collect()
    }

    /// The graph's description. The spans of the graph and of its diagnostics refer to this text.
    pub fn document(&self) -> &Source {
        &self.document
    }

    /// Gives up the rest, for a caller that only has diagnostics left to show.
    pub fn into_document(self) -> Source {
        self.document
    }

    /// The `graph.quant` beside the document.
    pub(crate) fn quantization(&self) -> Option<&Source> {
        self.quantization.as_ref()
    }

    pub(crate) fn weights(&self) -> &Weights {
        &self.weights
    }

    /// `plain_length` is that of an archive that is not compressed. Its weights are skipped unread, so no limit applies
    /// to them, and nothing but the length shows that they are cut short.
    fn from_entries<R: Read>(
        name: &Path,
        bytes: &Bytes,
        entries: io::Result<tar::Entries<'_, R>>,
        plain_length: Option<u64>,
        meter: &Meter<'_>,
    ) -> Result<Self, ContainerError> {
        let (mut texts, mut members) = (BTreeMap::new(), BTreeMap::new());
        for entry in entries.map_err(ContainerError::Damaged)? {
            let mut entry = entry.map_err(ContainerError::Damaged)?;
            let path = inside(&entry.path().map_err(ContainerError::Damaged)?).unwrap_or_default();
            if plain_length.is_some_and(|length| entry.raw_file_position().saturating_add(entry.size()) > length) {
                return Err(ContainerError::Damaged(io::ErrorKind::UnexpectedEof.into()));
            }
            if !entry.header().entry_type().is_file() {
                continue;
            }
            // Weights are only skipped, but each byte of text becomes many bytes of graph.
            const TEXT_FACTOR: u64 = 64;
            let is_text = path.ends_with(DOCUMENT) || path.ends_with(QUANTIZATION);
            if is_text || plain_length.is_none() {
                meter.count_file(entry.size(), if is_text && plain_length.is_none() { TEXT_FACTOR } else { 1 })?;
            }
            if is_text {
                let mut bytes = Vec::new();
                entry.read_to_end(&mut bytes).map_err(ContainerError::Damaged)?;
                texts.insert(path, bytes);
            } else if path.extension().is_some_and(|extension| extension == "dat") {
                let start = entry.raw_file_position() as usize;
                members
                    .insert(path, Member { range: start..start + entry.size() as usize, header: Header::read(entry) });
            }
        }
        // A deeper document is one of tract's submodels.
        let outermost =
            texts.keys().filter(|path| path.ends_with(DOCUMENT)).min_by_key(|path| path.components().count());
        let root = outermost.and_then(|path| path.parent()).map(Path::to_owned).unwrap_or_default();
        let mut take =
            |file| texts.remove_entry(&root.join(file)).map(|(path, bytes)| source(&name.join(path), &bytes));
        let (document, quantization) = (take(DOCUMENT).ok_or(ContainerError::NoDocument)?, take(QUANTIZATION));
        let end = members.values().map(|member| member.range.end).max().filter(|_| plain_length.is_none());
        let (members, archive) = (Arc::new(members), Arc::new(Archive::new(bytes.clone(), end)));
        Ok(Self { document, quantization, weights: Weights::Archive { root, members, archive } })
    }
}

fn is_tar(start: &[u8]) -> bool {
    const MAGIC: std::ops::Range<usize> = 257..263;
    matches!(start.get(MAGIC), Some(b"ustar\0" | b"ustar ")) && start[..start.len().min(512)].contains(&0)
}

fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> ContainerError {
    move |source| ContainerError::Io { path: path.to_owned(), source }
}

fn source(path: &Path, bytes: &[u8]) -> Source {
    Source::from_bytes(path.to_string_lossy(), bytes)
}

fn read_source(path: &Path) -> Result<Source, ContainerError> {
    Ok(source(path, &fs::read(path).map_err(unreadable(path))?))
}
