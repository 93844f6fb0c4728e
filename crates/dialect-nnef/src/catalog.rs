//! The built-in operations. Each is declared once, in NNEF's own syntax, beside its shape rule.
//!
//! The type checker, the expander, the graph's declarations and the writer all work from that one text.

use std::sync::OnceLock;

use ir_core::{Dialect, Limits, OpDecl};
use rustc_hash::FxHashMap;
use shape_infer::{NodeContext, RuleTable, ShapeError};

use crate::ast::{Spanned, parse_declaration};
use crate::declare::builtin_op_decl;
use crate::signature::Signature;
use crate::{Nnef, Tract, standard, tract};

pub(crate) type Inferred = Result<(), ShapeError>;
pub(crate) type Rule = fn(&mut NodeContext<'_>) -> Inferred;

/// An operation that the expander does more for than to make a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Special {
    Input,
    Variable,
    Update,
    Softmax,
    /// tract gives it another meaning than the standard does.
    Disputed,
    Scan,
    /// Its scales may be in a tensor file.
    Resize,
    /// `min` or `max`, which tract also applies to sizes.
    Extremum,
}

/// Operations that differ only in name.
pub(crate) struct Family {
    /// As a document spells them, with spaces between.
    names: &'static str,
    /// Starts with `fragment _`.
    declaration: &'static str,
    /// `None` for an input, which becomes a Pull.
    rule: Option<Rule>,
    special: Option<Special>,
    admits_symbols: bool,
    refine: fn(OpDecl) -> OpDecl,
}

pub(crate) const fn family(names: &'static str, declaration: &'static str, rule: Rule) -> Family {
    Family {
        names,
        declaration,
        rule: Some(rule),
        special: None,
        admits_symbols: false,
        refine: std::convert::identity,
    }
}

impl Family {
    pub(crate) const fn input(names: &'static str, declaration: &'static str) -> Self {
        Self {
            names,
            declaration,
            rule: None,
            special: Some(Special::Input),
            admits_symbols: false,
            refine: std::convert::identity,
        }
    }

    pub(crate) const fn special(self, special: Special) -> Self {
        Self { special: Some(special), ..self }
    }

    /// tract takes an unknown name in the attributes for a new symbol.
    pub(crate) const fn admitting_symbols(self) -> Self {
        Self { admits_symbols: true, ..self }
    }

    /// Adds to the graph's declaration what NNEF's syntax cannot say.
    pub(crate) const fn refined(self, refine: fn(OpDecl) -> OpDecl) -> Self {
        Self { refine, ..self }
    }
}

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
