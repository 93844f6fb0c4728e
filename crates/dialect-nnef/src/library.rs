//! The operations that one document can call: its own fragments, and the built-in ones.

use std::borrow::Cow;

use ir_core::{Diagnostic, Dialect, Span};
use rustc_hash::FxHashMap;

use crate::ast::{Assignment, Call, Expr, Fragment, Name, Parameter};
use crate::catalog::{Catalog, Operation};
use crate::family::Special;
use crate::fault::{Fault, Outcome, Suggestions};
use crate::flavour::Flavour;
use crate::signature::{Arguments, Signature};

#[derive(Clone, Copy)]
pub(crate) enum Callee<'a, 's> {
    Builtin(&'static Operation),
    /// A fragment without a body.
    Custom(&'a Signature<'s>),
    Defined(&'a Signature<'s>, &'a [Assignment<'s>]),
}

impl<'a, 's> Callee<'a, 's> {
    #[inline]
    pub(crate) fn special(self) -> Option<Special> {
        if let Self::Builtin(operation) = self { operation.special } else { None }
    }

    #[inline]
    pub(crate) fn signature(self) -> &'a Signature<'s> {
        match self {
            Self::Builtin(operation) => &operation.signature,
            Self::Custom(signature) | Self::Defined(signature, _) => signature,
        }
    }
}

/// A call, matched to what it calls. The checker and the expander both work from it.
pub(crate) struct Invocation<'a, 'c, 's> {
    pub(crate) call: &'c Call<'s>,
    pub(crate) callee: Callee<'a, 's>,
    slots: Arguments<'c, 's>,
}

impl<'a, 'c, 's> Invocation<'a, 'c, 's> {
    /// `on_unknown` decides whether an argument that names no parameter is a fault or is skipped.
    #[inline]
    pub(crate) fn new(
        call: &'c Call<'s>,
        callee: Callee<'a, 's>,
        on_unknown: impl FnMut(&Name<'_>) -> Outcome<()>,
    ) -> Outcome<Self> {
        Ok(Self { call, callee, slots: callee.signature().arguments(call, on_unknown)? })
    }

    #[inline]
    pub(crate) fn signature(&self) -> &'a Signature<'s> {
        self.callee.signature()
    }

    /// Where the operation's name stands.
    #[inline]
    pub(crate) fn span(&self) -> Span {
        self.call.name.span
    }

    /// Each parameter with its argument, unless it is left to its default.
    #[inline]
    pub(crate) fn arguments(&self) -> impl Iterator<Item = (&'a Parameter<'s>, Option<&'c Expr<'s>>)> {
        self.signature().parameters().iter().zip(self.slots.iter().copied())
    }

    /// The arguments that the call gives, in the order of their parameters.
    #[inline]
    pub(crate) fn given(&self) -> impl Iterator<Item = (&'a Parameter<'s>, &'c Expr<'s>)> {
        self.arguments().filter_map(|(parameter, argument)| Some((parameter, argument?)))
    }
}

/// A fragment's signature, and its body if it has one.
type Declared<'d, 's> = (Signature<'s>, Option<&'d [Assignment<'s>]>);

pub(crate) struct Library<'d, 's> {
    pub(crate) flavour: Flavour,
    /// `None` for a fragment whose fault has been reported.
    fragments: FxHashMap<Cow<'s, str>, Option<Declared<'d, 's>>>,
    suggestions: Suggestions,
}

impl<'d, 's> Library<'d, 's> {
    pub(crate) fn new(fragments: &'d [Fragment<'s>], flavour: Flavour, errors: &mut Vec<Diagnostic>) -> Self {
        let mut library = Self { flavour, fragments: FxHashMap::default(), suggestions: Suggestions::default() };
        for Fragment { declaration, body } in fragments {
            let name = &declaration.name;
            let mut refuse = |why| errors.push(Diagnostic::error(format!("`{name}` {why}")).at(name.span));
            match (library.builtin(&name.node), flavour) {
                _ if library.fragments.contains_key(&name.node) => refuse("is declared twice"),
                (Some(_), Flavour::Standard) => refuse("is a standard operation, and cannot be declared again"),
                // tract lets a definition hide a built-in operation, and ignores a bare declaration.
                (Some(_), _) if body.is_none() => {}
                _ => {
                    library
                        .fragments
                        .insert(name.node.clone(), Some((Signature::new(declaration.clone()), body.as_deref())));
                }
            }
        }
        library
    }

    /// Makes calls of a fragment fail without a further report.
    pub(crate) fn mark_faulty(&mut self, name: &Name<'s>) {
        self.fragments.insert(name.node.clone(), None);
    }

    fn catalogs(&self) -> impl Iterator<Item = &'static Catalog> {
        Catalog::all().take(if self.flavour.is_lenient() { usize::MAX } else { 1 })
    }

    fn builtin(&self, name: &str) -> Option<&'static Operation> {
        Catalog::of(None).find(name).or_else(|| self.catalogs().skip(1).find_map(|catalog| catalog.find(name)))
    }

    /// `None` if nothing has this name.
    pub(crate) fn get(&self, name: &str) -> Option<Outcome<Callee<'_, 's>>> {
        match self.fragments.get(name) {
            Some(Some((signature, Some(body)))) => Some(Ok(Callee::Defined(signature, body))),
            Some(Some((signature, None))) => Some(Ok(Callee::Custom(signature))),
            Some(None) => Some(Err(Fault::AlreadyReported)),
            None => self.builtin(name).map(|operation| Ok(Callee::Builtin(operation))),
        }
    }

    pub(crate) fn find(&self, name: &Name<'_>) -> Outcome<Callee<'_, 's>> {
        self.get(&name.node).unwrap_or_else(|| Err(self.missing(name)))
    }

    /// The fault of an argument that names no parameter of `callee`.
    #[cold]
    pub(crate) fn unknown_parameter(&self, callee: Callee<'_, '_>, name: &Name<'_>) -> Fault {
        let known = callee.signature().parameters().iter().map(|parameter| parameter.name.node.as_ref());
        Fault::unknown(name.span, "parameter", &name.node, self.suggestions.among(known))
    }

    #[cold]
    fn missing(&self, name: &Name<'_>) -> Fault {
        if let Some(catalog) = Catalog::all().find(|catalog| catalog.find(&name.node).is_some()) {
            let registry = catalog.table.name();
            return Fault::at(
                name.span,
                format!("`{name}` is tract's: it needs `extension tract_registry {registry};`"),
            );
        }
        let builtins = self.catalogs().flat_map(|catalog| catalog.operations()).map(|each| each.nnef_name());
        let known = builtins.map(|name| -> &str { name }).chain(self.fragments.keys().map(AsRef::as_ref));
        Fault::unknown(name.span, "operation", &name.node, self.suggestions.among(known))
    }
}
