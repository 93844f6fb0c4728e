//! The files beside a model that hold its weights.
//!
//! A model comes from anywhere, so it may name only regular files inside its own folder, links resolved. The one
//! exception is the cache of a model hub, where the model and its data are both links into one folder of blobs.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use bytes::Bytes;

/// The bytes of a file. A regular one is mapped, so only the parts that are looked at are ever read.
pub fn map_file(path: &Path) -> io::Result<Bytes> {
    let mut file = File::open(path)?;
    if !file.metadata()?.is_file() {
        let mut piped = Vec::new();
        file.read_to_end(&mut piped)?;
        return Ok(piped.into());
    }
    // SAFETY: the map is only read, and our own writer replaces a file instead of changing it. Another
    // process that truncates the file meanwhile is beyond any reader that maps.
    #[allow(unsafe_code)]
    Ok(Bytes::from_owner(unsafe { memmap2::Mmap::map(&file) }?))
}

/// Whether a file is the short note that git leaves in place of a large one when git-lfs has not fetched it.
pub fn is_lfs_pointer(file: &[u8]) -> bool {
    const LONGEST: usize = 1024;
    file.len() <= LONGEST && file.starts_with(b"version https://git-lfs")
}

/// The folder in which a model's data files are looked for. The default one is unknown, and has no files.
///
/// Clones share the files that have been named, so each is mapped once.
#[derive(Clone, Debug, Default)]
pub struct DataFolder {
    root: Option<Arc<Root>>,
    files: Arc<Mutex<BTreeMap<Box<str>, DataFile>>>,
}

#[derive(Debug)]
struct Root {
    folder: PathBuf,
    model: Option<PathBuf>,
}

impl DataFolder {
    /// The folder at this path.
    pub fn new(folder: impl AsRef<Path>) -> Self {
        Self::at(Root { folder: absolute(folder.as_ref()), model: None })
    }

    /// The folder of the model at this path.
    pub fn of_model(model: impl AsRef<Path>) -> Self {
        let model = absolute(model.as_ref());
        Self::at(Root { folder: model.parent().unwrap_or(&model).to_owned(), model: Some(model) })
    }

    fn at(root: Root) -> Self {
        Self { root: Some(Arc::new(root)), files: Arc::default() }
    }

    /// The file that a model calls `location`. Nothing is opened or checked yet.
    pub fn file(&self, location: &str) -> DataFile {
        let mut files = self.files.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = files.get(location) {
            return known.clone();
        }
        let file =
            DataFile(Arc::new(Named { root: self.root.clone(), location: location.into(), map: OnceLock::new() }));
        files.insert(location.into(), file.clone());
        file
    }

    /// Every file that has been named so far.
    pub fn files(&self) -> Vec<DataFile> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
    }
}

/// Files are opened long after loading, when the working directory may have changed.
fn absolute(path: &Path) -> PathBuf {
    // The folder of a bare file name is the empty path.
    std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.to_owned())
}

/// A file that a model names. It is mapped on first use.
#[derive(Clone, Debug)]
pub struct DataFile(Arc<Named>);

struct Named {
    root: Option<Arc<Root>>,
    location: Box<str>,
    map: OnceLock<Result<Bytes, String>>,
}

impl std::fmt::Debug for Named {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.location.fmt(f)
    }
}

impl DataFile {
    /// The path as the model spells it, relative to its folder.
    pub fn location(&self) -> &str {
        &self.0.location
    }

    /// Where the location leads, whether or not there is such a file and the model may read it.
    pub fn unchecked_path(&self) -> Option<PathBuf> {
        Some(self.0.root.as_ref()?.folder.join(self.location()))
    }

    /// The real path of the file, if it exists and the model may read it.
    pub fn path(&self) -> io::Result<PathBuf> {
        let outside = || io::Error::other("it is not a file inside the model's folder");
        let root = self.0.root.as_ref().ok_or_else(|| io::Error::other("the model's folder is not known"))?;
        let location = Path::new(self.location());
        if !location.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return Err(outside());
        }
        let folder = root.folder.canonicalize()?;
        let path = folder.join(location).canonicalize()?;
        let real_model = || root.model.as_ref()?.canonicalize().ok();
        let is_near = path.starts_with(&folder) || real_model().is_some_and(|model| model.parent() == path.parent());
        if is_near && path.is_file() { Ok(path) } else { Err(outside()) }
    }

    /// The whole file, or why it cannot be read.
    pub fn bytes(&self) -> Result<&Bytes, &str> {
        let open = || match self.path().and_then(|path| map_file(&path)) {
            Ok(bytes) if is_lfs_pointer(&bytes) => Err("it is a git-lfs pointer; run `git lfs pull`".to_owned()),
            outcome => outcome.map_err(|error| error.to_string()),
        };
        let described = || open().map_err(|cause| format!("cannot read `{}`: {cause}", self.location()));
        self.0.map.get_or_init(described).as_ref().map_err(String::as_str)
    }
}

/// The place of one tensor in a [`DataFile`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FileRange {
    /// The file.
    pub file: DataFile,
    /// The position of the first byte.
    pub offset: u64,
    /// The number of bytes, if the model states it. It must be the number that the tensor's type needs.
    pub length: Option<u64>,
}

impl FileRange {
    /// The bytes of `file` from `offset` on.
    pub fn new(file: DataFile, offset: u64, length: Option<u64>) -> Self {
        Self { file, offset, length }
    }

    pub(super) fn read(&self, needed: Option<usize>) -> Result<Bytes, String> {
        let (file, location) = (self.file.bytes()?, self.file.location());
        let needed = needed.ok_or_else(|| format!("its type does not say how much of `{location}` it takes"))?;
        if let Some(stated) = self.length.filter(|&stated| stated != needed as u64) {
            return Err(format!("it takes {stated} bytes of `{location}`, but its type needs {needed}"));
        }
        let range = usize::try_from(self.offset).ok().and_then(|start| Some(start..start.checked_add(needed)?));
        range.filter(|range| range.end <= file.len()).map(|range| file.slice(range)).ok_or_else(|| {
            format!("`{location}` has {} bytes, too few for {needed} from byte {} on", file.len(), self.offset)
        })
    }
}
