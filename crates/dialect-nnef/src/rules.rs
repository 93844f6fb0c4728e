//! The built-in dialects, as a graph and the engine see them.

use ir_core::{Dialect, Dim, OpTable};
use shape_infer::{CostContext, MultiDialectRule, NodeContext, ShapeError, ShapeRule};

use crate::catalog::Catalog;
use crate::cost::cost;
use crate::dialect::{Nnef, Tract};

/// `$registry` maps a value of the type to the argument of [`Catalog::of`].
macro_rules! backed_by_its_catalog {
    ($dialect:ty, $registry:expr) => {
        impl Dialect for $dialect {
            fn name(&self) -> &str {
                self.dialect_name()
            }

            fn operations(&self) -> OpTable {
                Catalog::of($registry(*self)).table.operations()
            }
        }

        impl ShapeRule for $dialect {
            fn recognizes(&self, dialect: &str) -> bool {
                dialect == self.dialect_name()
            }

            fn infer(&self, cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
                Catalog::of($registry(*self)).table.infer(cx)
            }

            fn cost(&self, cx: &mut CostContext<'_, '_>) -> Option<Dim> {
                cx.node().op().position_in(&self.operations())?;
                cost($registry(*self), cx)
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
