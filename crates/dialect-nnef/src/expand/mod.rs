//! Expands a document's statements into the nodes of a graph.
//!
//! A built-in or custom operation becomes one node, however the standard defines it. A fragment with a body is
//! replaced by that body, and its nodes remember the call. Element types and shapes are left to inference.

mod attribute;
mod body;
mod call;
mod evaluate;
mod limits;
mod operation;
mod operators;
mod probe;
mod scan;
mod special;
mod symbols;
mod tensor;
mod value;
mod variables;

use std::borrow::Cow;

use ir_core::{Attribute, CallSiteId, Diagnostic, Graph, OpId, RegionId, ValueId};
use rustc_hash::FxHashMap;
use shape_infer::Fact;

use self::symbols::Symbols;
use self::value::Value;
use self::variables::Variables;
use crate::ast::{Document, Primitive, TypeSpec};
use crate::budget::Budget;
use crate::catalog::Operation;
use crate::check::{Checker, Deductions};
use crate::container::Container;
use crate::declare::CustomDialect;
use crate::dialect::Tract;
use crate::flavour::Flavour;
use crate::library::Library;
use crate::options::ReadOptions;
use crate::quantization::Quantizations;
use crate::scope::{Scope, likely_statements};

/// Text that is evaluated again, or copied, costs one step of the expansion limit for this many bytes.
const BYTES_PER_STEP: usize = 64;

/// What stays the same while one document is expanded.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a, 's> {
    pub(crate) container: &'a Container,
    pub(crate) head: &'a Document<'s>,
    pub(crate) library: &'a Library<'a, 's>,
    pub(crate) custom: &'a CustomDialect,
    pub(crate) quantizations: &'a Quantizations,
    pub(crate) options: &'a ReadOptions,
    /// Whether the document is read as standard only because nothing in it so far says otherwise.
    pub(crate) is_flavour_assumed: bool,
}

/// Where the nodes being made belong.
#[derive(Clone, Copy)]
struct Frame {
    region: RegionId,
    call_site: Option<CallSiteId>,
    /// What `?` stands for.
    generic: Option<Primitive>,
    /// The fragment calls in progress.
    calls: usize,
}

pub(crate) struct Expander<'a, 's> {
    setting: Setting<'a, 's>,
    /// `None` unless the document is standard.
    checker: Option<Checker<'a, 's>>,
    graph: Graph,
    diagnostics: Vec<Diagnostic>,
    scope: Scope<'s, Value>,
    frame: Frame,
    symbols: Symbols,
    variables: Variables,
    /// The inputs that no `external` has described yet.
    pending_inputs: FxHashMap<Cow<'s, str>, ValueId>,
    /// How many `external`s stood where they get no name, which only tract allows. They are numbered.
    nameless_inputs: usize,
    /// The graph's id for each built-in operation that was called.
    op_ids: FxHashMap<*const Operation, OpId>,
    /// Literal lists of integers by their text, each with its type.
    lists: FxHashMap<&'a str, (Attribute, &'a TypeSpec)>,
    /// The constants made for scalar operands, by their region and their bits.
    scalars: FxHashMap<(RegionId, u64), ValueId>,
    /// The literals that tensors were made from, since tract takes such a tensor for an attribute.
    literals: FxHashMap<ValueId, Value>,
    /// What has been inferred so far, for a document that asks for shapes. `None` is a tensor with a shape error, which
    /// the caller's own inference will report.
    facts: FxHashMap<ValueId, Option<Fact>>,
    /// The comprehensions and defaults in progress.
    loops: usize,
    /// The expressions in progress, in all frames.
    depth: usize,
    /// The steps that the current statement may still take without touching `budget`. Each statement gets some in
    /// proportion to its length, so that a flat document of any size stays within the limit.
    allowance: usize,
    budget: Budget<'a>,
}

impl<'a, 's> Expander<'a, 's> {
    /// `deductions` are those made in checking the fragments.
    pub(crate) fn new(setting: Setting<'a, 's>, deductions: Deductions) -> Self {
        let (statements, library) = (likely_statements(setting.container.document().text()), setting.library);
        let (mut graph, mut diagnostics) = (Graph::new(), Vec::new());
        graph.reserve(statements);
        let checker = match library.flavour {
            Flavour::Standard => Some(Checker::for_graph(library, statements, deductions, &setting.options.limits)),
            Flavour::Lenient | Flavour::Tract => {
                graph.add_dialect(&Tract::Core, None);
                None
            }
        };
        let symbols = Symbols::declared_by(&setting.head.extensions, &mut graph, &mut diagnostics);
        let mut expander = Self {
            setting,
            checker,
            graph,
            diagnostics,
            scope: Scope::with_capacity(statements),
            frame: Frame { region: RegionId::MAIN, call_site: None, generic: None, calls: 0 },
            symbols,
            variables: Variables::new(library.flavour, statements),
            pending_inputs: FxHashMap::default(),
            nameless_inputs: 0,
            op_ids: FxHashMap::default(),
            lists: FxHashMap::default(),
            scalars: FxHashMap::default(),
            literals: FxHashMap::default(),
            facts: FxHashMap::default(),
            loops: 0,
            depth: 0,
            allowance: 0,
            budget: Budget::new(&setting.options.limits),
        };
        expander.add_inputs();
        expander
    }

    fn is_lenient(&self) -> bool {
        self.setting.library.flavour.is_lenient()
    }

    fn has_tract_meaning(&self) -> bool {
        self.setting.library.flavour == Flavour::Tract
    }
}
