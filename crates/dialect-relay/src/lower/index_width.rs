//! The element type of `argmax` and `argmin`, which in TVM is that of the data's first size.
//!
//! A size here has no width. So the operators give `int32`, and where the text says or allows that TVM gives
//! something else, a `cast` follows them. That also holds when the module is printed, with plain sizes.

use ir_core::{DType, ValueId};

use super::{Lowered, Lowering};
use crate::syntax::ast::{DimExpr, Expr, ExprKind, TypeKind};

impl Lowering<'_> {
    /// The value of a call of an operator, given that of its node.
    pub(super) fn with_index_width(&mut self, operator: &str, call: &Expr, value: ValueId) -> Lowered<ValueId> {
        if !self.has_wide_sizes || !matches!(operator, "argmax" | "argmin") {
            return Ok(value);
        }
        let dtype = match call.operands.first().and_then(|&data| is_first_size_wide(&self.ast[data])) {
            Some(false) => return Ok(value),
            Some(true) => Some(DType::I64),
            None => None,
        };
        Ok(self.node("cast", &[], call.span)?.operands([value]).attr("dtype", dtype).value()?)
    }
}

/// Only a parameter's type tells: a computed size has the width of whichever operand or attribute it came from.
fn is_first_size_wide(data: &Expr) -> Option<bool> {
    let ExprKind::Variable(Some(declared)) = &data.kind else { return None };
    let TypeKind::Tensor { dims, .. } = &declared.kind else { return None };
    match *dims.first()? {
        DimExpr::Size { is_wide, .. } => Some(is_wide),
        DimExpr::Any => Some(false),
        DimExpr::Meta(_) => None,
    }
}
