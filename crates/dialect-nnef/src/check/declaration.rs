//! Checks a fragment's declaration, apart from its body.

use rustc_hash::FxHashSet;

use super::Checker;
use crate::ast::{Declaration, INFINITY, Parameter, Primitive, TypeSpec};
use crate::fault::{Fault, Outcome};

fn has_primitive(ty: &TypeSpec) -> bool {
    ty.has_leaf(|leaf| matches!(leaf, TypeSpec::Primitive(_)))
}

fn is_generic(parameter: &Parameter<'_>) -> bool {
    parameter.ty.has_leaf(|leaf| {
        matches!(leaf, TypeSpec::Primitive(Primitive::Generic) | TypeSpec::Tensor(Some(Primitive::Generic)))
    })
}

/// A fault if `culprit` is some parameter.
fn refuse(culprit: Option<&Parameter<'_>>, why: &str) -> Outcome<()> {
    culprit.map_or(Ok(()), |parameter| Err(Fault::at(parameter.name.span, format!("`{}` {why}", parameter.name))))
}

impl<'s> Checker<'_, 's> {
    pub(super) fn declaration(&mut self, declaration: &Declaration<'s>) -> Outcome<()> {
        let Declaration { name, generic, parameters, results } = declaration;
        let all = || parameters.iter().chain(results);
        let mut seen = FxHashSet::default();
        refuse(all().find(|parameter| !seen.insert(&parameter.name.node)), "is declared twice")?;
        refuse(all().find(|each| each.ty.has_tensor() && has_primitive(&each.ty)), "mixes tensors and attributes")?;
        let mut attributes = parameters.iter().skip_while(|parameter| parameter.ty.has_tensor());
        refuse(attributes.find(|each| each.ty.has_tensor()), "is a tensor, so it must precede the attributes")?;
        refuse(results.iter().find(|result| has_primitive(&result.ty)), "is a result, so it must be a tensor")?;
        let is_unbound = |result: &&Parameter<'_>| result.ty.has_leaf(|leaf| *leaf == TypeSpec::Tensor(None));
        refuse(results.iter().find(is_unbound), "is a result, so it needs an item type")?;
        if generic.is_none() {
            refuse(all().find(|each| is_generic(each)), "uses `?`, but the fragment is not declared with `<?>`")?;
        } else if !all().any(is_generic) {
            return Err(Fault::at(name.span, format!("`{name}` is generic, but no parameter or result uses `?`")));
        }
        for parameter in parameters {
            let Some(default) = &parameter.default else { continue };
            if !default.node.is_plain(|name| name == INFINITY) {
                return Err(Fault::at(default.span, "a default must be made of literals"));
            }
            self.argument(default, &parameter.ty, &parameter.name, &mut None)?;
        }
        Ok(())
    }
}
