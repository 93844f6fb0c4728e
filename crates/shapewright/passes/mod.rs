//! The built-in passes, and running rules on a model.

#[cfg(feature = "nnef")]
mod lower;

use std::fmt;

use ir_rewrite::{RewriteReport, Rewriter, RuleSet};

use crate::{Error, Model};

/// A built-in set of rewrite rules. Each keeps the values of a graph, and the names of its inputs and outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pass {
    /// The [structural rules](dialects::canonical::simplify) of the canonical dialect, and the merging of common
    /// subexpressions in any dialect.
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
            Self::Simplify => dialects::canonical::simplify(),
            #[cfg(feature = "nnef")]
            Self::Lower => lower::rules().expect("the rules fit the dialects").into_iter().collect(),
        }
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
    /// Rules may lean on a size that the loader fixed, so each becomes a precondition of the graph.
    pub fn rewrite_with(&mut self, rules: &RuleSet) -> Result<RewriteReport, Error> {
        self.check_read_whole()?;
        let options = self.infer_options();
        let (graph, shape_rules) = self.edit();
        Ok(Rewriter::new(graph, shape_rules).with_options(options).apply(rules)?)
    }
}
