//! Writes the outermost message: versions, imports, functions and preconditions.

use indexmap::IndexSet;
use ir_core::{Constraint, Dialect, Dim, RegionId};

use super::{Writer, Written};
use crate::Domain;
use crate::proto::{Edit, FunctionProto, GraphProto, Message, ModelProto, key_and_value};
use crate::read::dialect_name;

/// The key of the model's metadata that holds the graph's preconditions, one a line.
pub(crate) const PRECONDITION: &str = "shapewright.preconditions";

/// For a model that has none: the IR version that came with each of these opsets of the default domain.
const IR_VERSIONS: [(u32, i64); 7] = [(0, 8), (19, 9), (21, 10), (23, 11), (24, 12), (25, 13), (28, 14)];

/// The opset for a graph that names none, since a model must import one.
const PLAIN_OPSET: u32 = 17;
const RELEASED_OPSET: u32 = 28;

impl<'g> Writer<'_, 'g> {
    pub(super) fn model(&mut self, original: &'g [u8], main: &GraphProto<'g>) -> Written<Message<'g>> {
        let graph = self.region(self.graph.main(), &self.original.graphs, main)?;
        let mut edit = Edit::of(original);
        edit.set_nested(ModelProto::GRAPH, graph);
        if original.is_empty() {
            let opset = self.default_opset();
            let ir_version = IR_VERSIONS.iter().rfind(|(first, _)| *first <= opset).map_or(0, |&(_, version)| version);
            edit.set_int(ModelProto::IR_VERSION, ir_version).change_text(ModelProto::PRODUCER_NAME, "", "shapewright");
        }
        edit.set(ModelProto::OPSET_IMPORT, self.imports(original)?);
        edit.set(ModelProto::METADATA, self.metadata());
        edit.set(ModelProto::FUNCTIONS, self.functions());
        Ok(edit.finish()?)
    }

    /// Before IR version 4, every initializer must be listed among its graph's inputs too.
    pub(super) fn lists_initializers_as_inputs(&self) -> bool {
        !self.original.graphs.is_empty() && self.original.ir_version < 4
    }

    /// A nested graph could not list a new one, since the node that owns it decides its inputs.
    pub(super) fn may_have_initializers(&self, region: RegionId) -> bool {
        region == RegionId::MAIN || !self.lists_initializers_as_inputs()
    }

    pub(super) fn default_opset(&self) -> u32 {
        let known = self.graph.dialects().find(|(name, _)| *name == Domain::Default.name());
        known.map_or(PLAIN_OPSET, |(_, version)| version.unwrap_or_else(|| self.opset_for_newest()))
    }

    /// Runtimes refuse the opset that is still in development, so a graph gets it only if some node needs it.
    fn opset_for_newest(&self) -> u32 {
        let mut ops = self.graph.nodes().map(|node| node.op()).filter(|op| op.dialect() == Domain::Default.name());
        if ops.all(|op| op.decl().exists_in(RELEASED_OPSET)) { RELEASED_OPSET } else { Domain::Default.newest_opset() }
    }

    pub(super) fn imports_domain(&self, dialect: &str) -> bool {
        self.original.opsets.iter().any(|opset| dialect_name(opset.domain) == dialect)
    }

    /// The original's imports, and one for each further domain that was written.
    fn imports(&mut self, original: &'g [u8]) -> Written<Message<'g>> {
        let mut imports = Message::new();
        for import in crate::proto::repeated_in(original, ModelProto::OPSET_IMPORT)? {
            imports.put(ModelProto::OPSET_IMPORT, import);
        }
        if original.is_empty() {
            self.domains.retain(|(dialect, _)| *dialect != Domain::Default.name());
            imports.put(ModelProto::OPSET_IMPORT, Message::new().text(1, "").int(2, self.default_opset().into()));
        }
        let mut last = None;
        for &(dialect, version) in self.domains.iter().filter(|(dialect, _)| !self.imports_domain(dialect)) {
            let newest = || Domain::of_dialect(dialect).map_or(1, Domain::newest_opset);
            if last.replace(dialect) != Some(dialect) {
                let import = Message::new().text(1, domain_name(dialect)).int(2, version.unwrap_or_else(newest).into());
                imports.put(ModelProto::OPSET_IMPORT, import);
            }
        }
        Ok(imports)
    }

    fn metadata(&self) -> Message<'g> {
        let mut metadata = Message::new();
        for &entry in
            self.original.metadata.iter().filter(|entry| !matches!(key_and_value(entry), Ok((PRECONDITION, _))))
        {
            metadata.put(ModelProto::METADATA, entry);
        }
        let preconditions = self.graph.written_preconditions().chain(self.formulas_of_inputs());
        let fixed = preconditions.map(|it| it.substitute(|symbol| self.declarations.fixed(symbol)));
        let open = fixed.filter(|it| it.evaluate(|_| None) != Some(true) && !it.sizes().any(Dim::is_unknown));
        let lines: Vec<String> = open.map(|precondition| precondition.to_string()).collect();
        if !lines.is_empty() {
            metadata.put(ModelProto::METADATA, Message::new().text(1, PRECONDITION).text(2, lines.join("\n")));
        }
        metadata
    }

    /// ONNX has only names for sizes, so an input of size `2*n` gets that name. These say what each such name means.
    fn formulas_of_inputs(&self) -> Vec<Constraint> {
        let mut sizes = IndexSet::new();
        for ty in self.graph.inputs().filter_map(|(_, input)| input.declared_type()) {
            let is_formula = |size: &&Dim| size.is_symbolic() && size.as_symbol().is_none() && !size.has_fresh_symbol();
            let is_named_so = |size: &&Dim| size.symbols().iter().all(|it| self.declarations.fixed(it).is_none());
            sizes.extend(ty.dims().unwrap_or_default().iter().filter(is_formula).filter(is_named_so));
        }
        sizes.into_iter().map(|size| Constraint::equal(Dim::named(&size.to_string()), size)).collect()
    }

    /// The original's functions. They go once their calls have been written inline, unless some call is left.
    fn functions(&self) -> Message<'g> {
        let is_spent = |function: &FunctionProto<'g>| {
            self.called.is_empty() && self.inlined.contains(&[function.domain, function.name])
        };
        let mut functions = Message::new();
        // One function may call another, so they stay or go together.
        if !self.original.functions.iter().any(is_spent) {
            self.original.functions.iter().for_each(|function| functions.put(ModelProto::FUNCTIONS, function.message));
        }
        functions
    }
}

/// What a file calls the domain of a dialect.
pub(super) fn domain_name(dialect: &str) -> &str {
    if dialect == Domain::Default.name() { "" } else { dialect }
}
