//! Copies nodes from one graph into another.
//!
//! Ids mean nothing outside their graph, so everything that holds one is translated on the way: operands, fresh
//! symbols, operations, call sites and functions.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::{CallSiteId, Function, Graph, GraphError, Node, NodeId, OpId, Region, RegionId, Role, Value, ValueId};
use crate::{Attribute, Dim, Symbol, Type};

/// Copies nodes of one graph into one other, and remembers what became of each value.
///
/// ```
/// use ir_core::{Copier, Graph, RegionId};
///
/// let (mut source, mut target) = (Graph::new(), Graph::new());
/// let (x, own) = (source.input("x", "f32[n]".parse()?), target.input("own", "f32[4]".parse()?));
/// let mine = source.add_opaque_dialect("mine", Some(11));
/// let softmax = source.op_id_or_opaque(mine, "softmax")?;
/// let node = source.build(softmax).operands([x]).finish()?;
///
/// let mut copier = Copier::new();
/// copier.map(x, own);
/// assert!(copier.node(source.node(node)?, &mut target, RegionId::MAIN).is_ok());
///
/// // In another version of its dialect, the operation may mean something else.
/// let mut newer = Graph::new();
/// newer.add_opaque_dialect("mine", Some(17));
/// assert!(Copier::new().node(source.node(node)?, &mut newer, RegionId::MAIN).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Copier {
    values: FxHashMap<ValueId, ValueId>,
    symbols: FxHashMap<Symbol, Dim>,
    ops: FxHashMap<OpId, OpId>,
    call_sites: FxHashMap<CallSiteId, CallSiteId>,
    /// The name that each function goes by in the target.
    functions: FxHashMap<SmolStr, SmolStr>,
    /// The values of `functions`, some of which the target does not have yet.
    taken_names: FxHashSet<SmolStr>,
    is_for_draft: bool,
}

impl Copier {
    /// A copier between two graphs that have nothing to do with each other.
    ///
    /// A fresh symbol becomes that of the copied value, or unknown. A function that a node calls is copied too.
    pub fn new() -> Self {
        Self::default()
    }

    /// A copier between a graph and a draft of a change to it, which shares that graph's fresh symbols and functions.
    pub fn for_draft() -> Self {
        Self { is_for_draft: true, ..Self::default() }
    }

    /// Makes copies read `new` wherever their originals read `old`.
    pub fn map(&mut self, old: ValueId, new: ValueId) {
        self.values.insert(old, new);
    }

    /// Makes copies have `size` wherever their originals have `symbol`.
    pub fn map_symbol(&mut self, symbol: Symbol, size: Dim) {
        self.symbols.insert(symbol, size);
    }

    /// What stands for a value in the target, if anything does yet.
    pub fn get(&self, old: ValueId) -> Option<ValueId> {
        self.values.get(&old).copied()
    }

    /// Like [`get`](Self::get), for a value that must have been copied.
    pub fn value(&self, old: Value<'_>) -> Result<ValueId, GraphError> {
        self.get(old.id()).ok_or_else(|| GraphError::NotCopied(old.to_string()))
    }

    /// A size in the target's terms.
    pub fn size(&self, size: &Dim) -> Dim {
        size.substitute(|symbol| match (self.symbols.get(symbol), symbol.place()) {
            (Some(size), _) => Some(size.clone()),
            (None, Some((value, field, axis))) if !self.is_for_draft => {
                Some(self.get(value).map_or(Dim::unknown(), |new| Symbol::fresh(new, field, axis).into()))
            }
            (None, _) => None,
        })
    }

    /// A type in the target's terms.
    pub fn ty(&self, ty: &Type) -> Type {
        ty.map_dims(|size| self.size(size))
    }

    /// Copies a node, with its regions, names, declared types and metadata. What it reads must have been copied or
    /// [mapped](Self::map). The target must have the node's dialect in the same version, or not at all.
    pub fn node(&mut self, node: Node<'_>, target: &mut Graph, within: RegionId) -> Result<NodeId, GraphError> {
        let op = match self.ops.get(&node.op().id()) {
            Some(&known) => known,
            None => *self.ops.entry(node.op().id()).or_insert(target.import(node.op())?),
        };
        let operands = node.operands().map(|operand| operand.map(|value| self.value(value)).transpose());
        let operands: Vec<Option<ValueId>> = operands.collect::<Result<_, _>>()?;
        let regions = node.regions().map(|region| self.region(region, target)).collect::<Result<Vec<_>, _>>()?;
        let mut attributes = Vec::with_capacity(node.attrs().len());
        for (name, value) in node.attrs() {
            attributes.push((name, self.attribute(value, node.graph(), target)?));
        }
        let call_site = self.call_site(node.call_site(), node.graph(), target);
        let builder =
            target.build(op).within(within).operands(operands).attrs(attributes).results(node.results().len());
        let builder = builder.name(node.name().unwrap_or_default()).span(node.span()).called_from(call_site);
        let copy = regions.into_iter().fold(builder, |builder, region| builder.region(region)).finish()?;
        target.inherit_encoding(copy, node.encoding())?;
        let results: Vec<ValueId> = target.node(copy)?.results().map(Value::id).collect();
        node.results().zip(results).try_for_each(|(old, new)| self.define(old, new, target))?;
        Ok(copy)
    }

    /// Copies the operations of a region into `within`, each after what it reads, and gives the copies.
    pub fn operations(
        &mut self,
        region: Region<'_>,
        target: &mut Graph,
        within: RegionId,
    ) -> Result<Vec<NodeId>, GraphError> {
        let nodes = region.schedule().into_iter().filter_map(|id| region.graph.node(id).ok());
        nodes.filter(|node| node.role() == Role::Operation).map(|node| self.node(node, target, within)).collect()
    }

    /// Copies a nested region whole. The copy belongs to no node yet.
    pub fn region(&mut self, region: Region<'_>, target: &mut Graph) -> Result<RegionId, GraphError> {
        let copy = target.add_region();
        target.inherit_region_encoding(copy, region.encoding())?;
        for parameter in region.parameters() {
            let own = target.add_parameter(copy, Type::Unknown)?;
            self.define(parameter, own, target)?;
        }
        self.operations(region, target, copy)?;
        if region.terminator().is_some() {
            let results: Vec<ValueId> = region.results().map(|value| self.value(value)).collect::<Result<_, _>>()?;
            target.set_results(copy, results)?;
        }
        Ok(copy)
    }

    /// Copies a function once, and gives its name in the target. If its own is taken there, it gets a number.
    pub fn function(&mut self, function: Function<'_>, target: &mut Graph) -> Result<&str, GraphError> {
        // Depth first with a stack of its own, since a chain of calls can be any length.
        let mut pending = vec![(function, false)];
        while let Some((next, has_callees_copied)) = pending.pop() {
            if has_callees_copied {
                self.define_function(next, target)?;
            } else if !self.functions.contains_key(next.name()) {
                // The name comes first, since the function may call itself.
                self.name_function(next.name(), target);
                pending.push((next, true));
                if !self.is_for_draft {
                    pending.extend(callees(next).into_iter().rev().map(|callee| (callee, false)));
                }
            }
        }
        Ok(&self.functions[function.name()])
    }

    fn name_function(&mut self, own: &str, target: &Graph) {
        let numbered = (1..).map(|number| SmolStr::from(format!("{own}_{number}")));
        let is_free = |name: &SmolStr| target.function(name).is_none() && !self.taken_names.contains(name);
        let name = std::iter::once(own.into()).chain(numbered).find(is_free).unwrap_or_default();
        self.taken_names.insert(name.clone());
        self.functions.insert(own.into(), name);
    }

    fn define_function(&mut self, function: Function<'_>, target: &mut Graph) -> Result<(), GraphError> {
        // A function's symbols are its own.
        let symbols = std::mem::take(&mut self.symbols);
        let body = self.region(function.body(), target);
        self.symbols = symbols;
        target.add_function(&self.functions[function.name()], body?, function.result_types().to_vec(), function.span())
    }

    fn define(&mut self, old: Value<'_>, new: ValueId, target: &mut Graph) -> Result<(), GraphError> {
        self.map(old.id(), new);
        old.name().map_or(Ok(()), |name| target.set_name(new, name))?;
        old.declared_type().map_or(Ok(()), |ty| target.declare_type(new, self.ty(ty)))
    }

    fn attribute(&mut self, value: &Attribute, source: &Graph, target: &mut Graph) -> Result<Attribute, GraphError> {
        let mut outcome = Ok(());
        let copy = value.map_items(&mut |item| match item {
            Attribute::Dim(_) | Attribute::Type(_) => Some(item.map_dims(|size| self.size(size))),
            Attribute::Function(name) if self.is_for_draft => {
                self.functions.get(&**name).map(|new| Attribute::function(new))
            }
            Attribute::Function(name) => {
                let copied = self.function(source.function(name)?, target).map(Attribute::function);
                copied.map_err(|error| outcome = Err(error)).ok()
            }
            _ => None,
        });
        outcome.map(|()| copy)
    }

    fn call_site(&mut self, site: Option<CallSiteId>, source: &Graph, target: &mut Graph) -> Option<CallSiteId> {
        let chain = std::iter::successors(site, |site| source.call_sites[site.index()].caller);
        let new: Vec<CallSiteId> = chain.take_while(|site| !self.call_sites.contains_key(site)).collect();
        for old in new.into_iter().rev() {
            let call = &source.call_sites[old.index()];
            let caller = call.caller.and_then(|caller| self.call_sites.get(&caller).copied());
            self.call_sites.insert(old, target.add_call_site(&call.callee, call.span, caller));
        }
        self.call_sites.get(&site?).copied()
    }
}

/// The functions that the nodes of `function` refer to, with repeats.
fn callees(function: Function<'_>) -> Vec<Function<'_>> {
    let mut callees = Vec::new();
    let nodes = function.body().scheduled().flat_map(|node| node.descendants().chain([node]));
    for (_, value) in nodes.flat_map(Node::attrs) {
        value.for_each_item(&mut |item| {
            if let Attribute::Function(name) = item {
                callees.extend(function.graph.function(name));
            }
        });
    }
    callees
}
