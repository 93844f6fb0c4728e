//! The operators' declarations and type relations.

use shape_infer::RuleTable;

/// Adds every operator to the dialect's table.
pub(crate) fn add_operators(table: RuleTable) -> RuleTable {
    table
}
