//! A change to a graph, worked out beside it.

use std::ops::{Deref, DerefMut};

use ir_core::{Copier, Dim, Graph, GraphError, Node, NodeId, RegionId, Value, ValueId};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

/// A small graph whose values take the place of some values of another, its *host*.
///
/// Build it as any [`Graph`], regions and functions included. [`link`](Self::link) gives it a value of the host to
/// read, and [`replace`](Self::replace) says what it stands for. It borrows nothing, so it outlives the shapes that it
/// was made under. A [`Rewriter`](crate::Rewriter) checks it, and applies all of it or nothing.
///
/// ```
/// use ir_core::{Graph, OpDecl};
/// use ir_rewrite::{Patch, Rewriter};
/// use shape_infer::RuleTable;
///
/// let mine = RuleTable::new("mine")
///     .op(OpDecl::new("sin").operands(1), |cx| cx.same_type(0, 0))
///     .op(OpDecl::new("cos").operands(1), |cx| cx.same_type(0, 0))
///     .op(OpDecl::new("sincos").operands(1).results(2), |cx| cx.same_type(0, 0).and(cx.same_type(0, 1)));
/// let mut graph = Graph::new();
/// let x = graph.input("x", "f32[n]".parse()?);
/// let (sine, cosine) = (graph.op(&mine, "sin", [x]).value()?, graph.op(&mine, "cos", [x]).value()?);
/// graph.output("sine", sine)?;
/// graph.output("cosine", cosine)?;
///
/// let mut patch = Patch::new("fuse", &graph);
/// let angle = patch.link(x);
/// let [first, second] = patch.op(&mine, "sincos", [angle]).values()?;
/// patch.replace(sine, first).replace(cosine, second);
/// Rewriter::new(&mut graph, &mine).commit(patch)?;
/// assert_eq!(graph.node_count(), 4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "a patch does nothing until it is committed"]
pub struct Patch {
    pub(crate) name: SmolStr,
    pub(crate) graph: Graph,
    /// The patch's value for each of the host's that it reads.
    pub(crate) links: FxHashMap<ValueId, ValueId>,
    /// Each value of the host, with the patch's that takes its place.
    pub(crate) replacements: Vec<(ValueId, ValueId)>,
    pub(crate) removed: Vec<NodeId>,
    /// The nodes of the host that a pattern matched, each before those that it reads.
    pub(crate) matched: Vec<NodeId>,
    /// The sizes that the patch computes so far.
    pub(crate) sizes: FxHashMap<Dim, ValueId>,
}

impl Patch {
    /// An empty patch for `host`, whose dialects it has in the same versions. Reports and errors call it by `name`.
    pub fn new(name: &str, host: &Graph) -> Self {
        let mut graph = Graph::new();
        graph.add_dialects_of(host);
        let (links, sizes) = Default::default();
        Self {
            name: name.into(),
            graph,
            links,
            replacements: Vec::new(),
            removed: Vec::new(),
            matched: Vec::new(),
            sizes,
        }
    }

    /// The value of the patch that stands for one of the host.
    pub fn link(&mut self, host: impl Into<ValueId>) -> ValueId {
        *self.links.entry(host.into()).or_insert_with(|| self.graph.input("", ir_core::Type::Unknown))
    }

    /// Makes whatever reads a value of the host read one of the patch instead. The two must have one type.
    ///
    /// A node whose results are all replaced is removed, and its name and metadata go to the node that replaces it.
    /// The patch may not also [link](Self::link) that value: to add a node after one, [copy](Self::copy) its producer.
    pub fn replace(&mut self, host: impl Into<ValueId>, own: ValueId) -> &mut Self {
        self.replacements.push((host.into(), own));
        self
    }

    /// Removes a node of the host even if it has effects. Nothing that stays may read its results.
    pub fn remove(&mut self, node: NodeId) -> &mut Self {
        self.removed.push(node);
        self
    }

    /// Copies nodes of the host, each after what it reads. What they read of any other node is linked.
    ///
    /// `copier` is one [for a draft](Copier::for_draft), and afterwards has the copy of each result.
    pub fn copy<'g>(
        &mut self,
        copier: &mut Copier,
        nodes: impl IntoIterator<Item = Node<'g>>,
        within: RegionId,
    ) -> Result<(), GraphError> {
        for node in nodes {
            for value in reads(node) {
                if copier.get(value.id()).is_none() {
                    copier.map(value.id(), self.link(value));
                }
            }
            copier.node(node, &mut self.graph, within)?;
        }
        Ok(())
    }

    /// The nodes of the host that it stands for: those that it removes, and those whose results it replaces.
    pub(crate) fn targets<'g>(&self, host: &'g Graph) -> Result<Vec<Node<'g>>, GraphError> {
        let mut targets: Vec<Node<'g>> = self.removed.iter().map(|&node| host.node(node)).collect::<Result<_, _>>()?;
        for &(old, _) in &self.replacements {
            targets.extend(host.value(old)?.producer());
        }
        let mut seen = rustc_hash::FxHashSet::default();
        targets.retain(|node| seen.insert(node.id()));
        Ok(targets)
    }
}

/// The values that a node reads from outside itself, directly or in its regions. One may come more than once.
pub(crate) fn reads(node: Node<'_>) -> impl Iterator<Item = Value<'_>> {
    let inside = node.descendants().flat_map(Node::operands).flatten();
    node.operands().flatten().chain(inside.filter(move |value| value.region().enclosing(node).is_some()))
}

impl Deref for Patch {
    type Target = Graph;

    fn deref(&self) -> &Graph {
        &self.graph
    }
}

impl DerefMut for Patch {
    fn deref_mut(&mut self) -> &mut Graph {
        &mut self.graph
    }
}
