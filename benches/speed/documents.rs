//! The same network, of any length, in each format: convolution, relu and a residual sum, over and over.

use std::fmt::Write;

use shapewright::Format;

/// A model of about this many operations.
pub(crate) fn document(format: Format, operations: usize) -> Vec<u8> {
    let blocks = operations / 4;
    match format {
        Format::Nnef => nnef(blocks).into(),
        Format::Relay => relay(blocks).into(),
        Format::Onnx => onnx(blocks),
        _ => swir(blocks).into(),
    }
}

fn repeated(blocks: usize, block: impl Fn(usize, usize) -> String) -> String {
    (0..blocks).map(|at| block(at, at + 1)).collect()
}

fn nnef(blocks: usize) -> String {
    let body = repeated(blocks, |at, next| {
        format!(
            "    w{at} = variable(shape = [8, 8, 3, 3], label = 'block{at}/filter');\n    \
             c{at} = conv(x{at}, w{at}, padding = [(1, 1), (1, 1)], stride = [1, 1]);\n    \
             r{at} = relu(c{at});\n    x{next} = add(r{at}, x{at});\n"
        )
    });
    format!("version 1.0;\ngraph net(x0) -> (x{blocks})\n{{\n    x0 = external(shape = [1, 8, 32, 32]);\n{body}}}\n")
}

fn relay(blocks: usize) -> String {
    let mut text = String::from("#[version = \"0.0.5\"]\ndef @main(%x: Tensor[(1, 8, 32, 32), float32]");
    (0..blocks).for_each(|at| _ = write!(text, ", %w{at}: Tensor[(8, 8, 3, 3), float32]"));
    let body = repeated(blocks, |at, _| {
        let [x, c, r, sum] = [0, 1, 2, 3].map(|step| 3 * at + step);
        format!(
            "  %{c} = nn.conv2d(%{x}, %w{at}, padding=[1, 1, 1, 1], channels=8, kernel_size=[3, 3]);\n  \
             %{r} = nn.relu(%{c});\n  %{sum} = add(%{r}, %{x});\n"
        )
    });
    format!("{text}) {{\n  %0 = copy(%x);\n{body}  %{}\n}}\n", 3 * blocks)
}

fn swir(blocks: usize) -> String {
    let body = repeated(blocks, |at, next| {
        format!(
            "%w{at} = onnx.Constant(value = f32[8, 8, 3, 3] @\"w{at}\")\n\
             %c{at} = onnx.Conv(%x{at}, %w{at}, pads = [1, 1, 1, 1])\n\
             %r{at} = onnx.Relu(%c{at})\n%x{next} = onnx.Add(%r{at}, %x{at})\n"
        )
    });
    format!("swir 1\ndialect onnx 17\ninput %x0: f32[batch, 8, h, w]\n{body}output %x{blocks}\n")
}

fn varint(mut value: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
    bytes
}

fn number(field: usize, value: usize) -> Vec<u8> {
    [varint(field << 3), varint(value)].concat()
}

fn bytes(field: usize, content: impl AsRef<[u8]>) -> Vec<u8> {
    [&varint(field << 3 | 2), &varint(content.as_ref().len()), content.as_ref()].concat()
}

fn onnx(blocks: usize) -> Vec<u8> {
    let node = |op: &str, inputs: &[&String], output: &String, attributes: &[u8]| {
        let inputs: Vec<u8> = inputs.iter().flat_map(|input| bytes(1, input)).collect();
        bytes(1, [&inputs, &bytes(2, output), &bytes(4, op), attributes].concat())
    };
    let pads = bytes(5, [bytes(1, "pads"), number(8, 1).repeat(4), number(20, 7)].concat());
    let external = [bytes(13, [bytes(1, "location"), bytes(2, "absent.bin")].concat()), number(14, 1)].concat();
    let mut graph = Vec::new();
    for at in 0..blocks {
        let [x, w, c, r, next] =
            [("x", at), ("w", at), ("c", at), ("r", at), ("x", at + 1)].map(|(name, at)| format!("{name}{at}"));
        graph.extend(
            [node("Conv", &[&x, &w], &c, &pads), node("Relu", &[&c], &r, &[]), node("Add", &[&r, &x], &next, &[])]
                .concat(),
        );
        let dims = [8, 8, 3, 3].map(|size| number(1, size)).concat();
        graph.extend(bytes(5, [dims, number(2, 1), bytes(8, w), external.clone()].concat()));
    }
    let dims = [bytes(2, "batch"), number(1, 8), bytes(2, "h"), bytes(2, "w")].map(|dim| bytes(1, dim)).concat();
    graph.extend(bytes(11, [bytes(1, "x0"), bytes(2, bytes(1, [number(1, 1), bytes(2, dims)].concat()))].concat()));
    graph.extend(bytes(12, bytes(1, format!("x{blocks}"))));
    [number(1, 8), bytes(7, graph), bytes(8, number(2, 17))].concat()
}
