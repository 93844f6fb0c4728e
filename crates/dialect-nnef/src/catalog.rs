//! The built-in operations. Each is declared once, in NNEF's own syntax, beside its shape rule.
//!
//! The type checker, the expander, the graph's declarations and the writer all work from that one text.

use std::sync::LazyLock;

use ir_core::{Dialect, Limits, OpDecl, OpTable};
use rustc_hash::FxHashMap;
use shape_infer::{MultiDialectRule, NodeContext, RuleTable, ShapeError, ShapeRule};

use crate::ast::{Spanned, parse_declaration};
use crate::declare::builtin_op_decl;
use crate::signature::Signature;
use crate::{standard, tract};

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
    refine: fn(OpDecl) -> OpDecl,
}

pub(crate) const fn family(names: &'static str, declaration: &'static str, rule: Rule) -> Family {
    Family { names, declaration, rule: Some(rule), special: None, refine: std::convert::identity }
}

impl Family {
    pub(crate) const fn input(names: &'static str, declaration: &'static str) -> Self {
        Self { names, declaration, rule: None, special: Some(Special::Input), refine: std::convert::identity }
    }

    pub(crate) const fn special(self, special: Special) -> Self {
        Self { special: Some(special), ..self }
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
    catalog: &'static LazyLock<Catalog>,
}

impl Operation {
    /// The name in a document.
    pub(crate) fn nnef_name(&self) -> &str {
        &self.signature.declaration.name.node
    }

    pub(crate) fn dialect(&self) -> &'static RuleTable {
        &self.catalog.table
    }
}

/// The operations of one dialect.
pub(crate) struct Catalog {
    pub(crate) table: RuleTable,
    /// By their names in a document.
    operations: FxHashMap<&'static str, Operation>,
}

static STANDARD: LazyLock<Catalog> = LazyLock::new(|| Catalog::new("nnef", standard::OPERATIONS, &STANDARD));
static CORE: LazyLock<Catalog> = LazyLock::new(|| Catalog::new(tract::CORE_NAME, tract::CORE, &CORE));
static TRANSFORMERS: LazyLock<Catalog> =
    LazyLock::new(|| Catalog::new("tract_transformers", tract::TRANSFORMERS, &TRANSFORMERS));

impl Catalog {
    fn new(dialect: &str, families: &[Family], catalog: &'static LazyLock<Catalog>) -> Self {
        let (mut table, mut operations) = (RuleTable::new(dialect), FxHashMap::default());
        for family in families {
            let parsed = parse_declaration(family.declaration, &Limits::default()).into_result();
            let mut declaration = parsed.ok().flatten().expect("the built-in declarations are well formed");
            for nnef_name in family.names.split_ascii_whitespace() {
                let name = nnef_name.strip_prefix(dialect).and_then(|rest| rest.strip_prefix('_')).unwrap_or(nnef_name);
                declaration.name = Spanned::unplaced(nnef_name.into());
                if let Some(rule) = family.rule {
                    table = table.op((family.refine)(builtin_op_decl(name, &declaration)), rule);
                }
                let signature = Signature::new(declaration.clone());
                operations.insert(nnef_name, Operation { name, signature, special: family.special, catalog });
            }
        }
        Self { table, operations }
    }

    /// The standard's catalog, then tract's. Each is built when the iterator reaches it.
    pub(crate) fn all() -> impl Iterator<Item = &'static Catalog> {
        [&STANDARD, &CORE, &TRANSFORMERS].into_iter().map(LazyLock::force)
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

macro_rules! dialect {
    ($(#[$docs:meta])* $dialect:ident, $name:expr, $catalog:ident) => {
        $(#[$docs])*
        ///
        /// It is its own [`ShapeRule`].
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $dialect;

        impl Dialect for $dialect {
            fn name(&self) -> &str {
                $name
            }

            fn operations(&self) -> OpTable {
                $catalog.table.operations()
            }
        }

        impl ShapeRule for $dialect {
            fn recognizes(&self, dialect: &str) -> bool {
                dialect == $name
            }

            fn infer(&self, cx: &mut NodeContext<'_>) -> Inferred {
                $catalog.table.infer(cx)
            }
        }
    };
}

dialect! {
    /// The dialect `nnef`: the standard's operations, compound ones included, under their own names.
    Nnef, "nnef", STANDARD
}

dialect! {
    /// The dialect `tract_core`. A document's `tract_core_cast` is its `cast`.
    TractCore, tract::CORE_NAME, CORE
}

dialect! {
    /// The dialect `tract_transformers`. A document's `tract_transformers_sdpa` is its `sdpa`.
    TractTransformers, "tract_transformers", TRANSFORMERS
}

/// The rules of [`Nnef`], [`TractCore`] and [`TractTransformers`]. Bind your own beside them.
pub fn rules() -> MultiDialectRule {
    let mut rules = MultiDialectRule::new();
    rules
        .bind(&Nnef, Nnef)
        .and_then(|rules| rules.bind(&TractCore, TractCore))
        .and_then(|rules| rules.bind(&TractTransformers, TractTransformers))
        .expect("the three dialects have different names");
    rules
}
