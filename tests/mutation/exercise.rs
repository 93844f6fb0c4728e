//! All that a user can do with a file, for the mutation test and the fuzzer.

use shapewright::infer::FoldBudget;
use shapewright::rewrite::RuleSet;
use shapewright::syntax::Style;
use shapewright::{DrawOptions, Format, Loader, Model, Pass, Report};

/// Something to do with a valid model. None may panic, and whatever model comes of it must be valid.
pub(crate) type Surface = fn(&Loader, &Report<'_>, &Model);

pub(crate) const SURFACES: &[(&str, Surface)] = &[
    ("reports", reports),
    ("sizes", sizes),
    ("tensors", tensors),
    ("folding", |_, _, model| rewrite(model, &RuleSet::default().with_constants_folded(FoldBudget::default()))),
    ("simplify", |_, _, model| rewrite(model, &Pass::Simplify.rules())),
    ("writer", writer),
];

/// Reads and infers `bytes`, and says whether they are a valid model. If so, it goes through the `surfaces`.
pub(crate) fn exercise(loader: &Loader, bytes: &[u8], surfaces: &[(&str, Surface)]) -> bool {
    let model = loader.load_bytes("model", bytes.to_vec()).expect("bytes in memory can be read");
    let report = model.report();
    match report.is_valid() {
        true => surfaces.iter().for_each(|(_, surface)| surface(loader, &report, &model)),
        false if surfaces.len() > 1 => reports(loader, &report, &model),
        false => _ = report.render_diagnostics(Style::Plain),
    }
    report.is_valid()
}

fn reports(_: &Loader, report: &Report<'_>, model: &Model) {
    let _ = (report.to_json(), report.to_text(), report.render_diagnostics(Style::Plain));
    let _ = report.to_dot(&DrawOptions::default());
    let _ = model.graph().outputs().next().map(|(name, _)| report.explain(name));
}

fn sizes(_: &Loader, report: &Report<'_>, _: &Model) {
    let near =
        Vec::from_iter(report.accepted_sizes().symbols.iter().take(2).map(|it| (report.name_of(&it.symbol), 99)));
    let _ = (report.sizes_to_json(&near), report.sizes_to_text(&near), report.to_short_text());
    let _ = (report.cost_to_json(), report.cost_to_text());
}

fn tensors(_: &Loader, _: &Report<'_>, model: &Model) {
    for (_, tensor) in model.weights() {
        let _ = (tensor.bytes(), tensor.floats().map(Iterator::last), tensor.ints().map(Iterator::last));
        let _ = (tensor.strings().map(Iterator::count), tensor.is_small().then(|| tensor.to_string()));
    }
}

fn rewrite(model: &Model, rules: &RuleSet) {
    let mut rewritten = model.clone();
    if rewritten.rewrite_with(rules).is_ok() {
        let shapes = rewritten.infer();
        assert!(shapes.is_valid(), "{:?}", shapes.diagnostics());
        let _ = rewritten.write(&shapes, model.format(), std::io::sink());
    }
}

fn writer(loader: &Loader, report: &Report<'_>, model: &Model) {
    for format in [model.format(), Format::Swir] {
        let mut bytes = Vec::new();
        match model.write(report.shapes(), format, &mut bytes) {
            // Any other format may be unable to say everything that its reader accepts.
            Err(error) => assert!(format != Format::Swir || error.to_string().contains("output-size"), "{error}"),
            Ok(_) => {
                let copy = loader.clone().with_format(format).load_bytes("copy", bytes).expect("bytes can be read");
                let copy = copy.report();
                assert!(copy.is_valid(), "{}", copy.render_diagnostics(Style::Plain));
            }
        }
    }
    let middle = model.graph().values().filter_map(|value| value.name()).nth(model.graph().node_count() / 2);
    if let Ok(part) = model.extract(middle.as_slice(), &[]) {
        let _ = part.write(&part.infer(), model.format(), std::io::sink());
    }
}
