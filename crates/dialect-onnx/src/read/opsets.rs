//! Finds the dialect and operation that a node's domain and type stand for.

use ir_core::{Diagnostic, Dialect, DialectId, OpId};
use rustc_hash::FxHashMap;

use super::attribute::Attributes;
use super::{Reader, Step};
use crate::Domain;
use crate::proto::{ModelProto, NodeProto};

/// What a model imports, and which of that its graph has come to use.
pub(super) struct Opsets<'a> {
    versions: FxHashMap<&'a str, i64>,
    custom: &'a [&'a dyn Dialect],
    dialects: FxHashMap<&'a str, DialectId>,
    /// The default domain's, which nearly every node asks for.
    default: Option<DialectId>,
    /// Whether some opset in use is newer than any that we know.
    has_newer: bool,
}

/// The name of a domain's dialect.
pub(super) fn dialect_name(domain: &str) -> &str {
    if domain.is_empty() || domain == "ai.onnx" { Domain::Default.name() } else { domain }
}

impl<'a> Opsets<'a> {
    pub(super) fn new(model: &ModelProto<'a>, custom: &'a [&'a dyn Dialect]) -> Self {
        // A function's imports must mean the same as the model's, so they count only where the model has none.
        let imports = model.functions.iter().flat_map(|function| &function.opsets).chain(&model.opsets);
        let versions = imports.map(|opset| (dialect_name(opset.domain), opset.version)).collect();
        Self { versions, custom, dialects: FxHashMap::default(), default: None, has_newer: false }
    }

    /// The opset of a dialect that the model imports.
    pub(super) fn version(&self, dialect: &str) -> Option<u32> {
        self.versions.get(dialect).map(|&version| u32::try_from(version.max(0)).unwrap_or(u32::MAX))
    }
}

impl<'a> Reader<'a> {
    /// An operator of the default domain, for a node that the reader adds.
    pub(super) fn default_operator(&mut self, name: &str) -> Step<OpId> {
        let dialect = self.dialect("");
        Ok(self.graph.op_id_or_opaque(dialect, name)?)
    }

    #[inline]
    pub(super) fn operator(&mut self, node: &NodeProto<'a>) -> Step<OpId> {
        let dialect = self.dialect(node.domain);
        Ok(self.graph.op_id_or_opaque(dialect, node.op_type)?)
    }

    /// In an opset newer than ours, a node that does not fit its operator is not at fault: the operator has
    /// changed. This gives an opaque one in its place.
    #[inline]
    pub(super) fn unless_changed(&mut self, op: OpId, node: &NodeProto<'a>, attributes: &Attributes<'a>) -> Step<OpId> {
        if !self.opsets.has_newer {
            return Ok(op);
        }
        let known = self.graph.operation(op)?;
        let (decl, version) = (known.decl(), known.version());
        let is_newer = Domain::of_dialect(known.dialect()).is_some_and(|domain| version > Some(domain.newest_opset()));
        let fits = decl.operand_count().contains(node.inputs.len())
            && decl.result_count().contains(node.outputs.len())
            && attributes.values.iter().all(|(name, _)| decl.find_attr(name).is_some());
        if fits || !is_newer || known.is_opaque() {
            return Ok(op);
        }
        let dialect = self.graph.add_opaque_dialect(&format!("{}.newer", known.dialect()), version);
        Ok(self.graph.op_id_or_opaque(dialect, node.op_type)?)
    }

    #[inline]
    fn dialect(&mut self, domain: &'a str) -> DialectId {
        if let (true, Some(dialect)) = (domain.is_empty(), self.opsets.default) {
            return dialect;
        }
        let name = dialect_name(domain);
        let dialect = self.opsets.dialects.get(name).copied().unwrap_or_else(|| self.add_dialect(name));
        if domain.is_empty() {
            self.opsets.default = Some(dialect);
        }
        dialect
    }

    fn add_dialect(&mut self, name: &'a str) -> DialectId {
        let version = self.opsets.version(name);
        let dialect = if let Some(domain) = Domain::of_dialect(name) {
            self.check_opset(domain);
            self.graph.add_dialect(&domain, Some(version.unwrap_or(domain.newest_opset())))
        } else if let Some(&custom) = self.opsets.custom.iter().find(|custom| custom.name() == name) {
            self.graph.add_dialect(custom, version)
        } else {
            self.graph.add_opaque_dialect(name, version)
        };
        self.opsets.dialects.insert(name, dialect);
        dialect
    }

    fn check_opset(&mut self, domain: Domain) {
        let (name, newest) = (domain.name(), i64::from(domain.newest_opset()));
        let diagnostic = match self.opsets.versions.get(name).copied() {
            None => Diagnostic::warning(format!("the model does not import `{name}`; opset {newest} is taken")),
            Some(version) if version < 1 => Diagnostic::error(format!("there is no opset {version} of `{name}`")),
            Some(version) if version > newest => {
                self.opsets.has_newer = true;
                Diagnostic::warning(format!("opset {version} of `{name}` is not known; the rules of {newest} are used"))
            }
            Some(_) => return,
        };
        self.diagnostics.push(diagnostic);
    }
}
