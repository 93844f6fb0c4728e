//! Builds each ONNX model again node by node, as a compiler with its own IR would, and writes the copy.
//!
//! Run it with `cargo run --example copy_nodes -- FOLDER MODEL.onnx...`. The copies go in `FOLDER`.

use std::collections::HashMap;
use std::error::Error;
use std::path::PathBuf;

use shapewright::ir::{Graph, GraphError, Region, RegionId, Role, Value, ValueId};
use shapewright::{Loader, infer::infer, onnx};

struct Builder {
    copy: Graph,
    values: HashMap<ValueId, ValueId>,
}

impl Builder {
    fn define(&mut self, old: Value<'_>, new: ValueId) -> Result<(), GraphError> {
        self.values.insert(old.id(), new);
        self.copy.set_name(new, old.name().unwrap_or_default())?;
        self.copy.declare_type(new, old.declared_type().cloned().unwrap_or_default())
    }

    fn fill(&mut self, old: Region<'_>, new: RegionId, source: &Graph) -> Result<(), GraphError> {
        for parameter in old.parameters() {
            let own = self.copy.add_parameter(new, Default::default())?;
            self.define(parameter, own)?;
        }
        for node in old.schedule() {
            let (node, mut regions) = (source.node(node)?, Vec::new());
            for nested in node.regions() {
                regions.push(self.copy.add_region());
                self.fill(nested, regions[regions.len() - 1], source)?;
            }
            let operands: Vec<_> = node.operands().map(|operand| operand.map(|it| self.values[&it.id()])).collect();
            let (name, attributes) = (node.name().unwrap_or_default(), node.attrs().map(|(k, v)| (k, v.clone())));
            let added = match node.role() {
                Role::Pull => {
                    let input = self.copy.input(name, Default::default());
                    let pull = self.copy.value(input)?.producer().ok_or(GraphError::Structural)?.id();
                    attributes.into_iter().try_for_each(|(name, value)| self.copy.set_attr(pull, name, value))?;
                    pull
                }
                Role::Push => continue,
                Role::Yield => self.copy.set_results(new, operands.into_iter().flatten())?,
                _ => {
                    let dialect = self.copy.add_opaque_dialect(node.op().dialect(), node.op().version());
                    let op = self.copy.op_id_or_opaque(dialect, node.op().name())?;
                    let builder = self.copy.build(op).within(new).name(name).operands(operands).attrs(attributes);
                    regions
                        .into_iter()
                        .fold(builder, |it, region| it.region(region))
                        .results(node.results().len())
                        .finish()?
                }
            };
            let results: Vec<ValueId> = self.copy.node(added)?.results().map(Value::id).collect();
            node.results().zip(results).try_for_each(|(old, new)| self.define(old, new))?;
        }
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut paths = std::env::args_os().skip(1).map(PathBuf::from);
    let (folder, loader) = (paths.next().ok_or("usage: copy_nodes FOLDER MODEL.onnx...")?, Loader::new());
    for path in paths {
        let model = loader.load(&path)?;
        let mut builder = Builder { copy: Graph::new(), values: HashMap::new() };
        for (name, version) in model.graph().dialects() {
            loader
                .dialects()
                .filter(|known| known.name() == name)
                .for_each(|it| _ = builder.copy.add_dialect(it, version));
        }
        builder.fill(model.graph().main(), RegionId::MAIN, model.graph())?;
        for (name, value) in model.graph().outputs() {
            builder.copy.output(name, builder.values[&value.id()])?;
        }
        let file = std::fs::File::create(folder.join(path.file_name().ok_or("a model has no name")?))?;
        onnx::write(&infer(&builder.copy, model.rules()), model.rules(), std::io::BufWriter::new(file))?;
    }
    Ok(())
}
