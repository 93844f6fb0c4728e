//! Finds the line of Python that a node was exported from.

use ir_core::Node;

use crate::proto::{NodeProto, find_field, key_and_value, repeated_in};
use crate::read::kind;

const STACK_TRACE: &str = "pkg.torch.onnx.stack_trace";

/// The place in the model's own code that PyTorch recorded for a node, with the line if it has that.
pub fn source_line(node: Node<'_>) -> Option<String> {
    let encoded = node.encoded_as(kind::NODE)?;
    let mut metadata =
        repeated_in(encoded, NodeProto::METADATA).ok()?.into_iter().filter_map(|entry| key_and_value(entry).ok());
    match metadata.find(|(key, _)| *key == STACK_TRACE) {
        Some((_, trace)) => of_traceback(trace),
        None => of_torchscript(find_field(encoded, NodeProto::DOC).ok()??.text().ok()?),
    }
}

/// PyTorch's own layers are never what the user has to change.
fn is_library(frame: &str) -> bool {
    ["/torch/", "\\torch\\", "self._conv_forward(", "return F."].iter().any(|mark| frame.contains(mark))
}

/// Python's form, outermost first: `File "m.py", line 5, in forward`, and the line below it.
fn of_traceback(trace: &str) -> Option<String> {
    let frame = trace.split("File \"").skip(1).filter(|frame| !is_library(frame)).last()?;
    let (file, rest) = frame.split_once("\", line ")?;
    let (line, code) = (rest.split(',').next()?, rest.lines().nth(1).unwrap_or_default().trim());
    Some(format!("{file}:{line}: {code}").trim_end_matches([':', ' ']).to_owned())
}

/// The older exporter's form, innermost first: `m.py(5): forward`.
fn of_torchscript(trace: &str) -> Option<String> {
    let (file, rest) = trace.lines().filter(|frame| !is_library(frame)).find_map(|frame| frame.split_once(".py("))?;
    Some(format!("{file}.py:{}", rest.split_once("):")?.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_innermost_frame_of_the_model_is_found() {
        let trace = "File \"net.py\", line 9, in forward\n    x = self.head(x)\n  File \"head.py\", line 4, in forward\n    \
                     x = self.fc(x.view(2, -1))\n  File \"/lib/torch/nn/linear.py\", line 1, in forward\n    return y";
        assert_eq!(of_traceback(trace).unwrap(), "head.py:4: x = self.fc(x.view(2, -1))");
        assert_eq!(
            of_torchscript("/lib/torch/nn/linear.py(1): forward\nhead.py(4): forward\nnet.py(9): forward").unwrap(),
            "head.py:4"
        );
        assert_eq!(of_torchscript("a note by the author"), None);
    }
}
