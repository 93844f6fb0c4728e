//! Decides where each tensor's elements go: into the model's file, into a new one beside it, or nowhere new.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use ir_core::{Attribute, DType, DataFile, DataFolder, Diagnostic, FileRange, Graph, Node, Tensor};
use rustc_hash::FxHashMap;

use super::tensor::is_sparse;
use super::{WriteError, Written};
use crate::read::{Inline, kind};

/// The most that protobuf's own readers accept.
pub(super) const LONGEST_MESSAGE: usize = i32::MAX as usize;
/// Runtimes read shapes and axes while loading, and only from the model's own file.
const SHORTEST_MOVED: usize = 1 << 16;
/// A long tensor starts on a page, so that a runtime can map it.
const PAGE: usize = 4096;

pub(super) enum Placement<'a> {
    Inline,
    /// In the file that it is in now.
    Kept(&'a FileRange),
    Moved {
        location: &'a str,
        offset: u64,
    },
}

/// Where the tensors of a model that is about to be written will be.
///
/// External data stays where it is if the new model finds it there, and moves to one new file if not. So do large
/// inline tensors, if the model would otherwise pass 2 GB. The caller writes that file: see [`Self::data`].
#[derive(Debug, Default)]
pub struct DataLayout<'g> {
    location: String,
    /// The new file, padding included.
    data: Vec<&'g [u8]>,
    length: usize,
    /// The offset of each run of bytes, so that tensors which share them still do.
    offsets: FxHashMap<(usize, usize), u64>,
    /// The tensors that are not inline, by address, each with its offset if it moves.
    external: FxHashMap<usize, Option<u64>>,
    kept_files: BTreeMap<String, DataFile>,
    warnings: Vec<Diagnostic>,
}

impl<'g> DataLayout<'g> {
    /// For a model that will be the file at `path`. The new data file is at first named after it, with `.data` added.
    pub fn for_file(graph: &'g Graph, path: &Path) -> Result<Self, WriteError> {
        let location = format!("{}.data", path.file_name().unwrap_or_default().to_string_lossy());
        let (mut layout, target) = (Self { location, ..Self::default() }, DataFolder::of_model(path));
        let (external, inline): (Vec<_>, Vec<_>) =
            tensors(graph)?.into_iter().partition(|it| it.file_range().is_some());
        let mut verdicts: FxHashMap<_, bool> = FxHashMap::default();
        for (tensor, range) in external.into_iter().filter_map(|tensor| Some((tensor, tensor.file_range()?))) {
            let key = (range.file.unchecked_path(), range.file.location());
            let stays = match verdicts.get(&key) {
                Some(&known) => known,
                None => *verdicts.entry(key).or_insert(stays(&range.file, &target)?),
            };
            if stays { layout.keep(tensor, range) } else { layout.relocate(tensor)? }
        }
        if !fit_one_file(graph, &inline) {
            let is_movable = |tensor: &&Tensor| tensor.dtype() != DType::String && !is_sparse(tensor);
            let large = inline.into_iter().filter(|tensor| tensor.byte_count() >= Some(SHORTEST_MOVED));
            large.filter(is_movable).try_for_each(|tensor| layout.relocate(tensor))?;
        }
        Ok(layout)
    }

    /// For a model that will have no folder. External data goes inline if it can be read and fits.
    pub fn for_stream(graph: &'g Graph) -> Result<Self, WriteError> {
        let (mut layout, mut all) = (Self::default(), tensors(graph)?);
        for range in all.iter().filter_map(|tensor| tensor.file_range()) {
            range.file.check_not_overwritten().map_err(WriteError::ChangedData)?;
        }
        let is_unreadable = |tensor: &Tensor| {
            tensor.file_range().is_some_and(|range| range.file.length().is_err() || tensor.bytes().is_err())
        };
        let unreadable: Vec<&Tensor> = all.extract_if(.., |tensor| is_unreadable(tensor)).collect();
        let all_fit = fit_one_file(graph, &all);
        for tensor in unreadable.into_iter().chain(all.into_iter().filter(|_| !all_fit)) {
            if let Some(range) = tensor.file_range() {
                range.file.check_unchanged().map_err(WriteError::ChangedData)?;
                layout.keep(tensor, range);
            }
        }
        if !all_fit && !layout.kept_files.is_empty() {
            let cause =
                "the weights do not fit one stream, so the model must be put in the folder of its external data";
            layout.warnings.push(Diagnostic::warning(cause));
        }
        Ok(layout)
    }

    /// What the model calls its new data file.
    pub fn location(&self) -> &str {
        &self.location
    }

    /// Gives the new data file another name.
    pub fn set_location(&mut self, location: &str) {
        location.clone_into(&mut self.location);
    }

    /// The new data file, in runs of bytes. There are none if the model needs no such file.
    pub fn data(&self) -> &[&'g [u8]] {
        &self.data
    }

    /// Whether the model goes on naming a file of this location, present or not.
    pub fn refers_to(&self, location: &str) -> bool {
        self.kept_files.contains_key(location)
    }

    /// What the user should know, such as that a data file is absent.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    pub(super) fn placement<'a>(&'a self, tensor: &'a Tensor) -> Placement<'a> {
        match (self.external.get(&std::ptr::from_ref(tensor).addr()), tensor.file_range()) {
            (Some(&Some(offset)), _) => Placement::Moved { location: &self.location, offset },
            (Some(None), Some(range)) => Placement::Kept(range),
            _ => Placement::Inline,
        }
    }

    fn keep(&mut self, tensor: &Tensor, range: &FileRange) {
        self.external.insert(std::ptr::from_ref(tensor).addr(), None);
        if !self.refers_to(range.file.location()) {
            self.kept_files.insert(range.file.location().to_owned(), range.file.clone());
            let cause =
                range.file.length().err().map(|cause| format!("the model is written without its weights: {cause}"));
            self.warnings.extend(cause.map(Diagnostic::warning));
        }
    }

    fn relocate(&mut self, tensor: &'g Tensor) -> Written<()> {
        const ZEROS: &[u8] = &[0; PAGE];
        let bytes = &tensor.bytes()?[..];
        let offset = *self.offsets.entry((bytes.as_ptr().addr(), bytes.len())).or_insert_with(|| {
            let start = self.length.next_multiple_of(if bytes.len() < SHORTEST_MOVED { 16 } else { PAGE });
            self.data.extend([&ZEROS[..start - self.length], bytes]);
            self.length = start + bytes.len();
            start as u64
        });
        self.external.insert(std::ptr::from_ref(tensor).addr(), Some(offset));
        Ok(())
    }
}

/// Whether a model in the `target` folder should go on naming `file`: it finds the same file, or there is none.
fn stays(file: &DataFile, target: &DataFolder) -> Written<bool> {
    if file.check_unchanged().is_err() {
        // Its tensors move if they were read in time, and are an error if not.
        return file.check_not_overwritten().map(|()| false).map_err(WriteError::ChangedData);
    }
    let there = target.file(file.location());
    let folder = |file: &DataFile| file.unchecked_path()?.parent()?.canonicalize().ok();
    let is_missing = match file.path() {
        Ok(path) if there.path().is_ok_and(|found| found == path) => return Ok(true),
        Err(_) if file.unchecked_path().is_none() => return Ok(true),
        Ok(_) => file.length().is_err(),
        Err(error) => error.kind() == ErrorKind::NotFound,
    };
    match there.unchecked_path().is_some_and(|path| path.exists()) {
        true if is_missing => Err(WriteError::OtherData(file.location().to_owned())),
        _ => Ok(is_missing || (folder(file).is_some() && folder(file) == folder(&there))),
    }
}

/// Every tensor of the graph. One that has no elements and no file is refused, unless the original was so too.
fn tensors(graph: &Graph) -> Written<Vec<&Tensor>> {
    let mut all = Vec::new();
    for node in graph.nodes() {
        let first = all.len();
        node.attrs()
            .for_each(|(_, value)| value.for_each_item(&mut |item| all.extend(Attribute::get::<&Tensor>(item))));
        let is_copied =
            |tensor: &Tensor| tensor.file_range().is_some() || tensor.source::<Inline>().is_some() || is_sparse(tensor);
        for tensor in all[first..].iter().filter(|tensor| !is_copied(tensor) && !is_as_in_the_file(node)) {
            tensor.bytes()?;
        }
    }
    Ok(all)
}

fn is_as_in_the_file(node: Node<'_>) -> bool {
    node.is_as_read() && node.encoded_as(kind::TENSOR).or(node.encoded_as(kind::NODE)).is_some()
}

fn fit_one_file(graph: &Graph, tensors: &[&Tensor]) -> bool {
    const BYTES_A_NODE: usize = 1024;
    let length = |tensor: &&Tensor| match tensor.source::<Inline>() {
        Some(inline) => inline.message.len(),
        None => tensor.byte_count().filter(|_| !is_sparse(tensor)).unwrap_or(0),
    };
    tensors.iter().map(length).fold(BYTES_A_NODE * graph.node_count(), usize::saturating_add) <= LONGEST_MESSAGE
}
