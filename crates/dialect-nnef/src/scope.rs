//! The identifiers of one body. The type checker binds them to types, and the expander to values.

use std::borrow::Cow;

use indexmap::IndexMap;
use ir_core::Span;
use rustc_hash::FxBuildHasher;

use crate::ast::Name;
use crate::fault::{Fault, Suggestions};

/// What each loop variable's name meant outside the loop.
type Hidden<'n, 's, T> = Vec<(&'n Name<'s>, Option<T>)>;

/// Estimates how many statements a text has, to size tables by: growing a large one misses the cache for each entry.
pub(crate) fn likely_statements(text: &str) -> usize {
    const SHORTEST_LIKELY: usize = "y = relu(x);\n    ".len();
    // Counting in bytes lets the compiler compare many at once.
    let in_chunk = |chunk: &[u8]| chunk.iter().map(|&byte| u8::from(byte == b';')).sum::<u8>();
    let semicolons: usize = text.as_bytes().chunks(128).map(in_chunk).map(usize::from).sum();
    semicolons.min(text.len() / SHORTEST_LIKELY)
}

pub(crate) struct Scope<'s, T> {
    /// An `IndexMap` keeps entries in file order, and only its small index is read at random. That suits the cache.
    names: IndexMap<Cow<'s, str>, T, FxBuildHasher>,
    suggestions: Suggestions,
}

impl<T> Default for Scope<'_, T> {
    fn default() -> Self {
        Self { names: IndexMap::default(), suggestions: Suggestions::default() }
    }
}

impl<'s, T> Scope<'s, T> {
    pub(crate) fn with_capacity(names: usize) -> Self {
        Self { names: IndexMap::with_capacity_and_hasher(names, FxBuildHasher), ..Self::default() }
    }

    #[inline]
    pub(crate) fn get(&self, name: &str) -> Option<&T> {
        self.names.get(name)
    }

    /// Gives what the name meant before.
    #[inline]
    pub(crate) fn bind(&mut self, name: Cow<'s, str>, meaning: T) -> Option<T> {
        self.names.insert(name, meaning)
    }

    pub(crate) fn bind_if_new(&mut self, name: Cow<'s, str>, meaning: T) {
        self.names.entry(name).or_insert(meaning);
    }

    /// Undoes a [`Scope::bind`], given what that returned.
    pub(crate) fn restore(&mut self, name: Cow<'s, str>, previous: Option<T>) {
        match previous {
            Some(meaning) => self.names.insert(name, meaning),
            None => self.names.swap_remove(&name),
        };
    }

    /// Brings loop variables into scope, and gives what they hide.
    pub(crate) fn shadow<'n>(&mut self, variables: impl IntoIterator<Item = (&'n Name<'s>, T)>) -> Hidden<'n, 's, T> {
        variables.into_iter().map(|(name, meaning)| (name, self.bind(name.node.clone(), meaning))).collect()
    }

    pub(crate) fn unshadow(&mut self, hidden: Hidden<'_, 's, T>) {
        hidden.into_iter().rev().for_each(|(name, previous)| self.restore(name.node.clone(), previous));
    }

    /// The fault of using a name that is not in scope.
    pub(crate) fn missing(&self, name: &str, span: Span) -> Fault {
        Fault::unknown(span, "value", name, self.suggestions.among(self.names.keys().map(AsRef::as_ref)))
    }
}
