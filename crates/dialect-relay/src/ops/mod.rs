//! Relay's operators: each one's declaration, beside its type relation.
//!
//! Attributes and their defaults are those of TVM 0.19's C++, which its printer leaves out. A relation gives the
//! type that TVM gives, but keeps the sizes that TVM loses to `?`. Every call has one result, which may be a tuple.

mod annotation;
mod contraction;
mod convolution;
mod creation;
mod declare;
mod detection;
mod dynamic;
mod elements;
mod elementwise;
mod indexing;
mod joining;
mod layout;
mod normalization;
mod padding;
mod pooling;
mod quantized;
mod reduction;
mod relation;
mod reshaping;
mod slicing;
mod vision;
mod window;

use shape_infer::RuleTable;

/// Adds every operator that has a type relation.
pub(crate) fn add_operators(table: RuleTable) -> RuleTable {
    let families = [
        annotation::add,
        contraction::add,
        convolution::add,
        creation::add,
        detection::add,
        dynamic::add,
        elementwise::add,
        indexing::add,
        joining::add,
        normalization::add,
        padding::add,
        pooling::add,
        quantized::add,
        reduction::add,
        reshaping::add,
        slicing::add,
        vision::add,
    ];
    families.into_iter().fold(table, |table, add| add(table))
}
