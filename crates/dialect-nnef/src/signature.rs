//! Matches the arguments of a call to the parameters of a declaration.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::ast::{Call, Declaration, Expr, Name, Parameter, Primitive, TypeSpec};
use crate::fault::{Fault, Outcome};

/// Up to this many parameters, searching beats hashing.
const FEW_PARAMETERS: usize = 10;

/// A declaration's size is counted in the parts of its types. Calling one of up to this size costs no steps.
const USUAL_PARTS: usize = 64;
/// Long names add to the size too, since each call hashes or copies them.
const BYTES_PER_PART: usize = 32;

/// For each parameter, the argument that a call gives it. `None` leaves it to its default.
pub(crate) type Arguments<'c, 's> = SmallVec<[Option<&'c Expr<'s>>; FEW_PARAMETERS]>;

/// A declaration, ready to be called.
#[derive(Clone, Debug)]
pub(crate) struct Signature<'s> {
    pub(crate) declaration: Declaration<'s>,
    /// The attribute that says what `?` is, for an operation whose operands do not.
    pub(crate) generic_attribute: Option<&'static str>,
    /// The steps of the expansion limit that each call costs. Only a far larger declaration than usual costs any.
    pub(crate) cost: usize,
    /// The position of each parameter, or empty if they are few enough to search.
    positions: FxHashMap<Cow<'s, str>, usize>,
}

impl<'s> Signature<'s> {
    pub(crate) fn new(declaration: Declaration<'s>) -> Self {
        let mut positions = FxHashMap::default();
        if declaration.parameters.len() > FEW_PARAMETERS {
            positions.extend(declaration.parameters.iter().map(|parameter| parameter.name.node.clone()).zip(0..));
        }
        let parts = declaration.parameters.iter().chain(&declaration.results);
        let size = parts.map(|each| each.ty.parts() + each.name.node.len() / BYTES_PER_PART).sum::<usize>();
        let cost = (size + declaration.name.node.len() / BYTES_PER_PART).saturating_sub(USUAL_PARTS);
        Self { cost, generic_attribute: declaration.generic_attribute(), declaration, positions }
    }

    pub(crate) fn parameters(&self) -> &[Parameter<'s>] {
        &self.declaration.parameters
    }

    /// What `?` stands for in `call`, unless that is left to be deduced from the arguments.
    pub(crate) fn stated_generic(&self, call: &Call<'_>) -> Option<Primitive> {
        call.generic.or(self.declaration.generic?.default)
    }

    /// Arguments mostly come in their declared order, so the search starts at `likely`.
    #[inline]
    fn position(&self, name: &str, likely: usize) -> Option<usize> {
        if !self.positions.is_empty() {
            return self.positions.get(name).copied();
        }
        let (before, rest) = self.parameters().split_at_checked(likely).unwrap_or((self.parameters(), &[]));
        let is_it = |parameter: &Parameter<'_>| parameter.name.node == name;
        rest.iter().position(is_it).map(|at| before.len() + at).or_else(|| before.iter().position(is_it))
    }

    /// `on_unknown` decides whether an argument that names no parameter is a fault or is skipped.
    #[inline]
    pub(crate) fn arguments<'c, 't>(
        &self,
        call: &'c Call<'t>,
        mut on_unknown: impl FnMut(&Name<'_>) -> Outcome<()>,
    ) -> Outcome<Arguments<'c, 't>> {
        let (operation, count) = (&call.name, self.parameters().len());
        let mut slots: Arguments<'c, 't> = if count <= FEW_PARAMETERS {
            SmallVec::from_buf_and_len([None; FEW_PARAMETERS], count)
        } else {
            smallvec![None; count]
        };
        let mut seen_a_name = false;
        for (index, argument) in call.arguments.iter().enumerate() {
            let span = argument.name.as_ref().map_or(argument.value.span, |name| name.span);
            seen_a_name |= argument.name.is_some();
            let position = match &argument.name {
                Some(name) => match self.position(&name.node, index) {
                    Some(position) => position,
                    None => {
                        on_unknown(name)?;
                        continue;
                    }
                },
                None if seen_a_name => return Err(Fault::at(span, "an argument without a name follows a named one")),
                None => index,
            };
            let Some((slot, parameter)) = slots.get_mut(position).zip(self.parameters().get(position)) else {
                return Err(Fault::at(span, format!("too many arguments: `{operation}` takes {count}")));
            };
            if slot.replace(&argument.value).is_some() {
                return Err(Fault::at(span, format!("`{}` is given twice", parameter.name)));
            }
        }
        match self
            .parameters()
            .iter()
            .zip(&slots)
            .find(|(parameter, slot)| slot.is_none() && parameter.default.is_none())
        {
            Some((missing, _)) => {
                Err(Fault::at(operation.span, format!("`{operation}` needs the argument `{missing}`")))
            }
            None => Ok(slots),
        }
    }
}

impl TypeSpec {
    /// The size of this as a tree.
    fn parts(&self) -> usize {
        1 + match self {
            Self::Array(item) => item.parts(),
            Self::Tuple(items) => items.iter().map(Self::parts).sum(),
            _ => 0,
        }
    }
}

impl Declaration<'_> {
    /// The attribute that says what `?` is, for an operation whose operands do not.
    pub(crate) fn generic_attribute(&self) -> Option<&'static str> {
        let tells = |each: &Parameter<'_>| each.ty.has_leaf(|leaf| *leaf == TypeSpec::Tensor(Some(Primitive::Generic)));
        let is_needed = self.generic.is_some() && !self.parameters.iter().any(tells);
        is_needed.then(|| if self.parameters.iter().any(|each| each.name.node == "dtype") { "tensor" } else { "dtype" })
    }
}
