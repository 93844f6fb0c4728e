//! Cuts a part out of a model.

use ir_core::{Graph, ValueId};
use shape_infer::infer_with;

use crate::formats::Loaded;
use crate::{Error, Model};

impl Model {
    /// The part that computes the values named `to` from those named `from`, as a model of its own.
    ///
    /// An empty `to` means the outputs. Each of `from` becomes an input of its exact type, and the model's own inputs
    /// stay where they are still needed.
    ///
    /// ```
    /// let text = "swir 1\ndialect canonical\ninput %x: f32[n, 8]\n%both = canonical.tensor_concat(%x, %x)\n\
    ///             %y = canonical.relu(%both)\noutput %y";
    /// let tail = shapewright::Loader::new().load_bytes("twice.swir", text)?.extract(&["both"], &[])?;
    /// assert!(tail.report().to_text()?.contains("both: f32[2*n, 8]"));
    /// assert!(tail.graph().find_value("x").is_none());
    /// # Ok::<(), shapewright::Error>(())
    /// ```
    pub fn extract(&self, from: &[&str], to: &[&str]) -> Result<Model, Error> {
        self.check_read_whole()?;
        let outputs = || self.graph().outputs().map(|(name, value)| (name, value.id())).collect();
        let (from, to) = (self.find_each(from)?, if to.is_empty() { outputs() } else { self.find_each(to)? });
        let loaded = Loaded { graph: self.cut(&from, &to)?, ..self.loaded.clone() };
        Ok(Model { format: self.format, loaded, loader: self.loader.clone(), is_edited: true })
    }

    fn cut(&self, from: &[(&str, ValueId)], to: &[(&str, ValueId)]) -> Result<Graph, Error> {
        let cut =
            |graph: &Graph| ir_rewrite::extract(&infer_with(graph, self.rules(), &self.editing_options()), from, to);
        #[cfg(feature = "onnx")]
        if let Some(names) = self.shared_names() {
            let mut whole = self.graph().clone();
            let untied = names.untie(&mut whole);
            let mut part = cut(&whole)?;
            untied.restore(&mut part);
            return Ok(part);
        }
        Ok(cut(self.graph())?)
    }

    /// Each name once, with its value.
    fn find_each<'a>(&self, names: &[&'a str]) -> Result<Vec<(&'a str, ValueId)>, Error> {
        let firsts = names.iter().enumerate().filter(|&(at, name)| !names[..at].contains(name));
        firsts.map(|(_, &name)| Ok((name, self.find_value(name)?.id()))).collect()
    }
}
