//! The names that values are written under: their own where that is safe, else new ones.

use std::collections::{HashMap, HashSet};

use ir_core::{Graph, Value, ValueId};
use rustc_hash::FxHashMap;

use super::{PrintError, Printed};
use crate::syntax::name_length;

pub(super) struct Names {
    bound: FxHashMap<ValueId, String>,
    /// The locals of the function at hand, each with the last suffix that was tried after it. None hides another,
    /// since a nested block may have been flattened.
    locals: HashMap<String, usize>,
    /// A number holds for the whole file.
    numbers: HashSet<u32>,
    next_number: u64,
}

/// What follows the `%` in `@main/%x`, or else the whole name.
pub(super) fn own_name<'g>(value: Value<'g>) -> Option<&'g str> {
    let name = value.name()?;
    if name.starts_with('@') { name.split_once("/%").map(|(_, own)| own) } else { Some(name) }
}

/// Whether the value is bound by `let`, not by a number.
pub(super) fn is_local(value: Value) -> bool {
    own_name(value).is_some_and(|name| !name.bytes().all(|byte| byte.is_ascii_digit()))
}

pub(super) fn global(name: &str) -> Printed<String> {
    let name = name.strip_prefix('@').unwrap_or(name);
    let is_valid = name.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_');
    if is_valid && name_length(name) == name.len() {
        Ok(format!("@{name}"))
    } else {
        Err(PrintError::new(format!("the function name `{name}`")))
    }
}

impl Names {
    pub(super) fn new(graph: &Graph) -> Self {
        let last = graph.values().filter_map(|value| own_name(value)?.parse::<u32>().ok()).max();
        let next_number = last.map_or(0, |last| u64::from(last) + 1);
        Self { bound: FxHashMap::default(), locals: HashMap::new(), numbers: HashSet::new(), next_number }
    }

    pub(super) fn start_function(&mut self) {
        self.locals = HashMap::new();
    }

    pub(super) fn of(&self, value: Value) -> Option<&str> {
        self.bound.get(&value.id()).map(String::as_str)
    }

    pub(super) fn is_taken(&self, local: &str) -> bool {
        self.locals.contains_key(local)
    }

    pub(super) fn bind(&mut self, value: Value, name: String) -> String {
        self.bound.insert(value.id(), name.clone());
        name
    }

    pub(super) fn bind_local(&mut self, value: Value) -> String {
        let own = own_name(value).unwrap_or_default();
        let prefix =
            if own.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') { "%" } else { "%v" };
        let stem = match name_length(own) == own.len() {
            true => format!("{prefix}{own}"),
            false => format!("{prefix}{}", own.replace(|c: char| !c.is_ascii_alphanumeric(), "_")),
        };
        let mut name = stem.clone();
        while self.locals.contains_key(&name) {
            let suffix = self.locals.entry(stem.clone()).or_default();
            *suffix += 1;
            name = format!("{stem}_{suffix}");
        }
        self.locals.insert(name.clone(), 0);
        self.bind(value, name)
    }

    pub(super) fn bind_number(&mut self, value: Value) -> String {
        let own = own_name(value).and_then(|name| name.parse().ok()).filter(|&number| self.numbers.insert(number));
        let number = own.map(u64::from).unwrap_or_else(|| {
            self.next_number += 1;
            self.next_number - 1
        });
        self.bind(value, format!("%{number}"))
    }
}
