//! All that a user can do with a file, for the mutation test and the fuzzer.

use shapewright::syntax::Style;
use shapewright::{DrawOptions, Format, Loader, Model, Pass};

/// Reads, infers, reports and writes `bytes`, and says whether they are a valid model. Nothing in them may cause a
/// panic, and a valid model must still be valid as `.swir`.
pub(crate) fn exercise(loader: &Loader, bytes: &[u8]) -> bool {
    let model = loader.load_bytes("model", bytes.to_vec()).expect("bytes in memory can be read");
    let report = model.report();
    let _ = (report.to_json(), report.to_text(), report.render_diagnostics(Style::Plain));
    let _ =
        (report.to_dot(&DrawOptions::default()), model.graph().outputs().next().map(|(name, _)| report.explain(name)));
    if report.is_valid() {
        let _ = (report.sizes_to_json(&[]), report.sizes_to_text(&[]), report.to_short_text(), report.cost_to_json());
        transform(&model);
        // A format may be unable to say everything that its reader accepts.
        let _ = model.write(report.shapes(), model.format(), std::io::sink());
        let mut text = Vec::new();
        if let Err(error) = model.write(report.shapes(), Format::Swir, &mut text) {
            assert!(error.to_string().contains("output-size"), "{error}");
            return true;
        }
        let copy =
            loader.clone().with_format(Format::Swir).load_bytes("copy", text).expect("bytes in memory can be read");
        let copy = copy.report();
        assert!(copy.is_valid(), "{}", copy.render_diagnostics(Style::Plain));
    }
    report.is_valid()
}

/// Reads the weights, cuts and simplifies. What comes of a valid model must be valid.
fn transform(model: &Model) {
    model.weights().for_each(|(_, tensor)| {
        _ = (tensor.bytes(), tensor.floats().map(Iterator::last), tensor.ints().map(Iterator::last))
    });
    let mut simplified = model.clone();
    if simplified.rewrite(Pass::Simplify).is_ok() {
        let shapes = simplified.infer();
        assert!(shapes.is_valid(), "{:?}", shapes.diagnostics());
        let _ = simplified.write(&shapes, model.format(), std::io::sink());
    }
    let middle = model.graph().values().filter_map(|value| value.name()).nth(model.graph().node_count() / 2);
    if let Ok(part) = model.extract(middle.as_slice(), &[]) {
        let _ = part.write(&part.infer(), model.format(), std::io::sink());
    }
}
