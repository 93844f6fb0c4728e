//! Writes a model, in the format that is asked for, without harm to any file that it was read from.

use std::io::Write;
use std::path::Path;

use ir_core::Diagnostic;
use same_file::is_same_file;
use shape_infer::Shapes;

use crate::error::Cause;
use crate::output_size::OutputSize;
use crate::target::Target;
use crate::{Error, Format, Model};

impl Model {
    /// Writes the model with its shapes, in the format that the path's extension names, and gives any warnings.
    ///
    /// Under any other extension it keeps its own format. Once edited, it does that only under the extension that it
    /// was read from, and is otherwise written as `.swir`. Weights in other files follow it to another folder.
    pub fn save(&self, shapes: &Shapes<'_>, path: impl AsRef<Path>) -> Result<Vec<Diagnostic>, Error> {
        let path = path.as_ref();
        let has_own_extension = path.extension().is_some() && path.extension() == self.path().and_then(Path::extension);
        let keeps_format = !self.is_edited || has_own_extension || self.was_read_from(path);
        let format = Format::of_name(path).unwrap_or(if keeps_format { self.format } else { Format::Swir });
        self.save_as(shapes, path, format)
    }

    /// Like [`save`](Self::save), in this format whatever the extension.
    pub fn save_as(
        &self,
        shapes: &Shapes<'_>,
        path: impl AsRef<Path>,
        format: Format,
    ) -> Result<Vec<Diagnostic>, Error> {
        let path = path.as_ref();
        self.check_read_whole()?;
        let save = || {
            if format.is_archive(path) {
                return Err(
                    format!("archives are only read; write a .{format} file, or a folder's `graph.nnef`").into()
                );
            }
            self.check_may_replace(path, Some(format))?;
            self.write_to(Target::File(path), format, shapes)
        };
        save().map_err(|source| Error::Write { name: path.display().to_string(), source })
    }

    /// Writes the model with its shapes to a stream, and gives any warnings. One that was read in part is refused.
    pub fn write(&self, shapes: &Shapes<'_>, format: Format, mut out: impl Write) -> Result<Vec<Diagnostic>, Error> {
        self.check_read_whole()?;
        self.write_to(Target::Stream(&mut out), format, shapes)
            .map_err(|source| Error::Write { name: self.source().name().to_owned(), source })
    }

    fn write_to(&self, target: Target<'_>, format: Format, shapes: &Shapes<'_>) -> Result<Vec<Diagnostic>, Cause> {
        if !std::ptr::eq(shapes.graph(), self.graph()) {
            return Err("these shapes are of another graph".into());
        }
        OutputSize::new(shapes, &self.loader.limits).add_values(self.graph().values())?;
        (format.adapter().write)(self, shapes, target)
    }

    fn was_read_from(&self, path: &Path) -> bool {
        self.path().is_some_and(|own| own.is_file() && path.is_file() && is_same_file(own, path).unwrap_or(false))
    }

    /// Refuses to put anything in place of the model's weights, or anything but the same `format` in place of the model.
    pub(crate) fn check_may_replace(&self, path: &Path, format: Option<Format>) -> Result<(), Cause> {
        let is_target = |file: &Path| match path.is_file() {
            true => is_same_file(file, path).unwrap_or(false),
            // An absent data file may yet be fetched, and the model goes on naming it.
            false => std::path::absolute(path).is_ok_and(|path| path == file),
        };
        if self.loaded.data_files.iter().any(|file| is_target(file))
            || (self.loaded.is_archive && self.was_read_from(path))
        {
            return Err("it holds the model's weights".into());
        }
        if self.was_read_from(path) && format != Some(self.format) {
            return Err(
                format!("it is the model itself, which only a model in {} format may replace", self.format).into()
            );
        }
        Ok(())
    }
}
