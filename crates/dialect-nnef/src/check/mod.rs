//! The standard's static rules: declarations, types, and the use of identifiers.
//!
//! Every fragment is checked once, called or not, and so is the branch that an `if` does not take.
//! Documents in tract's flavour follow few of these rules and are not checked here.

mod declaration;
mod expression;
mod types;

use ir_core::{Diagnostic, Limits};
use rustc_hash::FxHashMap;

use self::types::Ty;
use crate::ast::{Assignment, Fragment, Name, Pattern, Primitive, TypeSpec};
use crate::budget::Budget;
use crate::fault::{Fault, Outcome};
use crate::library::{Invocation, Library};
use crate::scope::Scope;

/// What `?` was deduced to be in calls of a document's own generic fragments, by the offset of the operation's name.
pub(crate) type Deductions = FxHashMap<usize, Primitive>;

/// Checks the library's fragments, and marks the faulty ones so that nothing expands them.
pub(crate) fn check_fragments<'s>(
    fragments: &[Fragment<'s>],
    library: &mut Library<'_, 's>,
    limits: &Limits,
    errors: &mut Vec<Diagnostic>,
) -> Deductions {
    let mut checker = Checker::new(library, Scope::default(), limits);
    let mut faulty = Vec::new();
    for fragment in fragments {
        checker.scope = Scope::default();
        let faults = match checker.declaration(&fragment.declaration) {
            Ok(()) => checker.fragment_body(fragment),
            Err(fault) => vec![fault],
        };
        if !faults.is_empty() {
            faulty.push(&fragment.declaration.name);
        }
        errors.extend(faults.into_iter().filter_map(Fault::into_diagnostic));
    }
    let deductions = checker.deductions;
    faulty.into_iter().for_each(|name| library.mark_faulty(name));
    deductions
}

/// Checks one body after another, a statement at a time.
pub(crate) struct Checker<'a, 's> {
    library: &'a Library<'a, 's>,
    limits: &'a Limits,
    scope: Scope<'s, Ty>,
    /// `None` in the graph's body.
    fragment: Option<FragmentFacts<'a>>,
    /// Pays for copying large types, and for calling large declarations.
    budget: Budget<'a>,
    /// Whether the statement in hand uses a name whose own statement was faulty.
    uses_faulty_name: bool,
    pub(crate) deductions: Deductions,
}

struct FragmentFacts<'a> {
    is_generic: bool,
    results: FxHashMap<&'a str, &'a TypeSpec>,
}

impl<'a, 's> Checker<'a, 's> {
    fn new(library: &'a Library<'a, 's>, scope: Scope<'s, Ty>, limits: &'a Limits) -> Self {
        Self {
            library,
            limits,
            scope,
            fragment: None,
            budget: Budget::new(limits),
            uses_faulty_name: false,
            deductions: Deductions::default(),
        }
    }

    /// A checker for a graph of about this many `statements`, which adds to the fragments' `deductions`.
    pub(crate) fn for_graph(
        library: &'a Library<'a, 's>,
        statements: usize,
        deductions: Deductions,
        limits: &'a Limits,
    ) -> Self {
        Self { deductions, ..Self::new(library, Scope::with_capacity(statements), limits) }
    }

    fn fragment_body(&mut self, fragment: &'a Fragment<'s>) -> Vec<Fault> {
        let Fragment { declaration, body: Some(body) } = fragment else { return Vec::new() };
        let results = declaration.results.iter().map(|result| (result.name.node.as_ref(), &result.ty)).collect();
        self.fragment = Some(FragmentFacts { is_generic: declaration.generic.is_some(), results });
        for parameter in &declaration.parameters {
            self.scope.bind(parameter.name.node.clone(), Ty::instance(&parameter.ty, Primitive::Generic));
        }
        let mut faults: Vec<_> = body.iter().filter_map(|each| self.statement_in_fragment(each).err()).collect();
        let names = declaration.results.iter().map(|result| &result.name);
        faults.extend(names.filter(|name| self.scope.get(&name.node).is_none()).map(Fault::unassigned));
        faults
    }

    /// Checks a statement and brings its names into scope, faulty or not.
    fn statement_in_fragment(&mut self, assignment: &Assignment<'s>) -> Outcome<()> {
        self.statement(assignment, None).inspect_err(|_| self.abandon(&assignment.target))
    }

    /// Checks a statement and brings its names into scope. `invocation` is its right side, if that has been matched.
    pub(crate) fn statement(
        &mut self,
        assignment: &Assignment<'s>,
        invocation: Option<&Invocation<'_, '_, 's>>,
    ) -> Outcome<()> {
        self.uses_faulty_name = false;
        let ty = match invocation {
            Some(invocation) => self.invocation(invocation)?,
            None => self.type_of(&assignment.value)?,
        };
        self.assign(&assignment.target, ty)
    }

    /// Brings the names of a faulty statement into scope, so that their uses are no further faults.
    pub(crate) fn abandon(&mut self, target: &Pattern<'s>) {
        target.for_each_name(&mut |name| self.scope.bind_if_new(name.node.clone(), Ty::Unknown));
    }

    fn assign(&mut self, target: &Pattern<'s>, ty: Ty) -> Outcome<()> {
        match (target, ty) {
            (Pattern::Name(name), ty) => self.define(name, ty),
            (Pattern::Array(parts) | Pattern::Tuple(parts), Ty::Unknown) => {
                parts.node.iter().try_for_each(|part| self.assign(part, Ty::Unknown))
            }
            (Pattern::Array(parts), Ty::Array(item)) => parts.node.iter().try_for_each(|part| {
                let item = self.bounded(item.as_ref().clone(), part.span())?;
                self.assign(part, item)
            }),
            (Pattern::Tuple(parts), Ty::Tuple(items)) if parts.node.len() == items.len() => {
                parts.node.iter().zip(items).try_for_each(|(part, item)| self.assign(part, item))
            }
            (_, ty) => Err(Fault::at(target.span(), format!("this cannot be assigned a value of type {ty}"))),
        }
    }

    fn define(&mut self, name: &Name<'s>, mut ty: Ty) -> Outcome<()> {
        match &self.fragment {
            None if !matches!(ty, Ty::Tensor(_) | Ty::Unknown) => {
                return Err(Fault::at(
                    name.span,
                    format!("a name in the graph must be one tensor, but `{name}` is {ty}"),
                ));
            }
            None => {}
            Some(fragment) => {
                if let Some(&declared) = fragment.results.get(name.node.as_ref()) {
                    if !ty.fits(declared, &mut Some(Primitive::Generic)) {
                        return Err(Fault::at(
                            name.span,
                            format!("`{name}` is declared as {declared}, but given {ty}"),
                        ));
                    }
                    ty = Ty::instance(declared, Primitive::Generic);
                }
            }
        }
        match self.scope.bind(name.node.clone(), ty) {
            None | Some(Ty::Unknown) => Ok(()),
            previous => {
                self.scope.restore(name.node.clone(), previous);
                Err(Fault::at(name.span, format!("`{name}` already has a value")))
            }
        }
    }
}
