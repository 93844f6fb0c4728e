//! Writes a model to a file, so that a failure leaves the target as it was.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use shape_infer::Shapes;

use crate::error::Cause;
use crate::output_size::OutputSize;
use crate::{Error, Format, Model};

impl Model {
    /// Writes the model with its shapes, in the format that the path's extension names. Under any other extension,
    /// that is the model's own format, or `.swir` once it is edited.
    pub fn save(&self, shapes: &Shapes<'_>, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let format = Format::of_name(path).unwrap_or(if self.is_edited { Format::Swir } else { self.format });
        self.check_read_whole()?;
        replace_file(path, |out| match format.is_archive(path) {
            true => Err(format!("archives are only read, since weights are not kept; write a .{format} file").into()),
            false => self.write_as(format, shapes, out),
        })
    }

    /// Writes the model with its shapes. Any model can be written as `.swir`, and an unedited one in its own format.
    /// One that was only read in part is refused.
    pub fn write(&self, shapes: &Shapes<'_>, format: Format, mut out: impl Write) -> Result<(), Error> {
        self.check_read_whole()?;
        self.write_as(format, shapes, &mut out)
            .map_err(|source| Error::Write { name: self.source().name().to_owned(), source })
    }

    fn write_as(&self, format: Format, shapes: &Shapes<'_>, out: &mut dyn Write) -> Result<(), Cause> {
        if !std::ptr::eq(shapes.graph(), self.graph()) {
            return Err("these shapes are of another graph".into());
        }
        OutputSize::new(shapes, &self.loader.limits).add_values(self.graph().values())?;
        match &self.loaded.writer {
            _ if format == Format::Swir => {
                Ok(out.write_all(crate::formats::swir::print(shapes, &self.loader).as_bytes())?)
            }
            _ if self.is_edited => Err("an edited model can only be written as .swir".into()),
            Some(writer) if format == self.format => writer(shapes, out),
            Some(_) => Err(format!("a model read as {} can only be written as that or as .swir", self.format).into()),
            None => Err("a model read as .swir can only be written as that".into()),
        }
    }
}

/// Writes to a temporary file beside `path`, which then takes its place.
pub(crate) fn replace_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<(), Cause>) -> Result<(), Error> {
    let replace = || -> Result<(), Cause> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            // A device or a pipe is written to, never replaced.
            return write(&mut File::create(path)?);
        }
        let target = if existing.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
        let folder = target.parent().unwrap_or(&target);
        // `File::create` gives the usual permissions, where a plain temporary file would be private.
        let mut out = BufWriter::new(tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?);
        write(&mut out)?;
        let file = out.into_inner()?;
        existing.map_or(Ok(()), |existing| file.as_file().set_permissions(existing.permissions()))?;
        Ok(file.persist(target).map(drop)?)
    };
    replace().map_err(|source| Error::Write { name: path.display().to_string(), source })
}
