#!/usr/bin/env python3
"""Time ONNX models in onnxruntime before and after `shapewright rewrite --pass simplify`.

The two run in turn on one thread, with the runtime's optimisations on and then off, and the fastest run counts.

Needs `pip install numpy onnx onnxruntime`.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime  # type: ignore[import-untyped]
from onnxruntime import GraphOptimizationLevel

LEVELS = {"on": GraphOptimizationLevel.ORT_ENABLE_ALL, "off": GraphOptimizationLevel.ORT_DISABLE_ALL}


def inputs(file: Path, sizes: dict[str, int]) -> dict[str, np.ndarray[Any, Any]]:
    """Seeded floats, and ones for indices and masks. A size that is not given is 1."""
    graph, numbers, made = onnx.load(file, load_external_data=False).graph, np.random.default_rng(0), {}
    defaults = {tensor.name for tensor in graph.initializer}
    for value in (value for value in graph.input if value.name not in defaults):
        tensor = value.type.tensor_type
        shape = [size.dim_value or sizes.get(size.dim_param, 1) for size in tensor.shape.dim]
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        made[value.name] = (numbers.standard_normal(shape) if dtype.kind == "f" else np.ones(shape)).astype(dtype)
    return made


def fastest(files: list[Path], feed: dict[str, Any], level: Any, rounds: int) -> list[float]:
    """The least CPU time of a run of each file, in milliseconds."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level, options.intra_op_num_threads, options.log_severity_level = level, 1, 4
    sessions = [onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"]) for file in files]

    def timed(session: Any) -> float:
        start = time.process_time()
        session.run(None, feed)
        return 1000 * (time.process_time() - start)

    return [
        min(times) for times in zip(*([timed(session) for session in sessions] for _ in range(rounds)), strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+", type=Path, help="ONNX files with their weights")
    parser.add_argument("--tool", required=True, help="the shapewright command")
    parser.add_argument("--size", action="append", default=[], metavar="NAME=SIZE", help="a size to run at")
    parser.add_argument("--rounds", type=int, default=30, help="how often each model runs")
    args = parser.parse_args()
    sizes = {name: int(size) for name, _, size in (given.rpartition("=") for given in args.size)}
    for model in args.models:
        with tempfile.TemporaryDirectory() as scratch:
            simplified = Path(scratch, "simplified.onnx")
            call = [args.tool, "rewrite", str(model), "--pass", "simplify", "-o", str(simplified)]
            subprocess.run(call, check=True, capture_output=True)
            for name, level in LEVELS.items():
                before, after = fastest([model, simplified], inputs(model, sizes), level, args.rounds)
                print(f"{model.name}, optimisations {name}: {before:.2f} -> {after:.2f} ms ({after / before:.3f})")


if __name__ == "__main__":
    main()
