//! The files of a model's weights. Each is found by its variable's label, and read when its elements are asked for.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use flate2::bufread::MultiGzDecoder;
use ir_core::{Bytes, DType, DataFile, DataFolder, FileRange, Tensor, TensorShape, TensorSource};

use super::header::{self, Header, HeaderError};

#[derive(Clone, Debug)]
pub(crate) enum Weights {
    Absent,
    Folder(DataFolder),
    Archive { root: PathBuf, members: Arc<BTreeMap<PathBuf, Member>>, archive: Arc<Archive> },
}

/// One `.dat` file of an archive.
#[derive(Debug)]
pub(crate) struct Member {
    pub header: Result<Header, HeaderError>,
    /// Its place in the unpacked archive.
    pub range: Range<usize>,
}

pub(crate) struct Archive {
    bytes: Bytes,
    /// If the archive is gzipped, the length to unpack. It has been held to the limit.
    unpacked_length: Option<usize>,
    unpacked: OnceLock<Result<Bytes, String>>,
}

impl std::fmt::Debug for Archive {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Archive").finish_non_exhaustive()
    }
}

impl Archive {
    pub(super) fn new(bytes: Bytes, unpacked_length: Option<usize>) -> Self {
        Self { bytes, unpacked_length, unpacked: OnceLock::new() }
    }

    /// A gzip stream cannot be entered in the middle, so the first weight that is asked for unpacks them all.
    fn tar(&self) -> Result<&Bytes, String> {
        let Some(length) = self.unpacked_length else { return Ok(&self.bytes) };
        let unpack = || {
            let mut tar = vec![0; length];
            MultiGzDecoder::new(&self.bytes[..]).read_exact(&mut tar).map_err(|error| error.to_string())?;
            Ok(tar.into())
        };
        self.unpacked.get_or_init(unpack).as_ref().map_err(Clone::clone)
    }
}

/// One `.dat` file, wherever it is.
enum WeightFile {
    Loose(DataFile),
    Member(Arc<Archive>, Range<usize>),
}

impl WeightFile {
    fn bytes(&self) -> Result<Bytes, String> {
        match self {
            Self::Loose(file) => file.bytes(),
            Self::Member(archive, range) => Ok(archive.tar()?.slice(range.clone())),
        }
    }
}

/// The items after a file's header.
struct Items {
    file: WeightFile,
    name: String,
    /// How many there are, if they are booleans packed eight to a byte.
    packed: Option<usize>,
    length: usize,
}

impl TensorSource for Items {
    fn load(&self) -> Result<Bytes, String> {
        let file = self.file.bytes()?;
        let items = file.get(header::LENGTH..).and_then(|rest| rest.get(..self.length));
        let items = items.ok_or_else(|| format!("`{}` is cut short", self.name))?;
        let bits = items.iter().flat_map(|byte| (0..8).rev().map(move |bit| byte >> bit & 1));
        Ok(self.packed.map_or_else(|| file.slice_ref(items), |count| bits.take(count).collect()))
    }
}

/// `path` as a plain relative path, unless it leads out of the model's folder.
pub(super) fn inside(path: &Path) -> Option<PathBuf> {
    let parts = path.components().filter(|part| !matches!(part, Component::CurDir | Component::RootDir));
    parts.map(|part| matches!(part, Component::Normal(_)).then_some(part)).collect()
}

/// The file for a label, relative to the model's folder.
pub(crate) fn path_of(label: &str) -> Option<PathBuf> {
    inside(Path::new(&format!("{}.dat", label.replace('\\', "/"))))
}

impl Weights {
    /// The header of the file for a label, if there is such a file.
    pub(crate) fn header(&self, label: &str) -> Option<Result<Header, HeaderError>> {
        match self {
            Self::Absent => None,
            Self::Folder(folder) => {
                let path = folder.file(path_of(label)?.to_str()?).unchecked_path().filter(|path| path.is_file())?;
                Some(File::open(path).map_err(|error| HeaderError::Unreadable(error.kind())).and_then(Header::read))
            }
            Self::Archive { root, members, .. } => Some(members.get(&root.join(path_of(label)?))?.header.clone()),
        }
    }

    fn find(&self, label: &str) -> Option<WeightFile> {
        match self {
            Self::Absent => None,
            Self::Folder(folder) => Some(WeightFile::Loose(folder.file(path_of(label)?.to_str()?))),
            Self::Archive { root, members, archive } => {
                Some(WeightFile::Member(archive.clone(), members.get(&root.join(path_of(label)?))?.range.clone()))
            }
        }
    }

    /// The whole file for a label, if there is one.
    pub(crate) fn file(&self, label: &str) -> Option<Result<Bytes, String>> {
        self.header(label).and_then(|_| self.find(label)).map(|file| file.bytes())
    }

    /// The tensor in the file that has this header, unless its items are of a vendor's own type.
    pub(crate) fn tensor(&self, label: &str, header: &Header) -> Option<Tensor> {
        let (dtype, shape) = (header.dtype?, TensorShape::from_iter(header.shape.iter().copied().map(i64::from)));
        let count = usize::try_from(shape.element_count().as_constant()?).ok()?;
        let packed = (dtype == DType::Bool && header.bits == 1).then_some(count);
        Some(match self.find(label)? {
            WeightFile::Loose(file) if packed.is_none() => {
                Tensor::in_file(dtype, shape, label, FileRange::new(file, header::LENGTH as u64, None))
            }
            file => {
                let length = packed.map_or_else(|| dtype.bytes_for(count), |count| Some(count.div_ceil(8)))?;
                Tensor::from_source(dtype, shape, label, Items { file, name: format!("{label}.dat"), packed, length })
            }
        })
    }
}
