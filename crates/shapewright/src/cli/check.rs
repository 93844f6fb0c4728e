//! The `check` command, which takes any number of files.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::syntax::plain_text;
use crate::{Error, Model, Report};

use super::arguments::{Checking, Reading};
use super::streams::{complain, print_text, style};
use super::{Verdict, describe, load, parallel, verdict};

/// What there is to say of one file.
struct Outcome {
    verdict: Verdict,
    printed: String,
    complaint: String,
    symbols: BTreeSet<String>,
}

pub(super) fn check(files: &[PathBuf], json: bool, checking: &Checking, reading: &Reading) -> Result<Verdict, Error> {
    let (checks, is_alone) = (checking.checks(), files.len() == 1);
    let loader = if is_alone { reading.loader() } else { reading.loader().with_missing_symbols_ignored() };
    // Each file may lack a symbol, but one that they all lack is misspelt.
    let wanted: BTreeSet<String> = reading.symbols().chain(checking.symbols()).filter(|_| !is_alone).collect();
    let check_one = |file: &PathBuf| {
        let model = load(&loader, file)?;
        let report = model.report().checked(&checks)?;
        let (printed, complaint) = match json {
            true => (report.verdict_to_json() + "\n", String::new()),
            false => (String::new(), report.render_diagnostics(style())),
        };
        let symbols = if wanted.is_empty() { BTreeSet::new() } else { known_symbols(&model, &report, &wanted) };
        let outcome = Outcome { verdict: verdict(&report), printed, complaint, symbols };
        if is_alone {
            // The process is about to end, which frees all this faster than dropping it would.
            std::mem::forget(report);
            std::mem::forget(model);
        }
        Ok(outcome)
    };
    let or_complaint = |file: &PathBuf| {
        check_one(file).unwrap_or_else(|error: Error| {
            let place = matches!(error, Error::NoSuch { .. })
                .then(|| format!(" --> {}\n", plain_text(&file.to_string_lossy())));
            let complaint = describe(&error) + &place.unwrap_or_default();
            let printed = Report::failure_to_json(&file.to_string_lossy(), &error) + "\n";
            Outcome { verdict: Verdict::WrongCall, printed, complaint, symbols: BTreeSet::new() }
        })
    };
    let (mut worst, mut known, mut printing) = (Verdict::Valid, BTreeSet::new(), Ok(()));
    parallel::for_each_in_order(files, &reading.limits(), or_complaint, |outcome| {
        complain(&outcome.complaint);
        if json && printing.is_ok() {
            printing = print_text(&outcome.printed);
        }
        known.extend(outcome.symbols);
        worst = worst.max(outcome.verdict);
    });
    printing?;
    wanted
        .difference(&known)
        .next()
        .map_or(Ok(worst), |name| Err(Error::no_such("symbol", name, known.iter().map(String::as_str))))
}

/// The model's symbols, and the names such as `?boxes.0` that have a meaning in it.
fn known_symbols(model: &Model, report: &Report<'_>, wanted: &BTreeSet<String>) -> BTreeSet<String> {
    let mut known = model.symbols();
    let constrained = model.graph().written_preconditions().flat_map(|precondition| precondition.symbols());
    known.extend(constrained.filter_map(|symbol| symbol.name().map(str::to_owned)));
    // An axis of a tuple's field has a name only once it is inferred.
    let is_inferred = |name: &&String| name.starts_with('?') && report.find_symbol(name).is_ok();
    known.extend(wanted.iter().filter(is_inferred).cloned());
    known
}
