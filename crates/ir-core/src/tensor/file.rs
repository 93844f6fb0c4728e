//! The files beside a model that hold its weights.
//!
//! A model comes from anywhere, so it may name only regular files inside its own folder, links resolved. The one
//! exception is the cache of a model hub, where the model and its data are both links into one folder of blobs.
//!
//! A file is opened long after its model was loaded, so its state is noted when it is named. Another file in its place
//! would give other weights, and is refused.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::SystemTime;

use bytes::Bytes;

/// The bytes of a file. A regular one is mapped, so only the parts that are looked at are ever read.
pub fn map_file(path: &Path) -> io::Result<Bytes> {
    let mut file = File::open(path)?;
    if !file.metadata()?.is_file() {
        let mut piped = Vec::new();
        file.read_to_end(&mut piped)?;
        return Ok(piped.into());
    }
    map(&file)
}

fn map(file: &File) -> io::Result<Bytes> {
    // SAFETY: the map is only read, and our own writer replaces a file instead of changing it. Another
    // process that truncates the file meanwhile is beyond any reader that maps.
    #[allow(unsafe_code)]
    Ok(Bytes::from_owner(unsafe { memmap2::Mmap::map(file) }?))
}

const LONGEST_LFS_POINTER: usize = 1024;

/// Whether a file is the short note that git leaves in place of a large one when git-lfs has not fetched it.
pub fn is_lfs_pointer(file: &[u8]) -> bool {
    file.len() <= LONGEST_LFS_POINTER && file.starts_with(b"version https://git-lfs")
}

/// The folder in which a model's data files are looked for. The default one is unknown, and has no files.
///
/// Clones share the files that have been named, so each is opened once.
#[derive(Clone, Debug, Default)]
pub struct DataFolder {
    root: Option<Arc<Root>>,
    is_never_mapped: bool,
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
        Self { root: Some(Arc::new(root)), ..Self::default() }
    }

    /// The same folder, whose tensors are read into memory on first use instead of being mapped.
    ///
    /// Truncating a mapped file kills the process; here, a file that changes after its first use gives an error. Files
    /// that were named before this call are not affected, and are no longer [listed](Self::files).
    #[must_use]
    pub fn without_mapping(self) -> Self {
        Self { root: self.root, is_never_mapped: true, ..Self::default() }
    }

    /// The file that a model calls `location`. It is not opened yet, and cannot be once it has changed.
    pub fn file(&self, location: &str) -> DataFile {
        let mut files = self.files.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = files.get(location) {
            return known.clone();
        }
        let (root, is_never_mapped) = (self.root.clone(), self.is_never_mapped);
        let (stamp, opened) = Default::default();
        let file = DataFile(Arc::new(FileState { root, is_never_mapped, location: location.into(), stamp, opened }));
        file.stamp_now().into_iter().for_each(|stamp| _ = file.0.stamp.set(stamp));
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

/// A file that a model names. It is opened on first use.
#[derive(Clone, Debug)]
pub struct DataFile(Arc<FileState>);

struct FileState {
    root: Option<Arc<Root>>,
    location: Box<str>,
    is_never_mapped: bool,
    /// The file as it was when it was named or, if it was absent then, when it was opened.
    stamp: OnceLock<Stamp>,
    opened: OnceLock<Result<Opened, String>>,
}

/// What tells one state of a file from another without reading it.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    /// A file that takes another's place may have its length and its time.
    inode: Option<u64>,
}

impl Stamp {
    fn of(file: &Metadata) -> Self {
        #[cfg(unix)]
        let inode = Some(std::os::unix::fs::MetadataExt::ino(file));
        #[cfg(not(unix))]
        let inode = None;
        Self { length: file.len(), modified: file.modified().ok(), inode }
    }
}

fn changed() -> io::Error {
    io::Error::other("it has changed since the model was loaded")
}

enum Opened {
    Mapped(Bytes),
    /// The file is opened anew for each read, and must still have this stamp.
    Unmapped(PathBuf, Stamp),
}

impl std::fmt::Debug for FileState {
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
        if !self.has_plain_location() {
            return Err(outside());
        }
        let folder = root.folder.canonicalize()?;
        let path = folder.join(self.location()).canonicalize()?;
        let real_model = || root.model.as_ref()?.canonicalize().ok();
        let is_near = path.starts_with(&folder) || real_model().is_some_and(|model| model.parent() == path.parent());
        if is_near && path.is_file() { Ok(path) } else { Err(outside()) }
    }

    fn has_plain_location(&self) -> bool {
        Path::new(self.location()).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
    }

    fn stamp_now(&self) -> Option<Stamp> {
        let path = self.unchecked_path().filter(|_| self.has_plain_location())?;
        path.metadata().ok().filter(Metadata::is_file).map(|file| Stamp::of(&file))
    }

    /// Fails if the location now leads to other contents than the model was loaded with. An absent file passes.
    pub fn check_unchanged(&self) -> Result<(), String> {
        self.check(|then, now| then != now)
    }

    /// Fails if bytes that the file has already given may have changed, as those of a map do when it is written to.
    ///
    /// Another file in its place leaves them as they are.
    pub fn check_not_overwritten(&self) -> Result<(), String> {
        match self.0.opened.get() {
            Some(Ok(Opened::Mapped(_))) => self.check(|then, now| then != now && then.inode == now.inode),
            _ => Ok(()),
        }
    }

    fn check(&self, has_changed: impl Fn(Stamp, Stamp) -> bool) -> Result<(), String> {
        match self.0.stamp.get().zip(self.stamp_now()) {
            Some((&then, now)) if has_changed(then, now) => Err(self.described(changed())),
            _ => Ok(()),
        }
    }

    /// The number of bytes in the file, or why it cannot be read.
    pub fn length(&self) -> Result<usize, &str> {
        self.open().map(Opened::length)
    }

    /// The whole file, or why it cannot be read.
    pub fn bytes(&self) -> Result<Bytes, String> {
        self.check_not_overwritten()?;
        self.read(0..self.length()?)
    }

    /// A part of the file, which must lie within its [`length`](Self::length).
    fn read(&self, range: Range<usize>) -> Result<Bytes, String> {
        self.open()?.read(range).map_err(|cause| self.described(cause))
    }

    fn open(&self) -> Result<&Opened, &str> {
        let open = || {
            let path = self.path()?;
            let file = File::open(&path)?;
            let stamp = Stamp::of(&file.metadata()?);
            if *self.0.stamp.get_or_init(|| stamp) != stamp {
                return Err(changed());
            }
            let opened =
                if self.0.is_never_mapped { Opened::Unmapped(path, stamp) } else { Opened::Mapped(map(&file)?) };
            match opened.length() <= LONGEST_LFS_POINTER && is_lfs_pointer(&opened.read(0..opened.length())?) {
                true => Err(io::Error::other("it is a git-lfs pointer; run `git lfs pull`")),
                false => Ok(opened),
            }
        };
        self.0.opened.get_or_init(|| open().map_err(|cause| self.described(cause))).as_ref().map_err(String::as_str)
    }

    fn described(&self, cause: io::Error) -> String {
        format!("cannot read `{}`: {cause}", self.location())
    }
}

impl Opened {
    fn length(&self) -> usize {
        match self {
            Self::Mapped(bytes) => bytes.len(),
            Self::Unmapped(_, stamp) => usize::try_from(stamp.length).unwrap_or(usize::MAX),
        }
    }

    fn read(&self, range: Range<usize>) -> io::Result<Bytes> {
        let (mut file, expected) = match self {
            Self::Mapped(bytes) => return Ok(bytes.slice(range)),
            Self::Unmapped(path, stamp) => (File::open(path)?, *stamp),
        };
        if Stamp::of(&file.metadata()?) != expected {
            return Err(changed());
        }
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(range.len())?;
        bytes.resize(range.len(), 0);
        file.seek(SeekFrom::Start(range.start as u64))?;
        file.read_exact(&mut bytes).map(|()| bytes.into())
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
        let (length, location) = (self.file.length()?, self.file.location());
        let needed = needed.ok_or_else(|| format!("its type does not say how much of `{location}` it takes"))?;
        if let Some(stated) = self.length.filter(|&stated| stated != needed as u64) {
            return Err(format!("it takes {stated} bytes of `{location}`, but its type needs {needed}"));
        }
        let range = usize::try_from(self.offset).ok().and_then(|start| Some(start..start.checked_add(needed)?));
        let too_short =
            || format!("`{location}` has {length} bytes, too few for {needed} from byte {} on", self.offset);
        self.file.read(range.filter(|range| range.end <= length).ok_or_else(too_short)?)
    }
}
