//! The built-in operations, by dialect and name.
//!
//! The type checker, the expander, the graph's declarations and the writer all work from the one declaration that
//! each [`Family`] holds.

use std::sync::OnceLock;

use ir_core::{Dialect, Limits};
use rustc_hash::FxHashMap;
use shape_infer::RuleTable;

use crate::ast::{Spanned, parse_declaration};
use crate::declare::builtin_op_decl;
use crate::dialect::{Nnef, Tract};
use crate::family::{Family, Special};
use crate::signature::Signature;
use crate::{standard, tract};

pub(crate) struct Operation {
    /// The name in a graph, which lacks the dialect's prefix.
    pub(crate) name: &'static str,
    pub(crate) signature: Signature<'static>,
    pub(crate) special: Option<Special>,
    pub(crate) admits_symbols: bool,
    /// `None` for a standard operation.
    pub(crate) registry: Option<Tract>,
}

impl Operation {
    /// The name in a document.
    pub(crate) fn nnef_name(&self) -> &str {
        &self.signature.declaration.name.node
    }

    pub(crate) fn dialect(&self) -> &'static RuleTable {
        &Catalog::of(self.registry).table
    }
}

/// The operations of one dialect.
pub(crate) struct Catalog {
    pub(crate) table: RuleTable,
    /// By their names in a document.
    operations: FxHashMap<&'static str, Operation>,
}

impl Catalog {
    /// The catalog of one of tract's registries, or else the standard's. It is built on first use.
    #[inline]
    pub(crate) fn of(registry: Option<Tract>) -> &'static Self {
        macro_rules! once {
            ($families:expr) => {{
                static CATALOG: OnceLock<Catalog> = OnceLock::new();
                CATALOG.get_or_init(|| Self::new(registry, $families))
            }};
        }
        match registry {
            None => once!(standard::OPERATIONS),
            Some(Tract::Core) => once!(tract::CORE),
            Some(Tract::Transformers) => once!(tract::transformers::OPERATIONS),
            Some(Tract::Onnx) => once!(tract::onnx::OPERATIONS),
            Some(Tract::Pulse) => once!(tract::streaming::PULSE),
            Some(Tract::Extra) => once!(tract::streaming::EXTRA),
        }
    }

    fn new(registry: Option<Tract>, families: &[Family]) -> Self {
        let dialect = registry.map_or(Nnef.dialect_name(), Tract::dialect_name);
        let (mut table, mut operations) = (RuleTable::new(dialect), FxHashMap::default());
        for family in families {
            let Family { special, admits_symbols, .. } = *family;
            let parsed = parse_declaration(family.declaration, &Limits::default()).into_result();
            let mut declaration = parsed.ok().flatten().expect("the built-in declarations are well formed");
            for nnef_name in family.names.split_ascii_whitespace() {
                let name = nnef_name.strip_prefix(dialect).and_then(|rest| rest.strip_prefix('_')).unwrap_or(nnef_name);
                declaration.name = Spanned::unplaced(nnef_name.into());
                if let Some(rule) = family.rule {
                    table = table.op((family.refine)(builtin_op_decl(name, &declaration)), rule);
                }
                let signature = Signature::new(declaration.clone());
                operations.insert(nnef_name, Operation { name, signature, special, admits_symbols, registry });
            }
        }
        Self { table, operations }
    }

    /// The standard's catalog, then tract's. Each is built when the iterator reaches it.
    pub(crate) fn all() -> impl Iterator<Item = &'static Catalog> {
        std::iter::once(None).chain(Tract::ALL.iter().copied().map(Some)).map(Self::of)
    }

    pub(crate) fn of_dialect(name: &str) -> Option<&'static Catalog> {
        Self::all().find(|catalog| catalog.table.name() == name)
    }

    pub(crate) fn find(&self, nnef_name: &str) -> Option<&Operation> {
        self.operations.get(nnef_name)
    }

    /// The operation that has this name in a graph.
    pub(crate) fn find_in_graph(&self, name: &str) -> Option<&Operation> {
        self.find(name).or_else(|| self.find(&format!("{}_{name}", self.table.name())))
    }

    pub(crate) fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.operations.values()
    }
}
