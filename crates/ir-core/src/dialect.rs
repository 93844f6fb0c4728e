//! Dialects, and their operations declared as data.
//!
//! The verifier, the text form and the matcher work from these declarations alone, so they serve any dialect.

use std::fmt;
use std::ops::{Bound, RangeBounds, RangeFrom, RangeInclusive};
use std::sync::Arc;

use smallvec::SmallVec;
use smol_str::SmolStr;

use crate::name::{Name, Wanted};
use crate::{AttrKind, Attribute, Node, OpTable, SizeArithmetic, Tensor};

/// A named set of operations. Two dialects are the same if their names are.
pub trait Dialect {
    /// The name, which comes before an operation's as in `canonical.conv2d`.
    fn name(&self) -> &str;

    /// The operations. A graph asks once, and keeps the table.
    fn operations(&self) -> OpTable;

    /// The newest version whose operations are known, if the dialect has versions that count from 1.
    fn newest_version(&self) -> Option<u32> {
        None
    }

    /// How the dialect computes with sizes at run time, if it can.
    fn size_arithmetic(&self) -> Option<&dyn SizeArithmetic> {
        None
    }
}

/// How many operands, results or regions an operation takes: `2`, `1..=3` or `1..`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Arity {
    min: usize,
    max: usize,
}

impl Arity {
    /// The least number.
    pub fn min(self) -> usize {
        self.min
    }

    /// The greatest number, if there is one.
    pub fn max(self) -> Option<usize> {
        (self.max != usize::MAX).then_some(self.max)
    }

    /// Whether `count` is allowed.
    #[inline]
    pub fn contains(self, count: usize) -> bool {
        self.min <= count && count <= self.max
    }
}

impl From<usize> for Arity {
    fn from(count: usize) -> Self {
        Self { min: count, max: count }
    }
}

impl From<RangeInclusive<usize>> for Arity {
    fn from(range: RangeInclusive<usize>) -> Self {
        Self { min: *range.start(), max: *range.end() }
    }
}

impl From<RangeFrom<usize>> for Arity {
    fn from(range: RangeFrom<usize>) -> Self {
        Self { min: range.start, max: usize::MAX }
    }
}

impl fmt::Display for Arity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.max() {
            None => write!(f, "at least {}", self.min),
            Some(max) if max == self.min => write!(f, "{max}"),
            Some(max) => write!(f, "{} to {max}", self.min),
        }
    }
}

/// One attribute of an operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AttrDecl {
    name: Name,
    kind: AttrKind,
    default: Option<Attribute>,
}

impl AttrDecl {
    /// The name.
    #[inline]
    pub fn name(&self) -> &str {
        self.name.as_str()
    }

    /// What it accepts.
    #[inline]
    pub fn kind(&self) -> AttrKind {
        self.kind
    }

    /// The value that it has when a node leaves it out. A required attribute has none.
    #[inline]
    pub fn default_value(&self) -> Option<&Attribute> {
        self.default.as_ref()
    }
}

/// How the nodes of an operation hold a constant, where one attribute does not say it all.
pub trait ConstantForm: Send + Sync {
    /// The tensor that the node gives, if it is a constant.
    fn tensor(&self, node: Node<'_>) -> Option<Tensor>;

    /// The attributes of a new node that gives `tensor`, if the operation can.
    fn attributes(&self, tensor: &Tensor) -> Option<Vec<(&str, Attribute)>>;
}

impl fmt::Debug for dyn ConstantForm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ConstantForm")
    }
}

/// Forms are code, so each equals only itself.
impl PartialEq for dyn ConstantForm {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::addr_eq(self, other)
    }
}

impl Eq for dyn ConstantForm {}

struct HeldIn(SmolStr);

impl ConstantForm for HeldIn {
    fn tensor(&self, node: Node<'_>) -> Option<Tensor> {
        node.attr(&self.0)?.get::<&Tensor>().cloned()
    }

    fn attributes(&self, tensor: &Tensor) -> Option<Vec<(&str, Attribute)>> {
        Some(vec![(&self.0, tensor.clone().into())])
    }
}

/// The operation of another dialect that a declaration is modelled on.
#[derive(Debug)]
pub(crate) struct Model {
    pub dialect: SmolStr,
    pub version: Option<u32>,
    pub table: OpTable,
    pub name: SmolStr,
}

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        (&self.dialect, self.version, &self.name) == (&other.dialect, other.version, &other.name)
    }
}

impl Eq for Model {}

/// The signature of an operation.
///
/// A new one is pure, exists in every version, and has one result and nothing else.
///
/// ```
/// use ir_core::{AttrKind, OpDecl};
///
/// let concat = OpDecl::new("concat").operands(1..).attr_or("axis", AttrKind::Int, 0);
/// assert!(concat.operand_count().contains(3));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct OpDecl {
    name: SmolStr,
    operands: Arity,
    omissible: SmallVec<[usize; 2]>,
    results: Arity,
    regions: Arity,
    attrs: Vec<AttrDecl>,
    /// How many of `attrs` have no default.
    pub(crate) required_attrs: usize,
    takes_other_attrs: bool,
    is_pure: bool,
    is_commutative: bool,
    constant: Option<Arc<dyn ConstantForm>>,
    model: Option<Arc<Model>>,
    versions: (Bound<u32>, Bound<u32>),
}

// It holds trait objects, which hide from the compiler that a panic cannot leave it half changed.
impl std::panic::UnwindSafe for OpDecl {}
impl std::panic::RefUnwindSafe for OpDecl {}

impl OpDecl {
    /// Starts a declaration.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            operands: 0.into(),
            omissible: SmallVec::new(),
            results: 1.into(),
            regions: 0.into(),
            attrs: Vec::new(),
            required_attrs: 0,
            takes_other_attrs: false,
            is_pure: true,
            is_commutative: false,
            constant: None,
            model: None,
            versions: (Bound::Unbounded, Bound::Unbounded),
        }
    }

    /// Starts a declaration as a copy of the operation `op` of another dialect, in a version of that or in its newest.
    ///
    /// Its nodes can then be [seen as that operation's](crate::Node::as_model). It is `None` if there is no such `op`.
    pub fn modelled_on(name: &str, dialect: &(impl Dialect + ?Sized), op: &str, version: Option<u32>) -> Option<Self> {
        let table = dialect.operations();
        let decl = Self { name: name.into(), ..table.find(op, version)?.clone() }.versions(..);
        Some(Self {
            model: Some(Arc::new(Model { dialect: dialect.name().into(), version, table, name: op.into() })),
            ..decl
        })
    }

    pub(crate) fn model(&self) -> Option<&Model> {
        self.model.as_deref()
    }

    /// What stands in for an operation that no dialect declares: it accepts anything and may have effects.
    pub(crate) fn opaque(name: &str) -> Self {
        Self::new(name).operands(0..).results(0..).regions(0..).other_attrs().impure()
    }

    /// Sets the number of operands. Those past the least number may also be absent in the middle.
    pub fn operands(self, count: impl Into<Arity>) -> Self {
        Self { operands: count.into(), ..self }
    }

    /// Lets an operand be absent although a required one follows it.
    pub fn omissible(mut self, operand: usize) -> Self {
        self.omissible.push(operand);
        self
    }

    /// Sets the number of results.
    pub fn results(self, count: impl Into<Arity>) -> Self {
        Self { results: count.into(), ..self }
    }

    /// Sets the number of regions.
    pub fn regions(self, count: impl Into<Arity>) -> Self {
        Self { regions: count.into(), ..self }
    }

    /// Adds a required attribute. Like the other ways to add one, this replaces any of the same name.
    pub fn attr(self, name: &str, kind: AttrKind) -> Self {
        self.declare(AttrDecl { name: name.into(), kind, default: None })
    }

    #[inline]
    fn declare(mut self, attr: AttrDecl) -> Self {
        self.required_attrs += usize::from(attr.default.is_none());
        match self.attrs.iter_mut().find(|known| known.name == attr.name) {
            Some(known) => self.required_attrs -= usize::from(std::mem::replace(known, attr).default.is_none()),
            None => self.attrs.push(attr),
        }
        self
    }

    /// Adds an attribute with a default.
    pub fn attr_or(self, name: &str, kind: AttrKind, default: impl Into<Attribute>) -> Self {
        self.declare(AttrDecl { name: name.into(), kind, default: Some(default.into()) })
    }

    /// Adds an attribute whose default is [`Attribute::None`].
    pub fn optional_attr(self, name: &str, kind: AttrKind) -> Self {
        self.attr_or(name, kind, Attribute::None)
    }

    /// Allows attributes besides those declared.
    pub fn other_attrs(self) -> Self {
        Self { takes_other_attrs: true, ..self }
    }

    /// Says that the operation has effects or is random, so that it is never merged with its like or dropped.
    pub fn impure(self) -> Self {
        Self { is_pure: false, ..self }
    }

    /// Says that the order of the operands does not matter.
    pub fn commutative(self) -> Self {
        Self { is_commutative: true, ..self }
    }

    /// Says that the operation is a constant, held in this attribute. The attribute is added if it is not declared.
    pub fn constant(self, attribute: &str) -> Self {
        let declared = if self.find_attr(attribute).is_some() { self } else { self.attr(attribute, AttrKind::Tensor) };
        declared.constant_in(HeldIn(attribute.into()))
    }

    /// Says that the operation is a constant, held in a form of the dialect's own.
    pub fn constant_in(self, form: impl ConstantForm + 'static) -> Self {
        Self { constant: Some(Arc::new(form)), ..self }
    }

    /// Sets the versions of the dialect in which this declaration holds.
    pub fn versions(self, versions: impl RangeBounds<u32>) -> Self {
        Self { versions: (versions.start_bound().cloned(), versions.end_bound().cloned()), ..self }
    }

    /// The name, without the dialect's.
    #[inline]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of operands.
    #[inline]
    pub fn operand_count(&self) -> Arity {
        self.operands
    }

    /// Whether this operand may be absent.
    pub fn may_omit(&self, operand: usize) -> bool {
        operand >= self.operands.min || self.omissible.contains(&operand)
    }

    /// The number of results.
    #[inline]
    pub fn result_count(&self) -> Arity {
        self.results
    }

    /// The number of regions.
    #[inline]
    pub fn region_count(&self) -> Arity {
        self.regions
    }

    /// The attributes.
    #[inline]
    pub fn attrs(&self) -> &[AttrDecl] {
        &self.attrs
    }

    /// The attribute of this name.
    #[inline]
    pub fn find_attr(&self, name: &str) -> Option<&AttrDecl> {
        self.wanted_attr(Wanted::new(name))
    }

    #[inline]
    pub(crate) fn wanted_attr(&self, name: Wanted<'_>) -> Option<&AttrDecl> {
        self.attrs.iter().find(|attr| attr.name.is(name))
    }

    /// Whether attributes besides those declared are allowed.
    pub fn takes_other_attrs(&self) -> bool {
        self.takes_other_attrs
    }

    /// Whether the results depend on nothing but the operands, and nothing else happens.
    pub fn is_pure(&self) -> bool {
        self.is_pure
    }

    /// Whether the order of the operands does not matter.
    pub fn is_commutative(&self) -> bool {
        self.is_commutative
    }

    /// Whether the operation was declared a [constant](Self::constant).
    pub fn is_constant(&self) -> bool {
        self.constant.is_some()
    }

    pub(crate) fn constant_form(&self) -> Option<&Arc<dyn ConstantForm>> {
        self.constant.as_ref()
    }

    /// Whether this declaration holds in a version of its dialect.
    pub fn exists_in(&self, version: u32) -> bool {
        self.versions.contains(&version)
    }
}

/// A dialect whose operations replace those of the same name in another, and add to the rest.
#[derive(Clone, Debug)]
pub struct Overlay {
    name: SmolStr,
    operations: OpTable,
    newest_version: Option<u32>,
}

impl Overlay {
    /// The operations of `top` and the others of `base`, under the name of `top`.
    pub fn new(top: &dyn Dialect, base: &dyn Dialect) -> Self {
        let replacements = top.operations();
        let mut operations = replacements.clone();
        for kept in base.operations().iter().filter(|decl| replacements.find(decl.name(), None).is_none()) {
            operations.push(kept.clone());
        }
        Self { name: top.name().into(), operations, newest_version: top.newest_version().max(base.newest_version()) }
    }
}

impl Dialect for Overlay {
    fn name(&self) -> &str {
        &self.name
    }

    fn operations(&self) -> OpTable {
        self.operations.clone()
    }

    fn newest_version(&self) -> Option<u32> {
        self.newest_version
    }
}
