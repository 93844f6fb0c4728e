//! A family of tiny dialects for exercising the engine, and for trying out code that mixes dialects.
//!
//! | Operation | Operands | Result |
//! | --- | --- | --- |
//! | `fixed` | any number, of any type | an `f32` tensor of the dialect's shape |
//! | `identity` | one | as the operand |
//! | `same_shape` | one or more tensors of one shape | as the first |
//! | `opaque` | any number | unknown, since it has no rule |
//! | `branch` | none | the results of one of its two regions |
//! | `loop` | the values that its region carries | those values after `trips` trips, or after any number |

use ir_core::{AttrKind, DType, Dialect, Dim, OpDecl, OpTable, TensorShape};
use shape_infer::{Fact, NodeContext, RuleTable, Runs, ShapeError, ShapeRule};

/// The test dialect of one shape, which is also its own [`ShapeRule`]. Those of two shapes are two dialects.
///
/// ```
/// use dialects::TestDialect;
/// use ir_core::Dialect;
///
/// assert_eq!(TestDialect::new(&[2, 3]).name(), "test_2x3");
/// ```
#[derive(Clone, Debug)]
pub struct TestDialect(RuleTable);

impl TestDialect {
    /// The dialect whose `fixed` operation yields a tensor of these sizes.
    pub fn new(sizes: &[usize]) -> Self {
        let name = format!("test_{}", sizes.iter().map(usize::to_string).collect::<Vec<_>>().join("x"));
        let shape = TensorShape::from(sizes);
        let repeating = OpDecl::new("loop").operands(1..).results(1..).regions(1).optional_attr("trips", AttrKind::Dim);
        Self(
            RuleTable::new(&name)
                .op(OpDecl::new("fixed").operands(0..), move |cx| cx.set_result(0, DType::F32, &shape))
                .op(OpDecl::new("identity").operands(1), |cx| cx.same_type(0, 0))
                .op(OpDecl::new("same_shape").operands(1..), same_shape)
                .op(OpDecl::new("opaque").operands(0..).results(1..), |_| Err(ShapeError::NoRule))
                .op(OpDecl::new("branch").results(1..).regions(2), branch)
                .op(repeating, repeat),
        )
    }
}

impl Dialect for TestDialect {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn operations(&self) -> OpTable {
        self.0.operations()
    }
}

impl ShapeRule for TestDialect {
    fn shared(&self) -> Option<std::sync::Arc<dyn ShapeRule>> {
        Some(std::sync::Arc::new(self.clone()))
    }

    fn recognizes(&self, dialect: &str) -> bool {
        self.0.recognizes(dialect)
    }

    fn infer(&self, cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
        self.0.infer(cx)
    }

    fn covers(&self, dialect: &str, op: &str) -> bool {
        op != "opaque" && self.0.covers(dialect, op)
    }
}

fn same_shape(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let others = 1..cx.operand_count();
    others.clone().try_for_each(|other| cx.require_shape(0, cx.shape(other)?))?;
    cx.require_shape(0, TensorShape::unknown())?;
    cx.same_type(0, 0)?;
    others.into_iter().try_for_each(|other| cx.require_shape(other, cx.shape(0)?))
}

fn set_results(cx: &mut NodeContext<'_>, facts: Vec<Fact>) -> Result<(), ShapeError> {
    if facts.len() != cx.result_count() {
        return Err(ShapeError::invalid(format!("{} values are given for {} results", facts.len(), cx.result_count())));
    }
    facts.into_iter().enumerate().try_for_each(|(result, fact)| cx.set_fact(result, fact))
}

fn branch(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let facts = match (cx.infer_region(0, Runs::Maybe, &[])?, cx.infer_region(1, Runs::Maybe, &[])?) {
        (Some(first), Some(second)) if first.len() == second.len() => {
            first.iter().zip(&second).map(|(first, second)| cx.join(first, second)).collect()
        }
        (Some(_), Some(_)) => return Err(ShapeError::invalid("the regions must give the same number of values")),
        (Some(only), None) | (None, Some(only)) => only,
        (None, None) => return Err(ShapeError::invalid("neither region can run")),
    };
    set_results(cx, facts)
}

fn repeat(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let trips = cx.attr::<Option<Dim>>("trips")?.unwrap_or(Dim::unknown());
    cx.require_at_least(&trips, 0)?;
    let first: Vec<Fact> = (0..cx.operand_count()).map(|operand| cx.fact(operand).clone()).collect();
    let carried: Vec<_> = (0..first.len()).map(|at| (at, at)).collect();
    let last = cx.infer_loop(0, &first, &carried, &trips)?.carried;
    set_results(cx, last)
}
