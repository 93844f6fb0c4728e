//! Finds the dialect and operation that a node's domain and type stand for.

use ir_core::{Diagnostic, Dialect, DialectId, OpId, Overlay};
use rustc_hash::FxHashMap;
use shape_infer::ShapeRule;

use super::attribute::Attributes;
use super::{Reader, Step, Stop};
use crate::Domain;
use crate::proto::{ModelProto, NodeProto};

/// What a model imports, and which of that its graph has come to use.
pub(super) struct Opsets<'a> {
    versions: FxHashMap<&'a str, i64>,
    custom: &'a [&'a dyn Dialect],
    dialects: FxHashMap<&'a str, DialectId>,
    /// A cache of the default domain's operators, which nearly every node asks for.
    recent: [Option<(&'a str, OpId)>; 128],
    /// Whether some opset in use is newer than any that we know.
    pub has_newer: bool,
}

/// Ends the name of the dialect for operators that have changed in an opset newer than ours.
pub(crate) const NEWER: &str = ".newer";

/// The name of a domain's dialect.
pub(crate) fn dialect_name(domain: &str) -> &str {
    if domain.is_empty() || domain == "ai.onnx" { Domain::Default.name() } else { domain }
}

/// Whether onnxruntime runs the operators of this dialect in a model that does not import it.
fn is_imported_implicitly(dialect: &str) -> bool {
    matches!(dialect, "onnx" | "ai.onnx.ml" | "com.microsoft" | "com.microsoft.nchwc")
}

fn not_imported(dialect: &str) -> Diagnostic {
    Diagnostic::error(format!("the model uses the domain `{dialect}`, but does not import it"))
}

impl<'a> Opsets<'a> {
    pub(super) fn new(model: &ModelProto<'a>, custom: &'a [&'a dyn Dialect]) -> Self {
        // A function's imports must mean the same as the model's, so they count only where the model has none.
        let imports = model.functions.iter().flat_map(|function| &function.opsets).chain(&model.opsets);
        let versions = imports.map(|opset| (dialect_name(opset.domain), opset.version)).collect();
        Self { versions, custom, dialects: FxHashMap::default(), recent: [None; _], has_newer: false }
    }

    /// The opset of a dialect that the model imports.
    pub(super) fn version(&self, dialect: &str) -> Option<u32> {
        self.versions.get(dialect).map(|&version| u32::try_from(version.max(0)).unwrap_or(u32::MAX))
    }
}

impl<'a> Reader<'a> {
    /// An operator of the default domain, for a node that the reader adds.
    #[inline]
    pub(super) fn default_operator(&mut self, name: &'a str) -> Step<OpId> {
        self.operator("", name)
    }

    #[inline]
    pub(super) fn operator(&mut self, domain: &'a str, name: &'a str) -> Step<OpId> {
        let [first, last] = [name.bytes().next(), name.bytes().last()].map(|letter| usize::from(letter.unwrap_or(0)));
        let place = (first * 5 + last * 11 + name.len()) % self.opsets.recent.len();
        match self.opsets.recent[place] {
            Some((known, op)) if domain.is_empty() && known == name => Ok(op),
            _ => self.look_up_operator(domain, name, place),
        }
    }

    #[inline(never)]
    fn look_up_operator(&mut self, domain: &'a str, name: &'a str, place: usize) -> Step<OpId> {
        let dialect = self.dialect(domain);
        let op = self.graph.op_id_or_opaque(dialect, name)?;
        if self.graph.operation(op)?.is_opaque() {
            self.check_is_in_no_opset(dialect_name(domain), name)?;
        }
        if domain.is_empty() {
            self.opsets.recent[place] = Some((name, op));
        }
        Ok(op)
    }

    /// Refuses an operator that only other opsets have. A name that none has may be a runtime's plug-in.
    #[cold]
    fn check_is_in_no_opset(&self, name: &str, operator: &str) -> Step<()> {
        let Some(domain) = Domain::of_dialect(name) else { return Ok(()) };
        let (operators, newest) = (domain.operations(), domain.newest_opset());
        let version = self.opsets.version(name).unwrap_or(newest);
        if !(1..=newest).contains(&version) || operators.find(operator, None).is_none() {
            return Ok(());
        }
        let has_it = |&opset: &u32| operators.find(operator, Some(opset)).is_some();
        let span = match ((version..=newest).find(has_it), (1..version).rfind(has_it)) {
            (Some(first), _) => format!("begins with opset {first}"),
            (_, Some(last)) => format!("ends with opset {last}"),
            _ => return Ok(()),
        };
        Err(Stop::invalid(format_args!("this operator {span} of `{name}`, but the model is at opset {version}")))
    }

    /// In an opset newer than ours, a node that does not fit its operator is not at fault: the operator has
    /// changed. This gives an opaque one in its place.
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
        let dialect = self.graph.add_opaque_dialect(&format!("{}{NEWER}", known.dialect()), version);
        Ok(self.graph.op_id_or_opaque(dialect, node.op_type)?)
    }

    fn dialect(&mut self, domain: &'a str) -> DialectId {
        let name = dialect_name(domain);
        self.opsets.dialects.get(name).copied().unwrap_or_else(|| self.add_dialect(name))
    }

    fn add_dialect(&mut self, name: &'a str) -> DialectId {
        let version = self.opsets.version(name);
        let custom = self.opsets.custom.iter().copied().find(|custom| custom.name() == name);
        let dialect = match (Domain::of_dialect(name), custom) {
            (Some(domain), custom) => {
                self.check_opset(domain);
                let version = Some(version.unwrap_or(domain.newest_opset()));
                match custom.filter(|_| domain.is_fallback()) {
                    Some(custom) => self.graph.add_dialect(&Overlay::new(custom, &domain), version),
                    None => self.graph.add_dialect(&domain, version),
                }
            }
            (None, Some(custom)) => self.graph.add_dialect(custom, version),
            (None, None) => {
                if version.is_none() && !is_imported_implicitly(name) {
                    self.diagnostics.push(not_imported(name));
                }
                self.graph.add_opaque_dialect(name, version)
            }
        };
        self.opsets.dialects.insert(name, dialect);
        dialect
    }

    fn check_opset(&mut self, domain: Domain) {
        let (name, newest) = (domain.name(), i64::from(domain.newest_opset()));
        let diagnostic = match self.opsets.versions.get(name).copied() {
            None if !is_imported_implicitly(name) => not_imported(name),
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
