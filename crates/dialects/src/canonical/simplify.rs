//! The rules that simplify a canonical graph without changing a value.

use ir_rewrite::{Match, Pattern, Rule, RuleError, RuleSet, one_of, var};

use super::{AxisMap, Canonical, Domain};

/// The rules of the `simplify` pass, with the merging of common subexpressions.
///
/// | Rule | Rewrite |
/// | --- | --- |
/// | `remove-forward` | `forward(x)` is `x` |
/// | `remove-reshape` | a reshape to the shape that it is given is its operand |
/// | `merge-reshapes` | a reshape of a reshape reads the inner one's operand |
/// | `remove-transpose` | a transpose that moves no axis is its operand |
/// | `merge-transposes` | a transpose of a transpose is one transpose |
/// | `cancel-conversions` | a decode of an encode with the same axes, or the reverse, is `x` |
/// | `conversions-to-transpose` | a decode of an encode with other axes is a transpose |
/// | `sink-decode` | `relu`, `relu6`, `tanh` or `eltwise_sqrt` of a feature decode moves inside it |
/// | `sink-decode-past-bias` | so does a bias that is added along the channels |
pub fn simplify() -> RuleSet {
    rules().expect("the rules fit the dialect").into_iter().collect::<RuleSet>().with_duplicates_merged()
}

fn op<const N: usize>(name: &str, operands: [Pattern; N]) -> Pattern {
    ir_rewrite::op(&Canonical, name, operands)
}

fn rules() -> Result<Vec<Rule>, RuleError> {
    let x = || var("x");
    let reshape = |operand| op("fixed_reshape", [operand]);
    let transpose = |operand, perm| op("tensor_transpose", [operand]).attr_var("perm", perm);
    let decode = |operand| op("feature_decode", [operand]).attr_var("axes", "axes");
    let biased = op("tensor_bias_add", [decode(x()), var("bias")]).attr_var("axis", "axis");
    let mut rules = vec![
        Rule::matching("remove-forward", op("forward", [x()])).to(x())?,
        Rule::matching("remove-reshape", reshape(x()).named("y")).when(|m| m.same_shape("x", "y")).to(x())?,
        Rule::matching("merge-reshapes", reshape(reshape(x())).node("outer")).to(reshape(x()).attrs_of("outer"))?,
        Rule::matching("remove-transpose", transpose(x(), "perm")).when(moves_no_axis).to(x())?,
        Rule::matching("merge-transposes", transpose(transpose(x(), "inner"), "outer")).to_fn(merged_transposes)?,
        Rule::matching("sink-decode-past-bias", biased)
            .when(is_along_channels)
            .to(decode(op("feature_bias_add", [x(), var("bias")])))?,
    ];
    for name in ["relu", "relu6", "tanh", "eltwise_sqrt"] {
        rules.push(Rule::matching("sink-decode", op(name, [decode(x())])).to(decode(op(name, [x()])))?);
    }
    for &domain in Domain::ALL {
        let nested = |outer, inner| op(outer, [op(inner, [x()]).node("inner")]);
        let (there_and_back, back_and_there) =
            (nested(domain.decoder(), domain.encoder()), nested(domain.encoder(), domain.decoder()));
        let either = one_of([there_and_back.clone(), back_and_there]);
        rules.push(Rule::matching("cancel-conversions", either).when(have_same_axes).to(x())?);
        rules.push(Rule::matching("conversions-to-transpose", there_and_back).to_fn(conversions_as_transpose)?);
    }
    Ok(rules)
}

fn moves_no_axis(m: &Match<'_>) -> bool {
    m.attr::<Vec<usize>>("perm").is_some_and(|perm| perm.is_sorted())
}

fn merged_transposes(m: &Match<'_>) -> Option<Pattern> {
    let (inner, outer): (Vec<usize>, Vec<usize>) = (m.attr("inner")?, m.attr("outer")?);
    let perm: Vec<usize> = outer.into_iter().map(|axis| inner.get(axis).copied()).collect::<Option<_>>()?;
    Some(op("tensor_transpose", [var("x")]).attr("perm", perm))
}

fn is_along_channels(m: &Match<'_>) -> bool {
    m.attr::<[usize; 4]>("axes").is_some_and(|[_, channels, _, _]| m.attr("axis") == Some(channels))
}

fn have_same_axes(m: &Match<'_>) -> bool {
    m.node("inner").and_then(AxisMap::of) == AxisMap::of(m.root())
}

fn conversions_as_transpose(m: &Match<'_>) -> Option<Pattern> {
    let perm = AxisMap::of(m.node("inner")?)?.permutation_to(&AxisMap::of(m.root())?)?;
    Some(op("tensor_transpose", [var("x")]).attr("perm", perm))
}
