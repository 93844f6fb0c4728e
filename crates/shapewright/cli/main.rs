//! The `shapewright` command.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use shapewright::syntax::Style;
use shapewright::{Error, Loader};

#[derive(Parser)]
#[command(version, about)]
enum Command {
    /// Print each value's type and the constraints on the inputs
    Infer {
        file: PathBuf,
        #[arg(long)]
        json: bool,
        #[arg(short, long)]
        output: Option<PathBuf>,
        #[arg(long, value_name = "NAME=DIM,DIM,...")]
        input: Vec<String>,
    },
}

fn run(Command::Infer { file, json, output, input }: Command) -> Result<bool, Error> {
    let mut loader = Loader::new();
    for (name, dims) in input.iter().filter_map(|input| input.rsplit_once('=')) {
        loader.input(name, format!("[{dims}]").parse::<shapewright::ir::TensorShape>().unwrap_or_default());
    }
    let model = loader.load(file)?;
    let report = model.report();
    if json {
        println!("{}", report.to_json());
    } else {
        print!("{}", report.to_text());
        eprint!("{}", report.render_diagnostics(Style::Plain));
    }
    if let Some(output) = output.filter(|_| report.is_valid()) {
        model.save(report.shapes(), output)?;
    }
    Ok(report.is_valid())
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(is_valid) => ExitCode::from(u8::from(!is_valid)),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
