//! The `shapewright` command. It parses arguments and prints; the work is the library's.

mod arguments;
mod check;
mod parallel;
mod progress;
mod streams;

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::Path;

use crate::infer::Shapes;
use crate::rewrite::{OperationCounts, RuleSet};
use crate::syntax::plain_text;
use crate::{DrawOptions, Error, Format, Loader, Model, Pass, Report};
use arguments::{Command, Reading, is_standard_output, is_standard_stream};
use progress::Progress;
use streams::{complain, print, print_text, style};

/// The exit statuses, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Valid,
    Invalid,
    WrongCall,
}

/// Runs the command with these arguments, the first of which is its own name, and gives its exit status.
///
/// It is meant to be the last thing that a process does, and does not free all its memory.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let command = match Command::from_arguments(arguments) {
        Ok(command) => command,
        Err(message) => {
            // There is nowhere left to report a failure to print.
            let _ = message.print();
            return if message.use_stderr() { Verdict::WrongCall } else { Verdict::Valid } as u8;
        }
    };
    let outcome = match parallel::with_stack_for(&command.limits(), || carry_out(command)) {
        Ok(outcome) => outcome.map_err(|error| describe(&error)),
        Err(cause) => Err(format!("error: there is no stack for so high a nesting limit: {cause}\n")),
    };
    let verdict = outcome.unwrap_or_else(|message| {
        complain(&message);
        Verdict::WrongCall
    });
    verdict as u8
}

fn carry_out(command: Command) -> Result<Verdict, Error> {
    match command {
        Command::Infer { file, json, short, output, reading } => {
            let verdict = with_report(&file, &reading, !json, |model, report| {
                if let Some(output) = output.as_deref().filter(|_| report.is_valid()) {
                    write(model, report.shapes(), output, model.format())?;
                }
                if output.as_deref().is_some_and(is_standard_output) {
                    return Ok(());
                }
                print_text(&match (json, short) {
                    (true, _) => report.to_json()? + "\n",
                    (false, true) => report.to_short_text()?,
                    (false, false) => report.to_text()?,
                })
            })?;
            if let Some(output) = output.filter(|_| verdict == Verdict::Invalid) {
                complain_of_unwritten(&output);
            }
            Ok(verdict)
        }
        Command::Check { files, json, checking, reading } => check::check(&files, json, &checking, &reading),
        Command::Sizes { file, json, near, reading } => with_report(&file, &reading, true, |_, report| match json {
            _ if !report.is_valid() => Ok(()),
            true => print_text(&(report.sizes_to_json(&near)? + "\n")),
            false => print_text(&report.sizes_to_text(&near)?),
        }),
        Command::Cost { file, json, reading } => with_report(&file, &reading, true, |_, report| match json {
            _ if !report.is_valid() => Ok(()),
            true => print_text(&(report.cost_to_json()? + "\n")),
            false => print_text(&report.cost_to_text()?),
        }),
        Command::Explain { file, value, reading } => {
            with_report(&file, &reading, true, |_, report| print_text(&report.explain(&value)?))
        }
        Command::Rewrite { file, passes, skipped, output, reading } => {
            let sets = Pass::rules_without(&passes, &borrowed(&skipped))?;
            transform(&file, &output, &reading, |model| rewrite(model, passes.iter().zip(&sets)))
        }
        Command::Extract { file, from, to, output, reading } => {
            transform(&file, &output, &reading, |model| model.extract(&borrowed(&from), &borrowed(&to)))
        }
        Command::Draw { file, output, around, steps, reading } => with_report(&file, &reading, true, |_, report| {
            let options =
                around.iter().fold(DrawOptions::default(), |options, value| options.with_neighbourhood(value, steps));
            if is_standard_output(&output) {
                print_text(&report.to_dot(&options)?)
            } else {
                report.draw(output, &options)
            }
        }),
        Command::Ops { dialect } => {
            let lines: String = Loader::new().operations(dialect.as_deref())?.into_iter().map(|op| op + "\n").collect();
            print_text(&lines).map(|()| Verdict::Valid)
        }
        Command::Rules { pass } => print_text(&(pass.rules().names().join("\n") + "\n")).map(|()| Verdict::Valid),
    }
}

fn borrowed(names: &[String]) -> Vec<&str> {
    names.iter().map(String::as_str).collect()
}

/// Infers a model, hands the report to `show`, and prints the diagnostics last, where they are seen.
fn with_report(
    file: &Path,
    reading: &Reading,
    shows_diagnostics: bool,
    show: impl FnOnce(&Model, &Report<'_>) -> Result<(), Error>,
) -> Result<Verdict, Error> {
    let model = load(&reading.loader(), file)?;
    let report = model.report();
    let shown = show(&model, &report);
    if shows_diagnostics {
        complain(&report.render_diagnostics(style()));
    }
    match shown {
        // A value may be missing only because the model could not be read.
        Err(error @ Error::NoSuch { .. }) if !report.is_valid() => {
            complain(&describe(&error));
            Ok(Verdict::Invalid)
        }
        shown => shown.map(|()| verdict(&report)),
    }
}

/// Writes what `change` makes of a valid model.
fn transform(
    file: &Path,
    output: &Path,
    reading: &Reading,
    change: impl FnOnce(Model) -> Result<Model, Error>,
) -> Result<Verdict, Error> {
    let model = load(&reading.loader(), file)?;
    let report = model.report();
    complain(&report.render_diagnostics(style()));
    if !report.is_valid() {
        complain_of_unwritten(output);
        return Ok(Verdict::Invalid);
    }
    drop(report);
    let model = change(model)?;
    write(&model, &model.infer(), output, Format::Swir).map(|()| Verdict::Valid)
}

/// Runs the passes, and tells what each did and what that came to.
fn rewrite<'a>(mut model: Model, passes: impl Iterator<Item = (&'a Pass, &'a RuleSet)>) -> Result<Model, Error> {
    let (before, mut table) = (OperationCounts::of(model.graph()), String::new());
    for (pass, rules) in passes {
        let progress = Progress::start(pass.name());
        let fired = model.rewrite_watched(rules, &|graph| progress.show(graph.node_count()))?;
        drop(progress);
        complain(&fired.to_string().lines().map(|line| format!("{pass}: {}\n", plain_text(line))).collect::<String>());
        table = before.beside(&OperationCounts::of(model.graph()));
    }
    complain(&table.lines().map(|line| plain_text(line) + "\n").collect::<String>());
    Ok(model)
}

/// Saves a model, or prints it in `format`.
fn write(model: &Model, shapes: &Shapes<'_>, output: &Path, format: Format) -> Result<(), Error> {
    let warnings = match is_standard_output(output) {
        true => print(|out| model.write(shapes, format, out))?,
        false => model.save(shapes, output)?,
    };
    warnings.iter().for_each(|warning| complain(&(plain_text(&warning.to_string()) + "\n")));
    Ok(())
}

fn verdict(report: &Report<'_>) -> Verdict {
    if report.is_valid() { Verdict::Valid } else { Verdict::Invalid }
}

fn complain_of_unwritten(output: &Path) {
    let name = if is_standard_output(output) { "standard output".into() } else { output.to_string_lossy() };
    complain(&format!("note: the model is invalid, so it was not written to {}\n", plain_text(&name)));
}

fn load(loader: &Loader, file: &Path) -> Result<Model, Error> {
    const NAME: &str = "standard input";
    if !is_standard_stream(file) {
        return loader.load(file);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map_err(|source| Error::Read { name: NAME.to_owned(), source })?;
    loader.load_bytes(NAME, bytes)
}

fn describe(error: &Error) -> String {
    let hint = if matches!(error, Error::UnknownFormat { .. }) { "; give it with --format" } else { "" };
    format!("error: {}{hint}\n", plain_text(&error.to_string()))
}
