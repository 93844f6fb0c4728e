//! `match`: one region for each arm, whose parameters are the variables of its pattern.

use ir_core::{Attribute, Span, Type, ValueId};

use super::{Lowered, Lowering, coverage, stop};
use crate::language::{Pattern, op};
use crate::syntax::ast::{self, Arm, Expr};
use crate::types::{FunctionType, counted};

impl Lowering<'_> {
    pub(super) fn match_arms(&mut self, expr: &Expr, arms: &[Arm], partial: bool) -> Lowered<ValueId> {
        if arms.is_empty() {
            self.error(expr.span, "a `match` needs an arm");
            return self.invalid(expr.span);
        }
        let (mut patterns, mut regions, mut are_valid) = (Vec::new(), Vec::new(), true);
        for arm in arms {
            regions.push(self.new_region(|lowering| {
                let reported = lowering.diagnostics.len();
                patterns.push(lowering.pattern(&arm.pattern)?);
                are_valid &= lowering.diagnostics.len() == reported;
                lowering.block(&arm.body)
            })?);
        }
        if are_valid && !partial {
            self.check_coverage(arms, expr.span)?;
        }
        let node = self.node(op::MATCH, &expr.operands, expr.span)?.attr("patterns", patterns).attr("partial", partial);
        Ok(regions.into_iter().fold(node, |node, region| node.region(region)).value()?)
    }

    fn pattern(&mut self, pattern: &ast::Pattern) -> Lowered<Attribute> {
        let mut each =
            |fields: &[ast::Pattern]| fields.iter().map(|field| self.pattern(field)).collect::<Lowered<Vec<_>>>();
        Ok(match pattern {
            ast::Pattern::Wildcard => Pattern::Wildcard.into(),
            ast::Pattern::Tuple(fields) => Pattern::Tuple(&each(fields)?).into(),
            ast::Pattern::Constructor(name, fields) => {
                let fields = each(fields)?;
                self.constructor_pattern(*name, &fields)
            }
            &ast::Pattern::Variable(variable) => {
                let declared = self.declared_type(variable);
                self.variable(variable, Type::Unknown)?;
                Pattern::Variable(&declared).into()
            }
        })
    }

    /// A faulty pattern keeps its fields, which hold its variables, and has no type.
    fn constructor_pattern(&mut self, span: Span, fields: &[Attribute]) -> Attribute {
        let name = self.text(span);
        let mut ty = self.constructors.get(name).map(|(_, ty)| ty.clone()).unwrap_or_default();
        match FunctionType::of(&ty).map(|constructor| constructor.parameters().len()) {
            None => {
                let constructors = |lowering: &Self| lowering.constructors.keys().copied().collect();
                self.unknown_name(span, format!("there is no constructor `{name}`"), constructors);
            }
            Some(count) if count != fields.len() => {
                self.error(span, format!("`{name}` has {}, found {}", counted(count, "field"), fields.len()));
                ty = Type::Unknown;
            }
            Some(_) => {}
        }
        Pattern::Constructor { name, ty: &ty, fields }.into()
    }

    fn check_coverage(&mut self, arms: &[Arm], span: Span) -> Lowered<()> {
        let siblings = |name: &str| self.constructors.get(name).map_or(&[][..], |(data, _)| &data.constructors);
        let patterns = arms.iter().map(|arm| &arm.pattern);
        let unhandled = coverage::unhandled(patterns, self.text, siblings, |steps| self.budget.spend(steps));
        if let Some(name) = unhandled.map_err(|exceeded| stop(exceeded, span))? {
            self.error(span, format!("no arm handles `{name}`; add one, or write `match?`"));
        }
        Ok(())
    }
}
