//! What the command line accepts, and its help.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use crate::ir::{Constraint, Limit, Limits, ParseError, TensorShape, closest_name};
use crate::{Checks, Format, Loader, Pass};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Args, CommandFactory, FromArgMatches, Parser};

const EXAMPLES: &str = "\
Examples:
  shapewright infer model.onnx
  shapewright sizes model.onnx --near h=500
  shapewright infer resnet.nnef --input input=batch,3,h,w --json
  shapewright check models/*.onnx --dim batch=8
  shapewright explain model.onnx logits
  shapewright rewrite model.onnx --pass simplify -o small.onnx
  shapewright extract model.onnx --to pooled -o encoder.onnx
  shapewright draw model.onnx --around logits -o logits.svg

Exit status: 0 for a valid model, 1 for an invalid one, 2 for a wrong call, an unusable path or too long an output.";

/// Exact, symbolic shapes for ONNX, NNEF and Relay models
#[derive(Debug, Parser)]
#[command(name = "shapewright", version, after_help = EXAMPLES, defer = true)]
pub(super) enum Command {
    /// Print each value's type, and the constraints on the inputs
    #[command(after_help = "Example:\n  shapewright infer model.onnx --dim batch=8 -o annotated.onnx")]
    Infer {
        /// The model, or - for standard input
        file: PathBuf,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
        /// Print only the inputs, the outputs, the accepted sizes, and where open values start
        #[arg(long, conflicts_with = "json")]
        short: bool,
        /// Also write the model with its shapes, in the format that its extension names; - prints it
        #[arg(short, long, value_name = "OUT")]
        output: Option<PathBuf>,
        #[command(flatten)]
        reading: Reading,
    },
    /// Infer, and print only errors and warnings
    #[command(after_help = "Example:\n  shapewright check models/*.onnx")]
    Check {
        /// The models, or - for standard input
        #[arg(required = true)]
        files: Vec<PathBuf>,
        /// Print one JSON object a model, each on its own line
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        checking: Checking,
        #[command(flatten)]
        reading: Reading,
    },
    /// Say which sizes the model accepts
    #[command(after_help = "Example:\n  shapewright sizes model.onnx --near h=500")]
    Sizes {
        /// The model, or - for standard input
        file: PathBuf,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
        /// Also find the accepted size that is closest to this one
        #[arg(long, value_name = "NAME=SIZE", value_parser = named_size)]
        near: Vec<(String, usize)>,
        #[command(flatten)]
        reading: Reading,
    },
    /// Count multiply-adds and bytes, in total and by operator
    #[command(after_help = "Example:\n  shapewright cost model.onnx --dim batch=1 --dim seq=128")]
    Cost {
        /// The model, or - for standard input
        file: PathBuf,
        /// Print one JSON object, which also lists each node
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        reading: Reading,
    },
    /// Say where each size of a value came from
    #[command(after_help = "Example:\n  shapewright explain model.onnx logits")]
    Explain {
        /// The model, or - for standard input
        file: PathBuf,
        /// The name of a value, or of a node
        value: String,
        #[command(flatten)]
        reading: Reading,
    },
    /// Apply passes, and write the result
    #[command(after_help = "Example:\n  shapewright rewrite resnet.nnef --pass lower --pass simplify -o resnet.swir")]
    Rewrite {
        /// The model, or - for standard input
        file: PathBuf,
        /// A pass; several run in the order given
        #[arg(long = "pass", value_name = "NAME", value_parser = one_of(Pass::ALL, Pass::name))]
        passes: Vec<Pass>,
        /// Leave out a rule of the passes; `rules` lists them
        #[arg(long = "skip", value_name = "RULE")]
        skipped: Vec<String>,
        /// The result, in the format that its extension names; - prints it as .swir
        #[arg(short, long, value_name = "OUT")]
        output: PathBuf,
        #[command(flatten)]
        reading: Reading,
    },
    /// Write the part of a model between some of its values
    #[command(after_help = "Example:\n  shapewright extract model.onnx --from embedded --to pooled -o encoder.onnx")]
    Extract {
        /// The model, or - for standard input
        file: PathBuf,
        /// A value that becomes an input; the model's own inputs stay where they are still needed
        #[arg(long, value_name = "VALUE")]
        from: Vec<String>,
        /// A value that becomes an output; without any, the model's own outputs
        #[arg(long, value_name = "VALUE")]
        to: Vec<String>,
        /// The part, in the format that its extension names; - prints it as .swir
        #[arg(short, long, value_name = "OUT")]
        output: PathBuf,
        #[command(flatten)]
        reading: Reading,
    },
    /// Draw the graph with its shapes
    #[command(after_help = "Example:\n  shapewright draw model.onnx --around logits --steps 5 -o logits.svg")]
    Draw {
        /// The model, or - for standard input
        file: PathBuf,
        /// The picture: .dot or .gv, or .svg, .png or .pdf through Graphviz; - prints DOT
        #[arg(short, long, value_name = "OUT")]
        output: PathBuf,
        /// Keep to the neighbourhood of this value or node
        #[arg(long, value_name = "VALUE")]
        around: Option<String>,
        /// How many edges away the neighbourhood reaches
        #[arg(long, default_value_t = 3, requires = "around")]
        steps: usize,
        #[command(flatten)]
        reading: Reading,
    },
    /// List the operations that have a shape rule
    #[command(after_help = "Example:\n  shapewright ops onnx")]
    Ops {
        /// List only this dialect's
        dialect: Option<String>,
    },
    /// List the rules of a pass
    #[command(after_help = "Example:\n  shapewright rules simplify")]
    Rules {
        /// The pass
        #[arg(value_parser = one_of(Pass::ALL, Pass::name), default_value = "simplify")]
        pass: Pass,
    },
}

impl Command {
    /// The error is also what `--help` gives.
    pub(super) fn from_arguments(arguments: impl IntoIterator<Item = std::ffi::OsString>) -> Result<Self, clap::Error> {
        // The process is about to end, so the parser is not worth freeing.
        let mut parser = std::mem::ManuallyDrop::new(Self::command());
        let command = Self::from_arg_matches_mut(&mut parser.try_get_matches_from_mut(arguments)?)?;
        if matches!(&command, Self::Infer { json: true, output: Some(output), .. } if is_standard_output(output)) {
            let cause = "--json and `-o -` both print to standard output; give only one";
            return Err(parser.error(ErrorKind::ArgumentConflict, cause));
        }
        Ok(command)
    }

    pub(super) fn limits(&self) -> Limits {
        match self {
            Self::Infer { reading, .. }
            | Self::Check { reading, .. }
            | Self::Sizes { reading, .. }
            | Self::Cost { reading, .. }
            | Self::Explain { reading, .. }
            | Self::Rewrite { reading, .. }
            | Self::Extract { reading, .. }
            | Self::Draw { reading, .. } => reading.limits(),
            Self::Ops { .. } | Self::Rules { .. } => Limits::default(),
        }
    }
}

pub(super) fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// Opening one of these anew would lose its place in a file that the shell has redirected it to.
pub(super) fn is_standard_output(path: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"].into_iter().any(|name| path == Path::new(name))
}

#[derive(Debug, Args)]
pub(super) struct Checking {
    /// Fail on a warning
    #[arg(long)]
    strict: bool,
    /// Fail on an open value
    #[arg(long)]
    exact: bool,
    /// Fail unless each size in this range is accepted
    #[arg(long = "accept", value_name = "NAME=LEAST..MOST", value_parser = named_range)]
    ranges: Vec<(String, RangeInclusive<usize>)>,
}

impl Checking {
    pub(super) fn checks(&self) -> Checks {
        let checks =
            self.ranges.iter().fold(Checks::default(), |checks, (name, sizes)| checks.accepting(name, sizes.clone()));
        let checks = if self.strict { checks.strict() } else { checks };
        if self.exact { checks.exact() } else { checks }
    }

    pub(super) fn symbols(&self) -> impl Iterator<Item = String> {
        self.ranges.iter().map(|(name, _)| name.clone())
    }
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Reading")]
pub(super) struct Reading {
    /// Fix a symbol, or an unnamed axis such as ?x.0, to a size
    #[arg(long = "dim", value_name = "NAME=SIZE", value_parser = named_size)]
    dims: Vec<(String, usize)>,
    /// Replace an input's shape with sizes or symbols
    #[arg(long = "input", value_name = "NAME=DIM,DIM,...", value_parser = named_shape)]
    inputs: Vec<(String, TensorShape)>,
    /// State what is known of the sizes: a range such as seq=1..512, or a constraint such as 'h % 32 == 0'
    #[arg(long = "assume", value_name = "CONSTRAINT", value_parser = constraints)]
    assumed: Vec<Assumed>,
    /// Take the sizes that the file declares past an operator without a rule
    #[arg(long)]
    trust_declared: bool,
    /// The format, where the extension does not tell
    #[arg(long, value_parser = one_of(Format::ALL, Format::name))]
    format: Option<Format>,
    /// Change a limit: nesting, expansion, rank, expression-size, type-size, archive-size or output-size
    #[arg(long = "limit", value_name = "NAME=MOST", value_parser = named_limit)]
    limits: Vec<(Limit, usize)>,
}

impl Reading {
    pub(super) fn limits(&self) -> Limits {
        self.limits.iter().fold(Limits::default(), |limits, &(limit, most)| limits.with(limit, most))
    }

    pub(super) fn loader(&self) -> Loader {
        let mut loader = Loader::new().with_limits(self.limits());
        loader = self.dims.iter().fold(loader, |loader, (symbol, size)| loader.with_size(symbol, *size));
        loader = self.inputs.iter().fold(loader, |loader, (name, shape)| loader.with_input(name, shape));
        loader = self.assumed.iter().flat_map(|it| it.0.iter().cloned()).fold(loader, Loader::with_constraint);
        if self.trust_declared {
            loader = loader.with_declared_sizes_trusted();
        }
        self.format.into_iter().fold(loader, Loader::with_format)
    }

    pub(super) fn symbols(&self) -> impl Iterator<Item = String> {
        let assumed = self.assumed.iter().flat_map(|it| &it.0).flat_map(Constraint::symbols);
        self.dims.iter().map(|(name, _)| name.clone()).chain(assumed.filter_map(|it| it.name().map(str::to_owned)))
    }
}

fn one_of<T: Copy + Send + Sync>(all: &'static [T], name: fn(T) -> &'static str) -> impl TypedValueParser<Value = T> {
    let chosen = move |text: String| all.iter().copied().find(|&choice| name(choice) == text).ok_or("no such choice");
    PossibleValuesParser::new(all.iter().map(|&choice| name(choice))).try_map(chosen)
}

/// A name may hold `=` itself, so the last one splits.
fn named(text: &str) -> Result<(String, &str), String> {
    text.rsplit_once('=')
        .map(|(name, value)| (name.to_owned(), value))
        .ok_or_else(|| "there is no `=` after the name".to_owned())
}

fn named_size(text: &str) -> Result<(String, usize), String> {
    let (name, size) = named(text)?;
    let parsed = size.trim().parse::<i64>().ok().and_then(|size| usize::try_from(size).ok());
    Ok((name, parsed.ok_or_else(|| format!("`{size}` is not a size"))?))
}

fn named_range(text: &str) -> Result<(String, RangeInclusive<usize>), String> {
    let (name, sizes) = named(text)?;
    let (least, most) = sizes.split_once("..").unwrap_or((sizes, sizes));
    let [least, most] = [least, most].map(|size| named_size(&format!("={size}")).map(|(_, size)| size));
    Some(least?..=most?)
        .filter(|range| !range.is_empty())
        .map(|range| (name, range))
        .ok_or_else(|| "the range is empty".to_owned())
}

#[derive(Clone, Debug)]
struct Assumed(Vec<Constraint>);

fn constraints(text: &str) -> Result<Assumed, ParseError> {
    Constraint::parse_stated(text).map(Assumed)
}

fn named_shape(text: &str) -> Result<(String, TensorShape), String> {
    let (name, dims) = named(text)?;
    let shape: TensorShape = format!("[{}]", dims.trim_start_matches('[').trim_end_matches(']'))
        .parse()
        .map_err(|_| "expected sizes or symbols with commas between them, such as batch,3,224,224")?;
    match shape.dims().unwrap_or_default().iter().find(|dim| dim.as_constant().is_some_and(|size| size < 0)) {
        Some(negative) => Err(format!("{negative} is not a size; write a name or `?` for one that varies")),
        None => Ok((name, shape)),
    }
}

fn named_limit(text: &str) -> Result<(Limit, usize), String> {
    let (name, most) = named_size(text)?;
    let limit = Limit::ALL.iter().find(|limit| limit.name() == name).ok_or_else(|| {
        let closest = closest_name(&name, Limit::ALL.iter().map(|limit| limit.name()));
        format!("there is no such limit{}", closest.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default())
    })?;
    Ok((*limit, most))
}
