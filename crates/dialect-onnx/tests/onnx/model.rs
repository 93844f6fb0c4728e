//! Encodes a model from a few lines of text, with no code in common with the reader.
//!
//! Statements are separated by `;`. Types and attribute values are written as they print.
//!
//! | statement | is |
//! | --- | --- |
//! | `x: f32[n, 3]` | an input |
//! | `s = i64[2] {1, -1}`, `w = f32[8, 3] @"w"` | an initializer, with or without its elements |
//! | `y, z = Op(x, , s) axis=1 body={ ... }` | a node; `ai.onnx.ml.Op` has a domain, `axis=@a` refers to a call's attribute |
//! | `declare y: f32[n]` | a `value_info` entry |
//! | `return y, z` | the outputs, which are otherwise the last node's results |
//! | `function local.F(a, b) axis=0 { ... }` | a function, with defaults |

use buffa::types::{put_bytes_field, put_float_field, put_int64_field};
use ir_core::{Attribute, DType, Dim, Tensor, Type};

/// An encoded message, built field by field.
#[derive(Clone, Default)]
pub(crate) struct Message(pub(crate) Vec<u8>);

impl Message {
    pub(crate) fn int(mut self, number: u32, value: i64) -> Self {
        put_int64_field(number, value, &mut self.0);
        self
    }

    pub(crate) fn float(mut self, number: u32, value: f64) -> Self {
        put_float_field(number, value as f32, &mut self.0);
        self
    }

    pub(crate) fn bytes(mut self, number: u32, value: impl AsRef<[u8]>) -> Self {
        put_bytes_field(number, value.as_ref(), &mut self.0);
        self
    }

    fn each<T: AsRef<[u8]>>(self, number: u32, values: impl IntoIterator<Item = T>) -> Self {
        values.into_iter().fold(self, |message, value| message.bytes(number, value))
    }
}

impl AsRef<[u8]> for Message {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

pub(crate) fn message() -> Message {
    Message::default()
}

/// The model that `text` describes, with every domain that it uses at `opset`.
pub(crate) fn model(opset: i64, text: &str) -> Vec<u8> {
    let body = Body::parse(text);
    let mut model = wrap(opset, body.graph()).each(25, &body.functions);
    for domain in ["ai.onnx.ml", "ai.onnx.preview", "ai.onnx.preview.training", "com.microsoft", "local", "custom"] {
        if text.contains(&format!("{domain}.")) {
            let version = if domain == "ai.onnx.ml" { opset.min(5) } else { 1 };
            model = model.bytes(8, message().bytes(1, domain).int(2, version));
        }
    }
    model.0
}

/// A model around an encoded graph.
pub(crate) fn wrap(opset: i64, graph: Message) -> Message {
    message().int(1, 10).bytes(7, graph).bytes(8, message().int(2, opset))
}

/// The graph that `text` describes.
pub(crate) fn graph(text: &str) -> Message {
    Body::parse(text).graph()
}

#[derive(Default)]
struct Body<'t> {
    declarations: Message,
    nodes: Vec<Message>,
    outputs: Vec<&'t str>,
    functions: Vec<Message>,
}

impl<'t> Body<'t> {
    fn parse(text: &'t str) -> Self {
        let mut body = Self::default();
        split_outside_brackets(text, ';').into_iter().filter(|line| !line.is_empty()).for_each(|line| body.add(line));
        body
    }

    fn add(&mut self, statement: &'t str) {
        let mut declare = |number, entry| self.declarations = self.declarations.clone().bytes(number, entry);
        match (statement.split_once(' ').unwrap_or((statement, "")), statement.split_once(" = ")) {
            (("return", outputs), _) => self.outputs = names(outputs),
            (("declare", entry), _) => declare(13, value_info(entry)),
            (("function", definition), _) => self.functions.push(function(definition)),
            (_, None) => declare(11, value_info(statement)),
            (_, Some((name, value))) if !value.contains('(') => {
                declare(5, tensor(parse_attribute(value).get().expect(value)).bytes(8, name));
            }
            (_, Some((results, call))) => {
                let (domain, op, operands, attributes) = parse_call(call);
                self.outputs = names(results).into_iter().filter(|name| !name.is_empty()).collect();
                let node = message().each(1, operands).each(2, names(results)).bytes(4, op).bytes(7, domain);
                self.nodes.push(node.each(5, attributes.into_iter().map(attribute)));
            }
        }
    }

    fn graph(&self) -> Message {
        let outputs = self.outputs.iter().map(|name| message().bytes(1, name));
        self.declarations.clone().each(1, &self.nodes).bytes(2, "graph").each(12, outputs)
    }
}

fn names(list: &str) -> Vec<&str> {
    if list.is_empty() { Vec::new() } else { list.split(',').map(str::trim).collect() }
}

pub(crate) fn split_outside_brackets(text: &str, separator: char) -> Vec<&str> {
    let (mut depth, mut is_quoted) = (0, false);
    let separates = |next: char| {
        is_quoted ^= next == '"';
        depth += i32::from(!is_quoted && "([{".contains(next)) - i32::from(!is_quoted && ")]}".contains(next));
        next == separator && depth == 0 && !is_quoted
    };
    text.split(separates).map(str::trim).collect()
}

/// The domain, name, operands and attributes of `domain.Op(a, b) name=value`.
fn parse_call(call: &str) -> (&str, &str, Vec<&str>, Vec<String>) {
    let (name, rest) = call.split_once('(').expect(call);
    let (operands, rest) = rest.split_once(')').expect(call);
    let mut attributes: Vec<String> = Vec::new();
    for word in split_outside_brackets(rest, ' ').into_iter().filter(|word| !word.is_empty()) {
        match attributes.last_mut() {
            // The elements of a tensor follow its type.
            Some(last) if word.starts_with(['{', '@']) => *last += &format!(" {word}"),
            _ => attributes.push(word.to_owned()),
        }
    }
    let (domain, op) = name.rsplit_once('.').unwrap_or(("", name));
    (domain, op, names(operands), attributes)
}

fn function(definition: &str) -> Message {
    let (head, text) = definition.split_once('{').expect(definition);
    let (domain, name, inputs, defaults) = parse_call(head);
    let body = Body::parse(text.strip_suffix('}').expect(definition));
    let function = message().bytes(1, name).bytes(10, domain).each(4, inputs).each(5, body.outputs);
    function.each(7, body.nodes).each(11, defaults.into_iter().map(attribute))
}

fn parse_attribute(text: &str) -> Attribute {
    text.parse().expect(text)
}

fn attribute(text: String) -> Message {
    let (name, value) = text.split_once('=').expect(&text);
    let named = message().bytes(1, name);
    if let Some(parameter) = value.strip_prefix('@') {
        return named.bytes(21, parameter);
    }
    if let Some(body) = value.strip_prefix('{').and_then(|body| body.strip_suffix('}')) {
        return named.int(20, 5).bytes(6, graph(body));
    }
    let value = parse_attribute(value);
    match (&value, value.get::<Vec<i64>>(), value.get::<Vec<f64>>(), value.get::<Vec<&str>>()) {
        (Attribute::Float(float), ..) => named.int(20, 1).float(2, *float),
        (Attribute::Int(int), ..) => named.int(20, 2).int(3, *int),
        (Attribute::String(text), ..) => named.int(20, 3).bytes(4, &**text),
        (Attribute::Tensor(constant), ..) => named.int(20, 4).bytes(5, tensor(constant)),
        (Attribute::Type(ty), ..) => named.int(20, 13).bytes(14, type_proto(ty)),
        (_, Some(ints), ..) => ints.into_iter().fold(named.int(20, 7), |list, int| list.int(8, int)),
        (_, _, Some(floats), _) => floats.into_iter().fold(named.int(20, 6), |list, float| list.float(7, float)),
        (.., Some(strings)) => named.int(20, 8).each(9, strings),
        _ => panic!("ONNX has no attribute like {value}"),
    }
}

fn code(dtype: Option<DType>) -> i64 {
    (0..64).find(|&code| dialect_onnx::dtype_from_code(code) == dtype).expect("every element type has a number")
}

/// Floats other than `f64` are stored as `f32`, whatever their type says.
fn tensor(constant: &Tensor) -> Message {
    let sizes = constant.shape().dims().expect("a known rank").iter().filter_map(Dim::as_constant);
    let head = sizes.fold(message(), |head, size| head.int(1, size)).int(2, code(Some(constant.dtype())));
    match constant.dtype() {
        _ if constant.is_stored() => head,
        DType::String => head.each(6, constant.strings().unwrap()),
        DType::F32 => constant.floats().unwrap().fold(head, |head, float| head.float(4, float)),
        DType::I64 => constant.ints().unwrap().fold(head, |head, int| head.int(7, int as i64)),
        _ => head.bytes(9, constant.bytes().unwrap()),
    }
}

/// The entry for `name: type`.
pub(crate) fn value_info(entry: &str) -> Message {
    let (name, ty) = entry.split_once(':').expect(entry);
    message().bytes(1, name).bytes(2, type_proto(&ty.trim().parse().expect(entry)))
}

fn type_proto(ty: &Type) -> Message {
    let dimension = |dim: &Dim| match (dim.as_constant(), dim.as_symbol().and_then(|symbol| symbol.name())) {
        (Some(size), _) => message().int(1, size),
        (_, Some(name)) => message().bytes(2, name),
        _ => message(),
    };
    match ty {
        Type::Tensor(tensor) => {
            let shape = tensor.shape().dims().map(|dims| message().each(1, dims.iter().map(dimension)));
            message().bytes(1, message().int(1, code(tensor.dtype())).each(2, shape))
        }
        Type::Sequence(element) => message().bytes(4, message().bytes(1, type_proto(element))),
        Type::Optional(inner) => message().bytes(9, message().bytes(1, type_proto(inner))),
        Type::Dialect(map) => {
            let value = type_proto(map.parameters()[1].get().expect("a map's value type"));
            message().bytes(5, message().int(1, code(map.parameters()[0].get())).bytes(2, value))
        }
        _ => message(),
    }
}
