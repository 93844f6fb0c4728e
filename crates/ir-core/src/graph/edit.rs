//! Changes to what a graph already holds, and the journal that lets analyses catch up with them.

use std::sync::Arc;

use super::ids::OperandId;
use super::{CallSiteId, Graph, GraphError, Node, NodeData, NodeId, Role, Run, Sharing, ValueId};
use crate::name::Name;
use crate::{Attribute, Span, Type};

/// One entry of a graph's journal. New nodes need none: they are the end of the arena.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    /// One operand of the node was pointed at another value.
    Rewired {
        /// The node.
        node: NodeId,
        /// What it read before.
        old: Option<ValueId>,
        /// What it reads now.
        new: Option<ValueId>,
    },
    /// Something else about the node changed.
    Changed(NodeId),
    /// The node is gone.
    Erased {
        /// The node.
        node: NodeId,
        /// The node whose region held it.
        owner: Option<NodeId>,
    },
    /// Something changed that any node may depend on.
    Global,
}

/// A moment in the life of one graph.
#[derive(Clone, Debug)]
pub struct Revision {
    identity: Arc<()>,
    nodes: usize,
    edits: usize,
}

impl Graph {
    #[doc(hidden)]
    pub fn revision(&self) -> Revision {
        Revision { identity: self.identity.0.clone(), nodes: self.nodes.len(), edits: self.edits.len() }
    }

    /// The edits and the new nodes since `revision`, unless that is of another graph.
    #[doc(hidden)]
    pub fn changes_since(&self, revision: &Revision) -> Option<(&[Edit], impl Iterator<Item = Node<'_>>)> {
        let is_ours = Arc::ptr_eq(&revision.identity, &self.identity.0);
        is_ours.then(|| (&self.edits[revision.edits..], self.nodes_from(revision.nodes)))
    }

    /// Names a value. The empty name removes the one that it has.
    #[inline(always)]
    pub fn set_name(&mut self, value: ValueId, name: &str) -> Result<(), GraphError> {
        self.value(value)?;
        self.values[value.index()].name = self.add_name(name);
        self.encodings.is_edited = true;
        Ok(())
    }

    /// Names a node. The empty name removes the one that it has.
    pub fn set_node_name(&mut self, node: NodeId, name: &str) -> Result<(), GraphError> {
        self.node(node)?;
        self.nodes[node.index()].name = self.add_name(name);
        self.note_edit(node);
        Ok(())
    }

    /// Sets the text that a node was read from.
    pub fn set_span(&mut self, node: NodeId, span: Span) -> Result<(), GraphError> {
        self.node(node)?;
        self.nodes[node.index()].span = span;
        Ok(())
    }

    /// Says which expanded call a node came from.
    pub fn set_call_site(&mut self, node: NodeId, call_site: Option<CallSiteId>) -> Result<(), GraphError> {
        self.node(node)?;
        if call_site.is_some_and(|site| site.index() >= self.call_sites.len()) {
            return Err(GraphError::ForeignId);
        }
        self.nodes[node.index()].call_site = call_site;
        Ok(())
    }

    /// Records the type that the source declares for a value.
    ///
    /// For an input or a parameter it is a fact. For any other value it is a hint, since files carry stale
    /// ones: inference takes only its element type and rank, where an operation has no rule, and says if it is
    /// contradicted. A fresh symbol in the type of an input or a parameter becomes unknown.
    pub fn declare_type(&mut self, value: ValueId, ty: Type) -> Result<(), GraphError> {
        let found = self.value(value)?;
        let affected = found.producer().or(found.region().owner()).map(Node::id);
        if affected.is_some() || found.region().data().is_function_body {
            self.edits.push(affected.map_or(Edit::Global, Edit::Changed));
        }
        self.record_declaration(value, ty);
        Ok(())
    }

    /// Sets an attribute, in place of the one of that name if there is one.
    pub fn set_attr(&mut self, node: NodeId, name: &str, value: impl Into<Attribute>) -> Result<(), GraphError> {
        self.node(node)?;
        let NodeData { attributes: mut run, attribute_sharing, .. } = self.nodes[node.index()];
        let position = self.attributes[run.range()].iter().position(|(known, _)| known.as_str() == name);
        // A run can only grow at the end of the pool.
        let must_grow = position.is_none() && run.range().end < self.attributes.len();
        if must_grow || attribute_sharing != Sharing::None {
            let start = self.attributes.len();
            self.attributes.extend_from_within(run.range());
            self.release_attributes(node);
            run = Run::new(start, self.attributes.len());
        }
        match position {
            Some(position) => self.attributes[run.range()][position].1 = value.into(),
            None => {
                self.attributes.push((name.into(), value.into()));
                run.len += 1;
            }
        }
        self.nodes[node.index()].attributes = run;
        self.edits.push(Edit::Changed(node));
        self.note_edit(node);
        Ok(())
    }

    /// Points one operand at another value, or with `None` makes it absent.
    pub fn set_operand(
        &mut self,
        node: NodeId,
        index: usize,
        value: impl Into<Option<ValueId>>,
    ) -> Result<(), GraphError> {
        let operand = self.node(node)?.data.operands.range().nth(index).ok_or(GraphError::NoSuchIndex(index))?;
        let value = value.into().map(|value| self.value(value).map(|_| value)).transpose()?;
        self.rewire(OperandId::new(operand), value);
        Ok(())
    }

    /// Makes every node that reads `old` read `new` instead, except the node that produces `new`.
    ///
    /// The exception lets one insert a node after a value: build it on `old`, then call this.
    pub fn replace_uses(&mut self, old: ValueId, new: ValueId) -> Result<(), GraphError> {
        self.value(old)?;
        let spared = self.value(new)?.producer().map(Node::id);
        let mut next = self.values[old.index()].first_use.filter(|_| old != new);
        while let Some(operand) = next {
            next = self.operands[operand.index()].next_use;
            if Some(self.operands[operand.index()].user) != spared {
                self.rewire(operand, Some(new));
            }
        }
        Ok(())
    }

    /// Removes a node whose results nothing reads, with everything in its regions.
    pub fn erase(&mut self, node: NodeId) -> Result<(), GraphError> {
        let found = self.node(node)?;
        if let Some(used) = found.results().find(|result| result.uses().any(|used| used.node().id() != node)) {
            return Err(GraphError::StillUsed(used.id()));
        }
        let (role, home) = (found.role(), found.region());
        let edit = match home.data().is_function_body || role == Role::Pull {
            true => Edit::Global,
            false => Edit::Erased { node, owner: home.owner().map(Node::id) },
        };
        if role == Role::Yield {
            let home = home.id();
            self.regions[home.index()].terminator.take_if(|terminator| *terminator == node);
        }
        self.edits.push(edit);
        self.note_edit(node);
        self.erase_all(smallvec::smallvec![node]);
        Ok(())
    }

    /// Erases nodes and all that is inside them, whoever reads their results.
    pub(super) fn erase_all(&mut self, mut pending: smallvec::SmallVec<[NodeId; 4]>) {
        self.has_erasures = true;
        while let Some(node) = pending.pop() {
            let data = &mut self.nodes[node.index()];
            if std::mem::replace(&mut data.is_erased, true) {
                continue;
            }
            self.live_nodes -= 1;
            let (operands, regions) = (data.operands, data.regions);
            self.release_attributes(node);
            operands.range().for_each(|operand| self.unlink(OperandId::new(operand)));
            for region in &self.owned_regions[regions.range()] {
                let region = &mut self.regions[region.index()];
                region.is_erased = true;
                pending.extend(region.nodes.drain(..));
            }
        }
    }

    /// Takes a node's attributes away. Unless they are shared they are dropped, since they may hold a weight.
    fn release_attributes(&mut self, node: NodeId) {
        let data = &mut self.nodes[node.index()];
        let run = std::mem::take(&mut data.attributes);
        match std::mem::replace(&mut data.attribute_sharing, Sharing::None) {
            Sharing::None => self.attributes[run.range()].fill((Name::default(), Attribute::None)),
            _ => self.has_unshared_attributes = true,
        }
    }

    fn rewire(&mut self, operand: OperandId, new: Option<ValueId>) {
        let (node, old) = (self.operands[operand.index()].user, self.operands[operand.index()].value);
        self.unlink(operand);
        self.link(operand, new);
        self.is_in_order &=
            new.and_then(|new| self.values[new.index()].producer).is_none_or(|producer| producer < node);
        self.edits.push(Edit::Rewired { node, old, new });
        self.note_edit(node);
    }

    /// Puts an unlinked operand at the head of its value's uses.
    #[inline]
    pub(super) fn link(&mut self, operand: OperandId, value: Option<ValueId>) {
        let Some(value) = value else { return };
        let next_use = self.values[value.index()].first_use.replace(operand);
        let slot = &mut self.operands[operand.index()];
        (slot.value, slot.next_use) = (Some(value), next_use);
        if let Some(next) = next_use {
            self.operands[next.index()].previous_use = Some(operand);
        }
    }

    fn unlink(&mut self, operand: OperandId) {
        let slot = &mut self.operands[operand.index()];
        let (Some(value), previous, next) = (slot.value.take(), slot.previous_use.take(), slot.next_use.take()) else {
            return;
        };
        match previous {
            Some(previous) => self.operands[previous.index()].next_use = next,
            None => self.values[value.index()].first_use = next,
        }
        if let Some(next) = next {
            self.operands[next.index()].previous_use = previous;
        }
    }
}
