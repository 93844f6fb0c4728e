//! The built-in dialects, as a graph and the engine see them.

use ir_core::{Dialect, Dim, OpTable};
use shape_infer::{CostContext, MultiDialectRule, NodeContext, ShapeError, ShapeRule};

use crate::catalog::Catalog;

/// The dialect `nnef`: the standard's operations, compound ones included, under their own names.
///
/// It is its own [`ShapeRule`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Nnef;

/// One of tract's registries, as a dialect of the same name. A document's `tract_core_cast` is `cast` in
/// [`Tract::Core`].
///
/// Each is its own [`ShapeRule`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Tract {
    /// `tract_core`
    Core,
    /// `tract_transformers`
    Transformers,
    /// `tract_onnx`
    Onnx,
    /// `tract_pulse`
    Pulse,
    /// `tract_extra`
    Extra,
}

impl Nnef {
    pub(crate) const fn dialect_name(self) -> &'static str {
        "nnef"
    }

    fn catalog(self) -> &'static Catalog {
        Catalog::of(None)
    }
}

impl Tract {
    /// Every registry that has rules.
    pub const ALL: &[Self] = &[Self::Core, Self::Transformers, Self::Onnx, Self::Pulse, Self::Extra];

    pub(crate) const fn dialect_name(self) -> &'static str {
        match self {
            Self::Core => "tract_core",
            Self::Transformers => "tract_transformers",
            Self::Onnx => "tract_onnx",
            Self::Pulse => "tract_pulse",
            Self::Extra => "tract_extra",
        }
    }

    fn catalog(self) -> &'static Catalog {
        Catalog::of(Some(self))
    }
}

macro_rules! backed_by_its_catalog {
    ($dialect:ty, $registry:expr) => {
        impl Dialect for $dialect {
            fn name(&self) -> &str {
                self.dialect_name()
            }

            fn operations(&self) -> OpTable {
                self.catalog().table.operations()
            }
        }

        impl ShapeRule for $dialect {
            fn recognizes(&self, dialect: &str) -> bool {
                dialect == self.dialect_name()
            }

            fn infer(&self, cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
                self.catalog().table.infer(cx)
            }

            fn cost(&self, cx: &mut CostContext<'_, '_>) -> Option<Dim> {
                cx.node().op().position_in(&self.operations())?;
                crate::cost::cost($registry(*self), cx)
            }

            fn shared(&self) -> Option<std::sync::Arc<dyn ShapeRule>> {
                Some(std::sync::Arc::new(*self))
            }
        }
    };
}

backed_by_its_catalog!(Nnef, |_| None);
backed_by_its_catalog!(Tract, Some);

/// The rules of [`Nnef`] and of each [`Tract`] registry. Bind your own beside them.
pub fn rules() -> MultiDialectRule {
    let mut rules = MultiDialectRule::new();
    rules
        .bind(&Nnef, Nnef)
        .and_then(|rules| Tract::ALL.iter().try_fold(rules, |rules, registry| rules.bind(registry, *registry)))
        .expect("the built-in dialects have different names");
    rules
}
