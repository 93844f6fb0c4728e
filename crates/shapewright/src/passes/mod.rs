//! The built-in passes, and running rules on a model.

#[cfg(feature = "nnef")]
mod lower;

use std::fmt;

use ir_core::Graph;
use ir_rewrite::{RewriteReport, Rewriter, RuleSet};

use crate::{Error, Model};

/// A built-in set of rewrite rules. Each keeps the values of a graph, and the names of its inputs and outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pass {
    /// The ONNX simplifier and the [structural rules](dialects::canonical::simplify) of the canonical dialect. In any
    /// dialect it folds constants, merges common subexpressions and removes dead code.
    Simplify,
    /// NNEF into the canonical dialect, wherever that can say the same thing. The rest stays in place.
    #[cfg(feature = "nnef")]
    Lower,
}

impl Pass {
    /// Every pass of this build.
    pub const ALL: &[Pass] = &[
        Self::Simplify,
        #[cfg(feature = "nnef")]
        Self::Lower,
    ];

    /// The name used on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Simplify => "simplify",
            #[cfg(feature = "nnef")]
            Self::Lower => "lower",
        }
    }

    /// The rules, to extend or to apply to a graph of one's own.
    pub fn rules(self) -> RuleSet {
        match self {
            #[cfg(feature = "onnx")]
            Self::Simplify => dialects::canonical::simplify().and(dialect_onnx::simplify()),
            #[cfg(not(feature = "onnx"))]
            Self::Simplify => dialects::canonical::simplify().with_constants_folded(Default::default()),
            #[cfg(feature = "nnef")]
            Self::Lower => lower::rules().expect("the rules fit the dialects").into_iter().collect(),
        }
    }

    /// The rules of each pass, but for those that are named in `skipped`. A name that no pass has is an error.
    pub fn rules_without(passes: &[Pass], skipped: &[&str]) -> Result<Vec<RuleSet>, Error> {
        let sets: Vec<RuleSet> = passes.iter().map(|pass| pass.rules()).collect();
        let names = || sets.iter().flat_map(RuleSet::names);
        if let Some(unknown) = skipped.iter().find(|&&name| !names().any(|known| known == name)) {
            return Err(Error::no_such("rule", unknown, names()));
        }
        Ok(sets.into_iter().map(|set| skipped.iter().fold(set, |set, name| set.without(name))).collect())
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Model {
    /// Applies a built-in pass.
    ///
    /// ```
    /// use shapewright::{Format, Loader, Pass};
    ///
    /// let text = "swir 1\ndialect canonical\ninput %x: f32[n]\n%same = canonical.forward(%x)\n\
    ///             %y = canonical.relu(%same)\noutput %y";
    /// let mut model = Loader::new().load_bytes("relu.swir", text)?;
    /// assert_eq!(model.rewrite(Pass::Simplify)?.times_fired("remove-forward"), 1);
    /// model.write(&model.infer(), Format::Swir, std::io::stdout())?;
    /// # Ok::<(), shapewright::Error>(())
    /// ```
    pub fn rewrite(&mut self, pass: Pass) -> Result<RewriteReport, Error> {
        self.rewrite_with(&pass.rules())
    }

    /// Like [`rewrite`](Self::rewrite), with any rules. A model with errors is refused.
    ///
    /// Rules may rely on a size that the loader fixed, so each becomes a precondition of the graph.
    pub fn rewrite_with(&mut self, rules: &RuleSet) -> Result<RewriteReport, Error> {
        self.rewrite_watched(rules, &|_| ())
    }

    /// Like [`rewrite_with`](Self::rewrite_with), and shows the graph to `progress` after each change.
    pub fn rewrite_watched(
        &mut self,
        rules: &RuleSet,
        progress: &(dyn Fn(&Graph) + Sync),
    ) -> Result<RewriteReport, Error> {
        self.check_read_whole()?;
        let options = self.editing_options();
        #[cfg(feature = "onnx")]
        let untied = self.shared_names().map(|names| names.untie(&mut self.loaded.graph));
        let (graph, shape_rules) = self.edit();
        let outcome = Rewriter::new(graph, shape_rules).with_options(options).with_progress(progress).apply(rules);
        #[cfg(feature = "onnx")]
        untied.into_iter().for_each(|untied| untied.restore(graph));
        Ok(outcome?)
    }
}
