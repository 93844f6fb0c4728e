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

use ir_core::{Dialect, Dim, Tensor};
use shape_infer::{CostContext, FoldContext, MultiDialectRule, NodeContext, ShapeError, ShapeRule};

use crate::Domain;
use crate::domain::Operator;

/// Infers one node of one operator, in any opset.
pub(crate) type Rule = fn(&mut NodeContext<'_>) -> Result<(), ShapeError>;

/// A domain's rules, by family and operator. Two domains may each have an operator of the same name.
fn families(domain: Domain) -> &'static [&'static [(&'static str, Rule)]] {
    match domain {
        Domain::Default => &[tensor::RULES, nn::RULES, control::RULES, onnxruntime::RULES],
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
        let Some(Operator { signature, rule: Some(rule) }) = domain.operator(op) else {
            return Err(ShapeError::NoRule);
        };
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
        self.recognizes(dialect) && self.has_operator(op) && rule_for(*self, op).is_some()
    }
}

pub(crate) fn rule_for(domain: Domain, name: &str) -> Option<Rule> {
    families(domain).iter().find_map(|family| family.iter().find(|(own, _)| *own == name)).map(|&(_, rule)| rule)
}

/// The opset of the node's domain.
#[inline]
fn opset(cx: &NodeContext<'_>) -> u32 {
    cx.node().op().version().unwrap_or(u32::MAX)
}
