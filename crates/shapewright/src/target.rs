//! Puts bytes in a file so that a failure, or a killed process, leaves every file as it was.

use std::fs::{self, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::error::Cause;

/// Where a model or a picture goes.
pub(crate) enum Target<'a> {
    Stream(&'a mut dyn Write),
    File(&'a Path),
}

/// A file that must lie beside the target, under this relative path and with these runs of bytes.
pub(crate) type Companion<'a> = (&'a Path, &'a [&'a [u8]]);

impl<'a> Target<'a> {
    /// The path, unless the target is a stream, a device or a pipe. Only then can other files lie beside it.
    pub(crate) fn file(&self) -> Option<&'a Path> {
        if let Self::File(path) = *self { Some(path).filter(|path| !is_stream(path)) } else { None }
    }

    pub(crate) fn put_text(self, text: &str) -> Result<(), Cause> {
        self.put([text.as_bytes()], &[])
    }

    /// Writes the target, after its companions. None of those replaces a file, and they go again if the target fails.
    pub(crate) fn put<'p>(
        self,
        pieces: impl IntoIterator<Item = &'p [u8]>,
        companions: &[Companion<'_>],
    ) -> Result<(), Cause> {
        let path = match self {
            Self::Stream(out) => return Ok(write_all(out, pieces)?),
            // Appending spares what `>> log` has put behind a descriptor.
            Self::File(path) if is_stream(path) => {
                return Ok(write_all(OpenOptions::new().append(true).open(path)?, pieces)?);
            }
            Self::File(path) => path,
        };
        let mut missing = Vec::new();
        for &(name, contents) in companions {
            let beside = path.with_file_name(name);
            match may_hold(&beside, contents) {
                true => missing.extend((!beside.exists()).then_some((beside, contents))),
                false => {
                    return Err(
                        format!("it needs `{}` beside it, and another file has that name", name.display()).into()
                    );
                }
            }
        }
        let mut file = open(path)?;
        let mut added = Vec::new();
        let write = || {
            write_all(&mut file, pieces)?;
            for (beside, contents) in &missing {
                fs::create_dir_all(std::path::absolute(beside)?.parent().unwrap_or(beside))?;
                let mut companion = open(beside)?;
                write_all(&mut companion, contents.iter().copied())?;
                companion.commit()?;
                added.push(beside);
            }
            file.commit()
        };
        Ok(write().inspect_err(|_| added.iter().for_each(|path| _ = fs::remove_file(path)))?)
    }
}

/// Whether a path is free, or already holds just these bytes, as it does when a command is run twice.
pub(crate) fn may_hold(path: &Path, contents: &[&[u8]]) -> bool {
    let is_same = |file: ir_core::Bytes| {
        contents.iter().try_fold(&file[..], |rest, piece| rest.strip_prefix(*piece)).is_some_and(<[u8]>::is_empty)
    };
    path.symlink_metadata().is_err() || (path.is_file() && ir_core::map_file(path).is_ok_and(is_same))
}

fn write_all<'p>(out: impl Write, pieces: impl IntoIterator<Item = &'p [u8]>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    pieces.into_iter().try_for_each(|piece| out.write_all(piece))?;
    out.flush()
}

/// A nameless file that takes the place of `path`, or of what that links to, when it is committed.
fn open(path: &Path) -> io::Result<AtomicWriteFile> {
    let target = links(path).last().unwrap_or_default();
    match fs::symlink_metadata(&target) {
        Ok(existing) if existing.is_symlink() => Err(io::Error::other("its links go round in a circle")),
        Ok(existing) if existing.permissions().readonly() => Err(io::Error::other("it is read-only")),
        _ => AtomicWriteFile::open(target),
    }
}

/// The path, and then each that its links lead to. The last need not exist.
fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    const MOST_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS)
}

/// Whether a path stands for something that is written to and never replaced: a device, a pipe or an open descriptor.
fn is_stream(path: &Path) -> bool {
    let is_descriptor = |link: PathBuf| {
        let folder = link.parent().and_then(|folder| folder.canonicalize().ok());
        folder.is_some_and(|folder| folder.starts_with("/proc") || folder == Path::new("/dev/fd"))
    };
    fs::metadata(path).is_ok_and(|existing| !existing.is_file()) || links(path).any(is_descriptor)
}
