//! The dialects and operations that one graph knows.

use std::fmt;
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::{DialectId, Graph, GraphError, OpId};
use crate::{AttrKind, Dialect, OpDecl, OpTable, closest_name};

/// What a node is to its graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// It stands for one of the graph's inputs.
    Pull,
    /// It stands for one of the graph's outputs.
    Push,
    /// Its operands are its region's results.
    Yield,
    /// It is an operation of some dialect.
    Operation,
}

/// The first operations of every graph, in this order.
const STRUCTURAL: [Role; 3] = [Role::Pull, Role::Push, Role::Yield];

#[derive(Clone, Debug)]
pub(super) struct Operations {
    dialects: Vec<DialectEntry>,
    dialect_index: FxHashMap<SmolStr, DialectId>,
    ops: Vec<OpEntry>,
}

#[derive(Clone, Debug)]
struct DialectEntry {
    name: SmolStr,
    version: Option<u32>,
    table: OpTable,
    used: FxHashMap<SmolStr, OpId>,
    status: Status,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    /// One of the graph's dialects.
    Listed,
    /// No node is of it: it has the operation that another is modelled on, or it is the graph's own `core`.
    Unlisted,
    /// It was asked for while the graph had this other version, so its operations are refused.
    Clashing(Option<u32>),
}

impl DialectEntry {
    fn new(name: &str, version: Option<u32>, table: OpTable, status: Status) -> Self {
        Self { name: name.into(), version, table, used: FxHashMap::default(), status }
    }
}

#[derive(Clone, Debug)]
struct OpEntry {
    dialect: DialectId,
    decl: Arc<OpDecl>,
    /// The position in the dialect's table, or `None` for an opaque operation.
    position: Option<usize>,
    /// The operation that it is modelled on.
    model: Option<OpId>,
}

impl Operations {
    pub(super) fn new() -> Self {
        let core = DialectEntry::new("core", None, OpTable::default(), Status::Unlisted);
        // Every patch is a graph, so a new one must cost little.
        static DECLS: LazyLock<[Arc<OpDecl>; 3]> = LazyLock::new(|| {
            let pull = OpDecl::new("pull").optional_attr("default", AttrKind::Tensor);
            let push = OpDecl::new("push").operands(1).results(0).optional_attr("type", AttrKind::Type);
            [pull, push, OpDecl::new("yield").operands(0..).results(0)].map(|decl| Arc::new(decl.impure()))
        });
        let entry = |decl: &Arc<OpDecl>| OpEntry {
            dialect: DialectId::new(0),
            decl: decl.clone(),
            position: None,
            model: None,
        };
        Self { dialects: vec![core], dialect_index: FxHashMap::default(), ops: DECLS.iter().map(entry).collect() }
    }

    /// Makes room for the operations that this many nodes are likely to have.
    pub(super) fn reserve(&mut self, nodes: usize) {
        const USUAL: usize = 48;
        self.ops.reserve(nodes.min(USUAL));
    }
}

impl OpId {
    pub(super) fn structural(role: Role) -> Self {
        Self::new(STRUCTURAL.iter().position(|&known| known == role).unwrap_or_default())
    }

    #[inline]
    pub(super) fn role(self) -> Role {
        STRUCTURAL.get(self.index()).copied().unwrap_or(Role::Operation)
    }
}

impl Graph {
    /// Makes a dialect known, at a version or (with `None`) at its newest. A dialect of the same name that the
    /// graph already knows stays as it is. If that has another version than the one asked for, the id that this gives
    /// makes every operation a [`GraphError::VersionClash`].
    pub fn add_dialect(&mut self, dialect: &(impl Dialect + ?Sized), version: Option<u32>) -> DialectId {
        self.dialect_named(dialect.name(), version, || dialect.operations())
    }

    /// Makes a dialect known by its name alone. All its operations are [opaque](Self::op_id_or_opaque).
    pub fn add_opaque_dialect(&mut self, name: &str, version: Option<u32>) -> DialectId {
        self.dialect_named(name, version, OpTable::default)
    }

    fn dialect_named(&mut self, name: &str, version: Option<u32>, table: impl FnOnce() -> OpTable) -> DialectId {
        let Operations { dialects, dialect_index, .. } = &mut self.operations;
        let status = match dialect_index.get(name) {
            Some(&known) if version.is_none() || dialects[known.index()].version == version => return known,
            Some(known) => Status::Clashing(dialects[known.index()].version),
            None => Status::Listed,
        };
        let id = DialectId::new(dialects.len());
        dialects.push(DialectEntry::new(name, version, table(), status));
        dialect_index.entry(name.into()).or_insert(id);
        id
    }

    /// Takes a dialect that no node uses off the graph's list.
    pub fn forget_dialect(&mut self, name: &str) {
        if let Some(id) = self.operations.dialect_index.remove(name) {
            self.operations.dialects[id.index()].status = Status::Unlisted;
        }
    }

    /// Makes every dialect of another graph known, in the version that it has there.
    pub fn add_dialects_of(&mut self, other: &Graph) {
        for known in other.operations.dialects.iter().filter(|dialect| dialect.status == Status::Listed) {
            self.dialect_named(&known.name, known.version, || known.table.clone());
        }
    }

    /// This graph's id for an operation of another graph. Their dialect must be in one version in both.
    pub fn import(&mut self, op: Op<'_>) -> Result<OpId, GraphError> {
        if op.id.role() != Role::Operation {
            return Err(GraphError::Structural);
        }
        let dialect = self.dialect_named(op.dialect(), op.version(), || op.dialect.table.clone());
        match self.operations.dialects[dialect.index()].version {
            ours if ours == op.version() => self.op_id_or_opaque(dialect, op.name()),
            ours => Err(GraphError::VersionClash { dialect: op.dialect().to_owned(), ours, theirs: op.version() }),
        }
    }

    /// The names and versions of the dialects that the graph knows.
    pub fn dialects(&self) -> impl Iterator<Item = (&str, Option<u32>)> {
        self.operations
            .dialects
            .iter()
            .filter(|dialect| dialect.status == Status::Listed)
            .map(|dialect| (dialect.name.as_str(), dialect.version))
    }

    /// Whether the graph knows a dialect of this name.
    pub fn has_dialect(&self, name: &str) -> bool {
        self.operations.dialect_index.contains_key(name)
    }

    /// The dialect of this name, if the graph knows one.
    pub fn dialect_id(&self, name: &str) -> Option<DialectId> {
        self.operations.dialect_index.get(name).copied()
    }

    /// The operations that a dialect of this graph has for constants.
    pub(super) fn constant_operations(&mut self, dialect: DialectId) -> Vec<OpId> {
        let table = self.operations.dialects[dialect.index()].table.clone();
        table.constants().iter().filter_map(|name| self.op_id(dialect, name).ok()).collect()
    }

    /// The operation that a dialect declares under `name`, in the version that the graph uses.
    pub fn op_id(&mut self, dialect: DialectId, name: &str) -> Result<OpId, GraphError> {
        let id = self.op_id_or_opaque(dialect, name)?;
        if self.operations.ops[id.index()].position.is_some() {
            return Ok(id);
        }
        let entry = &self.operations.dialects[dialect.index()];
        let closest = closest_name(name, entry.table.iter().map(OpDecl::name)).filter(|&close| close != name);
        Err(GraphError::UnknownOperation {
            dialect: entry.name.to_string(),
            name: name.to_owned(),
            closest: closest.map(str::to_owned),
        })
    }

    /// Like [`op_id`](Self::op_id), but an undeclared name gives an *opaque* operation, which accepts any
    /// operands and attributes. Readers use this to keep what they do not know.
    #[inline]
    pub fn op_id_or_opaque(&mut self, dialect: DialectId, name: &str) -> Result<OpId, GraphError> {
        let Some(entry) = self.operations.dialects.get(dialect.index()) else { return Err(GraphError::ForeignId) };
        entry.used.get(name).copied().map_or_else(|| self.add_operation(dialect, name), Ok)
    }

    #[cold]
    fn add_operation(&mut self, dialect: DialectId, name: &str) -> Result<OpId, GraphError> {
        let entry = &self.operations.dialects[dialect.index()];
        if let Status::Clashing(ours) = entry.status {
            return Err(GraphError::VersionClash { dialect: entry.name.to_string(), ours, theirs: entry.version });
        }
        let (position, declared) = entry.table.locate(name, entry.version).unzip();
        let decl = declared.cloned().unwrap_or_else(|| Arc::new(OpDecl::opaque(name)));
        let model = decl.model().map(|model| {
            let dialects = &mut self.operations.dialects;
            dialects.push(DialectEntry::new(&model.dialect, model.version, model.table.clone(), Status::Unlisted));
            let unlisted = DialectId::new(dialects.len() - 1);
            self.add_operation(unlisted, &model.name)
        });
        let (model, id) = (model.transpose()?, OpId::new(self.operations.ops.len()));
        self.operations.ops.push(OpEntry { dialect, decl, position, model });
        let used = &mut self.operations.dialects[dialect.index()].used;
        used.reserve(if used.is_empty() { self.operations.ops.capacity() } else { 0 });
        used.insert(name.into(), id);
        Ok(id)
    }

    /// The operation with this id.
    #[inline]
    pub fn operation(&self, id: OpId) -> Result<Op<'_>, GraphError> {
        if id.index() < self.operations.ops.len() { Ok(self.known_operation(id)) } else { Err(GraphError::ForeignId) }
    }

    /// Every operation that the graph has given an id, in the order of those.
    pub fn operations(&self) -> impl ExactSizeIterator<Item = Op<'_>> {
        (0..self.operations.ops.len()).map(|index| self.known_operation(OpId::new(index)))
    }

    #[inline]
    pub(super) fn known_operation(&self, id: OpId) -> Op<'_> {
        let entry = &self.operations.ops[id.index()];
        Op { id, entry, dialect: &self.operations.dialects[entry.dialect.index()] }
    }
}

/// An operation as one graph knows it. It prints as `dialect.name`.
#[derive(Clone, Copy)]
pub struct Op<'g> {
    id: OpId,
    entry: &'g OpEntry,
    dialect: &'g DialectEntry,
}

impl<'g> Op<'g> {
    /// The id.
    #[inline]
    pub fn id(self) -> OpId {
        self.id
    }

    /// The name, without the dialect's.
    #[inline]
    pub fn name(self) -> &'g str {
        self.entry.decl.name()
    }

    /// The dialect's name. Pull, Push and yield are in `core`.
    #[inline]
    pub fn dialect(self) -> &'g str {
        &self.dialect.name
    }

    /// The version of the dialect that the graph uses, or `None` for the newest.
    #[inline]
    pub fn version(self) -> Option<u32> {
        self.dialect.version
    }

    /// The declaration.
    #[inline]
    pub fn decl(self) -> &'g OpDecl {
        &self.entry.decl
    }

    /// Whether no dialect declares this operation.
    pub fn is_opaque(self) -> bool {
        self.entry.position.is_none() && self.id.role() == Role::Operation
    }

    pub(super) fn model(self) -> Option<OpId> {
        self.entry.model
    }

    /// The operations that the graph knows its dialect to have.
    pub fn siblings(self) -> &'g OpTable {
        &self.dialect.table
    }

    /// Where `table` declares this operation, for tables that run parallel to it. For the table that the graph
    /// was built from, this takes no lookup.
    #[inline]
    pub fn position_in(self, table: &OpTable) -> Option<usize> {
        if self.dialect.table.is(table) {
            self.entry.position
        } else {
            table.locate(self.name(), self.version()).map(|(position, _)| position)
        }
    }
}

impl fmt::Display for Op<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.dialect(), self.name())
    }
}

impl fmt::Debug for Op<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}
