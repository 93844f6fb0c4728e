//! Connects the IR's own text form to the facade.

use std::borrow::Cow;

use ir_core::{Attribute, Constraint, DataFolder, Diagnostic, Dim, Tensor, Value};
use ir_syntax::Source;
use ir_syntax::swir::{self, ReadOptions, STAND_IN_DIALECT};
use shape_infer::{NodeContext, RuleTable, ShapeError, ShapeRule, Shapes};

use super::{Adapter, Input, Loaded};
use crate::error::Cause;
use crate::target::Target;
use crate::{Error, Loader, Model};

pub(super) const ADAPTER: Adapter = Adapter { extensions: &["swir"], archives: &[], add_dialects, read, write };

/// The rule for what the reader could not read, and has reported.
struct StandIns;

impl ShapeRule for StandIns {
    fn recognizes(&self, dialect: &str) -> bool {
        dialect == STAND_IN_DIALECT
    }

    fn infer(&self, _: &mut NodeContext<'_>) -> Result<(), ShapeError> {
        Err(ShapeError::Reported)
    }
}

fn add_dialects(mut loader: Loader) -> Loader {
    loader.rules.bind(&RuleTable::new(STAND_IN_DIALECT), StandIns).expect("the built-in dialects have distinct names");
    loader
}

fn read(input: Input<'_>, loader: &Loader) -> Result<Loaded, Error> {
    let (source, folder) = (Source::from_bytes(input.name, &input.bytes), input.data_folder());
    let options = loader.dialects().fold(ReadOptions::default(), ReadOptions::with_dialect);
    let model = swir::read(&source, &options.with_limits(loader.limits.clone()).with_data_folder(folder.clone()));
    Ok(Loaded::new(model.graph, source, model.diagnostics).with_files_of(&folder))
}

/// The graph with its types as comments, and the sizes that they were inferred under as preconditions.
fn write(_: &Model, shapes: &Shapes<'_>, target: Target<'_>) -> Result<Vec<Diagnostic>, Cause> {
    let mut graph = Cow::Borrowed(shapes.graph());
    for (symbol, size) in shapes.fixed_sizes() {
        let fixed = Constraint::equal(Dim::named(symbol), size);
        if !graph.preconditions().contains(&fixed) {
            graph.to_mut().add_precondition(fixed);
        }
    }
    let folder = target.file().map_or_else(DataFolder::default, DataFolder::of_model);
    for node in shapes.graph().nodes() {
        for (name, value) in node.attrs() {
            let (mut is_changed, mut checked) = (false, Ok(()));
            value.for_each_item(&mut |item| checked = checked.clone().and_then(|()| check_file_of(item)));
            checked?;
            let value = value.map_items(&mut |item| without_far_file(item, &folder).inspect(|_| is_changed = true));
            if is_changed {
                graph.to_mut().set_attr(node.id(), name, value)?;
            }
        }
    }
    let comment = |value: Value<'_>| {
        let ty = shapes.type_of(value.id());
        (value.declared_type() != Some(ty)).then(|| shapes.readable_type(ty).to_string())
    };
    target.put_text(&swir::print_with_comments(&graph, comment)).map(|()| Vec::new())
}

/// Refuses a weight whose file has changed, since the text would name that file or spell out what it holds now.
fn check_file_of(item: &Attribute) -> Result<(), String> {
    item.get::<&Tensor>().and_then(Tensor::file_range).map_or(Ok(()), |range| range.file.check_unchanged())
}

/// A weight whose file is not the one that its location means in `folder` keeps only its name.
fn without_far_file(item: &Attribute, folder: &DataFolder) -> Option<Attribute> {
    let tensor: &Tensor = item.get()?;
    let file = &tensor.file_range()?.file;
    let is_spelt_out = tensor.is_small() && tensor.bytes().is_ok();
    let is_far = !is_spelt_out && folder.file(file.location()).path().ok() != file.path().ok();
    is_far.then(|| Tensor::absent(tensor.dtype(), tensor.shape(), tensor.name().unwrap_or_default()).into())
}
