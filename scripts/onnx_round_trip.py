#!/usr/bin/env python3
"""Checks that writing an ONNX model loses nothing, for each valid model under some folders.

- Written with no pass, it is equal apart from declarations, and passes onnx's checker if the original does.
- Copied node by node first, it is equal apart from that and from what such a copy cannot know.
- Taken through `.swir` and back, it gives the same outputs in onnxruntime.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

Array = np.ndarray[Any, Any]


def graphs(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield graph
    for attribute in (attribute for node in graph.node for attribute in node.attribute):
        for nested in [attribute.g] if attribute.HasField("g") else attribute.graphs:
            yield from graphs(nested)


def load(path: Path) -> onnx.ModelProto:
    return onnx.load(path, load_external_data=False)


def undeclared(model: onnx.ModelProto) -> onnx.ModelProto:
    """The model without what a writer may bring up to date. The main graph's inputs are not among that."""
    for graph in graphs(model.graph):
        graph.ClearField("value_info")
        for value in (*graph.output, *(() if graph is model.graph else graph.input)):
            value.ClearField("type")
    return model


def tensor_meaning(tensor: onnx.TensorProto) -> object:
    if tensor.data_location == onnx.TensorProto.EXTERNAL:
        elements: object = onnx.external_data_helper.ExternalDataInfo(tensor).location
    else:
        array = onnx.numpy_helper.to_array(tensor)
        elements = array.tolist() if array.dtype == object else array.tobytes()
    return tensor.data_type, list(tensor.dims), elements


def attribute_meaning(attribute: onnx.AttributeProto) -> object:
    if attribute.HasField("g"):
        return graph_meaning(attribute.g)
    if attribute.HasField("t"):
        return tensor_meaning(attribute.t)
    return attribute.type, repr(onnx.helper.get_attribute_value(attribute))


def graph_meaning(graph: onnx.GraphProto) -> object:
    """What a copy can know: no documentation, no order of nodes, and not which field holds a tensor's elements."""
    nodes = {
        " ".join(node.output).rstrip(): (
            (node.name, node.domain.replace("ai.onnx", ""), node.op_type, list(node.input)),
            {attribute.name: attribute_meaning(attribute) for attribute in node.attribute},
        )
        for node in graph.node
    }
    weights = {tensor.name: tensor_meaning(tensor) for tensor in graph.initializer}
    inputs = [value.name for value in graph.input if value.name not in weights]
    return nodes, weights, inputs, [value.name for value in graph.output], list(graph.sparse_initializer)


def passes_checker(model: onnx.ModelProto) -> bool:
    """The inference of onnx's full check. Its other half refuses a corpus model for having no weights."""
    try:
        onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError):
        return False
    return True


def run(path: Path, feed: dict[str, Array]) -> list[Any]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return list(onnxruntime.InferenceSession(path, options).run(None, feed))


def feed_for(model: onnx.ModelProto, bind: dict[str, int]) -> dict[str, Array]:
    rng, feed = np.random.default_rng(0), {}
    for value in model.graph.input:
        tensor = value.type.tensor_type
        shape = [dim.dim_value if dim.HasField("dim_value") else bind.get(dim.dim_param, 2) for dim in tensor.shape.dim]
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        feed[value.name] = np.asarray(rng.normal(size=shape) if dtype.kind == "f" else np.ones(shape), dtype)
    return feed


def through_swir(tool: str, source: Path, bind: dict[str, int], scratch: Path) -> str:
    model, text, copy = load(source), scratch / "model.swir", scratch / "back.onnx"
    try:
        feed = feed_for(model, bind)
        expected = run(source, feed)
        np.testing.assert_equal(run(source, feed), expected)
    except Exception:
        return "does not run, or is random"
    subprocess.run([tool, "rewrite", source, "-o", text], capture_output=True, check=True)
    done = subprocess.run([tool, "infer", text, "-o", copy], capture_output=True, text=True, check=False)
    if "comes without its elements" in done.stderr:
        return "has large weights"
    try:
        for found, true in zip(run(copy, feed) if done.returncode == 0 else [], expected, strict=True):
            if isinstance(true, np.ndarray) and true.dtype.kind == "f":
                np.testing.assert_allclose(found, true, rtol=1e-4, atol=1e-5, strict=True)
            else:
                np.testing.assert_equal(found, true)
    except Exception:
        return "FAILED through .swir"
    return "ran the same through .swir"


def written(tool: str, source: Path, scratch: Path) -> str:
    copy = scratch / "written.onnx"
    done = subprocess.run([tool, "rewrite", source, "-o", copy], capture_output=True, check=False)
    if done.returncode:
        return "invalid" if done.returncode == 1 else "FAILED to write"
    if not passes_checker(load(copy)) and passes_checker(load(source)):
        return "FAILED the checker"
    return "equal" if undeclared(load(copy)) == undeclared(load(source)) else "FAILED to be equal"


def copied(copier: str, source: Path, scratch: Path) -> str:
    if subprocess.run([copier, scratch, source], check=False).returncode:
        return "FAILED to copy"
    original = load(source)
    if original.functions:
        return "copied with its functions expanded"
    is_equal = graph_meaning(load(scratch / source.name).graph) == graph_meaning(original.graph)
    return "copied equal" if is_equal else "FAILED to copy equal"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path, help="folders of models")
    parser.add_argument("--tool", default="shapewright")
    parser.add_argument("--copier", required=True, help="the program that examples/copy_nodes.rs builds")
    parser.add_argument("--run", nargs="*", default=[], help="the names of the sets to take through .swir")
    args = parser.parse_args()
    counts = Counter[str]()
    for folder in args.sets:
        lines = (folder / "cases.jsonl").read_text().splitlines() if (folder / "cases.jsonl").exists() else []
        runs = {case["file"]: case.get("runs") or [{}] for case in map(json.loads, lines)}
        for source in sorted(folder.glob("*.onnx")):
            with tempfile.TemporaryDirectory() as scratch:
                verdicts = [written(args.tool, source, Path(scratch))]
                if verdicts != ["invalid"]:
                    verdicts.append(copied(args.copier, source, Path(scratch)))
                if verdicts != ["invalid"] and folder.name in args.run:
                    bind = runs.get(source.name, [{}])[0].get("bind", {})
                    verdicts.append(through_swir(args.tool, source, bind, Path(scratch)))
            counts.update(verdicts)
            for failure in (verdict for verdict in verdicts if verdict.startswith("FAILED")):
                print(f"  {source}: {failure}", flush=True)
    print("; ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items())))
    return int(not counts["equal"] or any(verdict.startswith("FAILED") for verdict in counts))


if __name__ == "__main__":
    sys.exit(main())
