//! Reads a table of signatures. The notation is described in the parent module.

use ir_core::DType::*;
use ir_core::{AttrKind, Attribute, DType};

use super::{AttributeSignature, Count, DTypeSet, Element, Parameter, Parameters, Signature, Variable, Versions};

const EVERY_VERSION: Versions = 0..=u32::MAX;

/// The element types that a word stands for: a group, or just one.
fn dtypes(word: &str) -> Option<DTypeSet> {
    Some(match word {
        "signed" => const { DTypeSet::of(&[I8, I16, I32, I64]) },
        "unsigned" => const { DTypeSet::of(&[U8, U16, U32, U64]) },
        "integer" => const { DTypeSet::of(&[I8, I16, I32, I64, U8, U16, U32, U64]) },
        "float" => const { DTypeSet::of(&[F16, F32, F64]) },
        "number" => const { DTypeSet::of(&[I8, I16, I32, I64, U8, U16, U32, U64, F16, F32, F64]) },
        "classic" => {
            const { DTypeSet::of(&[I8, I16, I32, I64, U8, U16, U32, U64, F16, F32, F64, Bool, C64, C128, String]) }
        }
        "int4" => const { DTypeSet::of(&[I4, U4]) },
        "int2" => const { DTypeSet::of(&[I2, U2]) },
        "float8" => const { DTypeSet::of(&[F8E4M3Fn, F8E4M3Fnuz, F8E5M2, F8E5M2Fnuz]) },
        "float6" => const { DTypeSet::of(&[F6E2M3, F6E3M2]) },
        _ => word.parse::<DType>().ok()?.into(),
    })
}

/// The signature that an entry spells, unless some line is not understood.
pub(crate) fn parse(entry: &'static str) -> Option<Signature> {
    let mut lines = entry.lines();
    let mut signature = heading(lines.next()?)?;
    lines.try_for_each(|line| add_detail(&mut signature, line.strip_prefix("  ")?))?;
    Some(signature)
}

/// `str::split_once`, without the set-up that makes it slow on a few bytes.
fn cut(text: &str, mark: u8) -> Option<(&str, &str)> {
    let at = text.bytes().position(|byte| byte == mark)?;
    Some((&text[..at], &text[at + 1..]))
}

/// `str::split_terminator`, likewise.
fn pieces(mut text: &str, mark: u8) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let piece;
        (piece, text) = (!text.is_empty()).then(|| cut(text, mark).unwrap_or((text, "")))?;
        Some(piece)
    })
}

/// `Clip@11 (input: T, min?: T) -> (output: T)`
fn heading(line: &'static str) -> Option<Signature> {
    let (name, rest) = cut(line, b'(')?;
    let (operands, rest) = cut(rest, b')')?;
    let results = rest.strip_prefix(" -> (")?.strip_suffix(')')?;
    let (name, versions) = versioned(name.trim_ascii())?;
    let mut variables = Vec::new();
    let (operands, results) = (parameters(operands, &mut variables)?, parameters(results, &mut variables)?);
    if variables.len() > Signature::MOST_VARIABLES {
        return None;
    }
    let attributes = Vec::new();
    Some(Signature {
        name,
        versions,
        operands,
        results,
        variables,
        attributes,
        commutative_in: None,
        is_impure: false,
        is_extensible: false,
    })
}

/// `name`, `name@6`, `name@..8` or `name@6..8`
fn versioned(text: &'static str) -> Option<(&'static str, Versions)> {
    let Some((name, range)) = cut(text, b'@') else { return Some((text, EVERY_VERSION)) };
    let Some((first, last)) = cut(range, b'.') else { return Some((name, range.parse().ok()?..=u32::MAX)) };
    let first = if first.is_empty() { 0 } else { first.parse().ok()? };
    Some((name, first..=last.strip_prefix('.')?.parse().ok()?))
}

fn parameters(list: &'static str, variables: &mut Vec<Variable>) -> Option<Parameters> {
    let mut parameter = |text: &'static str| {
        let (name, ty) = cut(text, b':')?;
        let count = match name.as_bytes().last()? {
            b'?' => Count::Optional,
            b'+' => Count::AtLeastOne,
            b'*' => Count::AnyNumber,
            _ => Count::One,
        };
        let element = match ty.trim_ascii() {
            "any" => Element::Any,
            name if name.as_bytes().first()?.is_ascii_uppercase() => {
                Element::Variable(variables.iter().position(|known| known.name == name).unwrap_or_else(|| {
                    variables.push(Variable { name, always: DTypeSet::default(), choices: Vec::new() });
                    variables.len() - 1
                }))
            }
            dtype => Element::Fixed(dtype.parse().ok()?),
        };
        Some(Parameter { name: name[..name.len() - usize::from(count != Count::One)].trim_ascii(), count, element })
    };
    let mut parameters = Vec::new();
    for text in pieces(list, b',') {
        parameters.push(parameter(text)?);
    }
    Some(Parameters(parameters))
}

fn add_detail(signature: &mut Signature, line: &'static str) -> Option<()> {
    let (first, rest) = cut(line, b' ')?;
    if first == "is" {
        match versioned(rest)? {
            ("commutative", versions) => signature.commutative_in = Some(versions),
            ("impure", _) => signature.is_impure = true,
            ("extensible", _) => signature.is_extensible = true,
            _ => return None,
        }
    } else if let Some(words) = rest.strip_prefix("in ") {
        let variable = signature.variables.iter_mut().find(|variable| variable.name == first)?;
        for word in words.split_ascii_whitespace() {
            match versioned(word)? {
                (word, versions) if versions == EVERY_VERSION => {
                    variable.always = [variable.always, dtypes(word)?].into_iter().collect()
                }
                (word, versions) => variable.choices.push((versions, dtypes(word)?)),
            }
        }
    } else {
        for text in pieces(line, b',') {
            signature.attributes.push(attribute(text.trim_ascii())?);
        }
    }
    Some(())
}

/// `axis@13: int = -1`, `pads?: ints` or `to: int`
fn attribute(text: &'static str) -> Option<AttributeSignature> {
    let (head, rest) = cut(text, b':')?;
    let (name, versions) = versioned(head.strip_suffix('?').unwrap_or(head))?;
    let mut words = rest.split_ascii_whitespace();
    let kind_name = words.next()?;
    let kind = match kind_name {
        "int" | "graph" => AttrKind::Int,
        "float" => AttrKind::Float,
        "string" => AttrKind::String,
        "tensor" => AttrKind::Tensor,
        "type" => AttrKind::Type,
        "ints" => AttrKind::INTS,
        "floats" => AttrKind::FLOATS,
        "strings" => AttrKind::STRINGS,
        _ => return None,
    };
    let default = match (words.next(), kind) {
        (None, _) => head.ends_with('?').then_some(Attribute::None),
        (Some("="), AttrKind::List(&item)) => Some(words.map(|word| literal(item, word)).collect::<Option<_>>()?),
        (Some("="), _) => Some(literal(kind, words.next().unwrap_or_default())?),
        (Some(_), _) => return None,
    };
    Some(AttributeSignature { name, versions, kind, is_graph: kind_name == "graph", default })
}

fn literal(kind: AttrKind, word: &str) -> Option<Attribute> {
    match kind {
        AttrKind::Int => word.parse::<i64>().ok().map(Attribute::Int),
        // A file holds an f32, and a default must equal the same number when it is written out.
        AttrKind::Float => word.parse::<f32>().ok().map(|float| Attribute::Float(float.into())),
        _ => Some(word.into()),
    }
}
