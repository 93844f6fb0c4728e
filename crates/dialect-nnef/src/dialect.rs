//! The names of the built-in dialects. [`mod@crate::rules`] gives them their operations and rules.

/// What the names of tract's extensions and operations start with.
pub(crate) const TRACT_PREFIX: &str = "tract_";

/// tract signs what it writes with this fragment, even if it needs no extension.
pub(crate) const TRACT_SIGNATURE: &str = "tract_core_properties";

/// The dialect `nnef`: the standard's operations, compound ones included, under their own names.
///
/// It is its own [`ShapeRule`](shape_infer::ShapeRule).
#[derive(Clone, Copy, Debug, Default)]
pub struct Nnef;

/// One of tract's registries, as a dialect of the same name. A document's `tract_core_cast` is `cast` in
/// [`Tract::Core`].
///
/// Each is its own [`ShapeRule`](shape_infer::ShapeRule).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Tract {
    /// `tract_core`
    Core,
    /// `tract_transformers`
    Transformers,
    /// `tract_onnx`
    Onnx,
    /// `tract_pulse`
    Pulse,
    /// `tract_extra`
    Extra,
}

impl Nnef {
    pub(crate) const fn dialect_name(self) -> &'static str {
        "nnef"
    }
}

impl Tract {
    /// Every registry that has rules.
    pub const ALL: &[Self] = &[Self::Core, Self::Transformers, Self::Onnx, Self::Pulse, Self::Extra];

    pub(crate) const fn dialect_name(self) -> &'static str {
        match self {
            Self::Core => "tract_core",
            Self::Transformers => "tract_transformers",
            Self::Onnx => "tract_onnx",
            Self::Pulse => "tract_pulse",
            Self::Extra => "tract_extra",
        }
    }
}
