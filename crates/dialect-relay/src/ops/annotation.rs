//! Operators that mark a value for one of TVM's passes, and give it back unchanged.

use ir_core::AttrKind;
use shape_infer::RuleTable;

use super::declare::operator;
use super::elementwise::identity;
use crate::language::op::UNREAD_ATTRIBUTES;

/// Their attributes name devices and compilers, have no bearing on types, and are kept as text.
const ANNOTATIONS: [&str; 9] = [
    "annotation.bitpack_end",
    "annotation.bitpack_start",
    "annotation.cast_hint",
    "annotation.checkpoint",
    "annotation.compiler_begin",
    "annotation.compiler_end",
    "debug",
    "device_copy",
    "on_device",
];

pub(super) fn add(table: RuleTable) -> RuleTable {
    let annotations =
        ANNOTATIONS.into_iter().map(|name| operator(name, 1).attr_or(UNREAD_ATTRIBUTES, AttrKind::String, ""));
    annotations.fold(table, |table, decl| table.op(decl, identity))
}
