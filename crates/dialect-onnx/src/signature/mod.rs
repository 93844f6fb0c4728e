//! What each operator takes and gives, in every opset, read from the tables beside this file.
//!
//! ```text
//! Clip@11 (input: T, min?: T, max?: T) -> (output: T)
//!   T in float integer@12 bf16@13
//! Softmax@1 (input: T) -> (output: T)
//!   T in float bf16@13
//!   axis@..12: int = 1, axis@13: int = -1
//! ```
//!
//! - `@11`, `@..12` and `@6..8` limit anything to those opsets, both ends included.
//! - After an operand or result, `?` is optional, `+` is one or more and `*` is any number. Its type is an
//!   element type, a variable, or `any`, which leaves it to the operator's rule.
//! - `T in` lists the element types that a variable may stand for, singly or by the groups of [`parse`].
//! - An attribute is required unless it has a `?` or a default. One of kind `graph` is a region of the node,
//!   and the attribute holds that region's index.
//! - `is commutative` and `is impure` are for rewrites. `is extensible` allows attributes that are not listed.
//!
//! Each domain has a table. `onnxruntime.txt` holds what that runtime adds to the default domain.
//! `scripts/check_operators.py` compares them all with the schemas of `onnx` and `onnxruntime`.

mod parse;
mod table;

use std::fmt;
use std::ops::RangeInclusive;

use ir_core::{Arity, AttrKind, Attribute, DType, OpDecl};
use smallvec::SmallVec;

pub(crate) use parse::parse;
pub(crate) use table::Table;

type Versions = RangeInclusive<u32>;

/// One operator, over a run of opsets in which its operands and results stay the same.
pub(crate) struct Signature {
    pub(crate) name: &'static str,
    versions: Versions,
    pub(crate) operands: Parameters,
    pub(crate) results: Parameters,
    pub(crate) variables: Vec<Variable>,
    attributes: Vec<AttributeSignature>,
    commutative_in: Option<Versions>,
    is_impure: bool,
    is_extensible: bool,
}

/// The operands or the results of an operator.
pub(crate) struct Parameters(Vec<Parameter>);

pub(crate) struct Parameter {
    pub(crate) name: &'static str,
    pub(crate) count: Count,
    pub(crate) element: Element,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Count {
    One,
    Optional,
    AtLeastOne,
    AnyNumber,
}

/// What a signature says of a parameter's type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Element {
    /// Nothing: it need not even be a tensor.
    Any,
    /// A tensor of this element type.
    Fixed(DType),
    /// A tensor whose element type is the signature's variable at this index.
    Variable(usize),
}

/// An element type that several parameters share.
pub(crate) struct Variable {
    name: &'static str,
    /// What it may stand for in every opset of its signature, and in only some.
    always: DTypeSet,
    choices: Vec<(Versions, DTypeSet)>,
}

struct AttributeSignature {
    name: &'static str,
    versions: Versions,
    kind: AttrKind,
    is_graph: bool,
    /// `None` for a required attribute.
    default: Option<Attribute>,
}

/// A set of element types.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct DTypeSet(u64);

impl DTypeSet {
    const fn of(dtypes: &[DType]) -> Self {
        match dtypes {
            [] => Self(0),
            [first, others @ ..] => Self(1 << *first as u32 | Self::of(others).0),
        }
    }

    #[inline]
    pub(crate) fn contains(self, dtype: DType) -> bool {
        self.0 & Self::from(dtype).0 != 0
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = DType> {
        DType::ALL.iter().copied().filter(move |&dtype| self.contains(dtype))
    }

    /// The member, if there is just one.
    pub(crate) fn only(self) -> Option<DType> {
        self.0.is_power_of_two().then(|| self.iter().next()).flatten()
    }
}

impl From<DType> for DTypeSet {
    #[inline]
    fn from(dtype: DType) -> Self {
        Self(1 << dtype as u32)
    }
}

impl FromIterator<DTypeSet> for DTypeSet {
    #[inline]
    fn from_iter<I: IntoIterator<Item = DTypeSet>>(sets: I) -> Self {
        Self(sets.into_iter().fold(0, |union, set| union | set.0))
    }
}

impl fmt::Display for DTypeSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.iter().map(DType::name).collect::<Vec<_>>().join(", "))
    }
}

impl Variable {
    /// The element types that it may stand for in an opset.
    #[inline]
    pub(crate) fn allowed(&self, version: u32) -> DTypeSet {
        let added = self.choices.iter().filter(|(versions, _)| versions.contains(&version));
        added.map(|&(_, set)| set).chain([self.always]).collect()
    }

    #[inline]
    pub(crate) fn allows(&self, dtype: DType, version: u32) -> bool {
        self.always.contains(dtype)
            || self.choices.iter().any(|(versions, set)| set.contains(dtype) && versions.contains(&version))
    }
}

impl Count {
    pub(crate) fn is_variadic(self) -> bool {
        matches!(self, Self::AtLeastOne | Self::AnyNumber)
    }
}

impl Parameters {
    /// The parameter that a node's operand or result at `index` belongs to.
    #[inline]
    pub(crate) fn get(&self, index: usize) -> Option<&Parameter> {
        self.0.get(index).or_else(|| self.0.last().filter(|last| last.count.is_variadic()))
    }

    /// The position and parameter of each of a node's `count` operands or results.
    #[inline]
    pub(crate) fn of(&self, count: usize) -> impl Iterator<Item = (usize, &Parameter)> {
        (0..count).map_while(|index| Some((index, self.get(index)?)))
    }

    fn arity(&self) -> Arity {
        let required = self.0.iter().rposition(|parameter| matches!(parameter.count, Count::One | Count::AtLeastOne));
        let least = required.map_or(0, |last| last + 1);
        if self.get(self.0.len()).is_some() { (least..).into() } else { (least..=self.0.len()).into() }
    }
}

impl Signature {
    pub(crate) const MOST_VARIABLES: usize = 6;

    /// Whether the attribute of this name stands for a region.
    pub(crate) fn is_graph(&self, name: &str) -> bool {
        self.attributes.iter().any(|attribute| attribute.is_graph && attribute.name == name)
    }

    /// One declaration for each run of opsets in which the attributes stay the same too.
    pub(crate) fn declarations(&self) -> impl Iterator<Item = OpDecl> {
        let spans = self.attributes.iter().map(|attribute| &attribute.versions).chain(&self.commutative_in);
        let changes = spans.flat_map(|versions| [*versions.start(), versions.end().saturating_add(1)]);
        let mut starts: SmallVec<[u32; 8]> =
            changes.filter(|at| self.versions.contains(at) && *at != u32::MAX).collect();
        starts.push(*self.versions.start());
        starts.sort_unstable();
        starts.dedup();
        (0..starts.len()).map(move |run| {
            let last = starts.get(run + 1).map_or(*self.versions.end(), |next| next - 1);
            self.declaration(starts[run]).versions(starts[run]..=last)
        })
    }

    fn declaration(&self, version: u32) -> OpDecl {
        let mut decl = OpDecl::new(self.name).operands(self.operands.arity()).results(self.results.arity());
        for index in 0..self.operands.arity().min() {
            if self.operands.0[index].count == Count::Optional {
                decl = decl.omissible(index);
            }
        }
        let (mut required_regions, mut regions) = (0, 0);
        for attribute in self.attributes.iter().filter(|attribute| attribute.versions.contains(&version)) {
            regions += usize::from(attribute.is_graph);
            required_regions += usize::from(attribute.is_graph && attribute.default.is_none());
            decl = match &attribute.default {
                Some(default) => decl.attr_or(attribute.name, attribute.kind, default),
                None => decl.attr(attribute.name, attribute.kind),
            };
        }
        if self.commutative_in.as_ref().is_some_and(|versions| versions.contains(&version)) {
            decl = decl.commutative();
        }
        if self.is_impure {
            decl = decl.impure();
        }
        if self.is_extensible {
            decl = decl.other_attrs();
        }
        if self.name == "Constant" {
            decl = crate::constant::declare(decl);
        }
        decl.regions(required_regions..=regions)
    }
}
