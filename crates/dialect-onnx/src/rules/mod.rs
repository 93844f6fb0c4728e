//! The shape rules of the built-in domains.
//!
//! A node's element types are checked, and those of its results stated, from its signature alone. The
//! operator's own rule then gives shapes and contents, and any element type that an attribute decides.

mod attributes;
mod control;
mod cost;
mod element_types;
mod microsoft;
mod ml;
mod nn;
mod numbers;
mod onnxruntime;
mod operands;
mod tensor;

use std::sync::OnceLock;

use ir_core::{Dialect, Dim, Tensor};
use rustc_hash::FxHashMap;
use shape_infer::{CostContext, FoldContext, MultiDialectRule, NodeContext, ShapeError, ShapeRule};

use crate::Domain;

/// Infers one node of one operator, in any opset.
type Rule = fn(&mut NodeContext<'_>) -> Result<(), ShapeError>;

/// A domain's rules, by family and operator. Two domains may each have an operator of the same name.
fn families(domain: Domain) -> &'static [&'static [(&'static str, Rule)]] {
    match domain {
        Domain::Default => &[control::RULES, tensor::RULES, nn::RULES, onnxruntime::RULES],
        Domain::Ml => &[ml::RULES],
        Domain::Preview => &[nn::PREVIEW_RULES],
        Domain::Training => &[nn::TRAINING_RULES],
        Domain::Microsoft => &[microsoft::RULES],
    }
}

/// The rules of every [`Domain`]. Bind your own beside them, or over those of [`Domain::Microsoft`].
pub fn rules() -> MultiDialectRule {
    let mut rules = MultiDialectRule::new();
    for &domain in Domain::ALL {
        rules.bind(&domain, domain).expect("the domains have different names");
    }
    rules
}

impl ShapeRule for Domain {
    fn shared(&self) -> Option<std::sync::Arc<dyn ShapeRule>> {
        Some(std::sync::Arc::new(*self))
    }

    #[inline]
    fn recognizes(&self, dialect: &str) -> bool {
        dialect == self.name()
    }

    fn infer(&self, cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
        let (domain, op) = (*self, cx.node().op());
        let Some(index) = domain.signature_index(op) else { return Err(ShapeError::NoRule) };
        let Some(rule) = rules_of(domain)[index] else { return Err(ShapeError::NoRule) };
        let signature = &domain.signatures()[index];
        // A newer opset may allow types that we have not heard of.
        let known_opset = Some(op.version().unwrap_or(domain.newest_opset())).filter(|&at| at <= domain.newest_opset());

        let is_left_to_rule = element_types::infer(cx, signature, known_opset)?;
        let outcome = rule(cx);
        if is_left_to_rule {
            element_types::check_results(cx, signature, known_opset)?;
        }
        outcome
    }

    fn fold(&self, cx: &mut FoldContext<'_>) -> Option<Vec<Tensor>> {
        crate::fold::fold(*self, cx)
    }

    fn cost(&self, cx: &mut CostContext<'_, '_>) -> Option<Dim> {
        cost::cost(*self, cx)
    }

    fn is_fallback(&self) -> bool {
        *self == Domain::Microsoft
    }

    fn covers(&self, dialect: &str, op: &str) -> bool {
        let mut rules = self.signatures().iter().zip(rules_of(*self));
        self.recognizes(dialect) && rules.any(|(signature, rule)| signature.name == op && rule.is_some())
    }
}

/// The rule for each of a domain's signatures.
#[inline]
fn rules_of(domain: Domain) -> &'static [Option<Rule>] {
    static TABLES: [OnceLock<Vec<Option<Rule>>>; Domain::ALL.len()] = [const { OnceLock::new() }; _];
    TABLES[domain as usize].get_or_init(|| {
        let by_name: FxHashMap<_, _> = families(domain).iter().copied().flatten().copied().collect();
        domain.signatures().iter().map(|signature| by_name.get(signature.name).copied()).collect()
    })
}

/// The opset of the node's domain.
#[inline]
fn opset(cx: &NodeContext<'_>) -> u32 {
    cx.node().op().version().unwrap_or(u32::MAX)
}
