#!/usr/bin/env python3
"""Simplify seeded random ONNX graphs, and compare each with its original in onnxruntime at sizes 0, 1 and larger.

The exit status is 1 if the command fails, if an output differs where the original runs, if a graph gains nodes, or if
simplifying again changes anything.

Needs `pip install numpy onnx onnxruntime`.
"""

import argparse
import itertools
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime  # type: ignore[import-untyped]
from random_onnx import random_model

Array = np.ndarray[Any, Any]
Feed = dict[str, Array]
# The outputs of a run, or why it failed.
Outcome = list[Array] | str

SIZES = [*itertools.product((0, 1, 3), (0, 1, 5)), (4, 4), (7, 2)]
# The greatest error, as a share of an output's largest magnitude or of 1.
TOLERANCE = 1e-4


class DifferenceError(Exception):
    """The simplified model is not what it should be."""


def execute(file: Path, feeds: list[Feed]) -> list[Outcome]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
    except Exception as error:
        return [str(error)] * len(feeds)
    outcomes: list[Outcome] = []
    for feed in feeds:
        try:
            outcomes.append(session.run(None, feed))
        except Exception as error:
            outcomes.append(str(error))
    return outcomes


class Runtime:
    """Runs models in another process, because onnxruntime aborts on a few empty tensors."""

    def __init__(self) -> None:
        self.worker = ProcessPoolExecutor(1)

    def run(self, file: Path, feeds: list[Feed]) -> list[Outcome]:
        try:
            return self.worker.submit(execute, file, feeds).result()
        except BrokenProcessPool:
            self.worker = ProcessPoolExecutor(1)
            return [self.run(file, [feed])[0] for feed in feeds] if len(feeds) > 1 else ["onnxruntime aborts"]


def feeds_of(model: onnx.ModelProto, seed: int) -> list[Feed]:
    numbers, names = np.random.default_rng(seed), [value.name for value in model.graph.input]
    declared = [value.type.tensor_type.shape.dim for value in model.graph.input]
    bound = ({"n": n, "m": m} for n, m in SIZES)
    shapes = (tuple(tuple(bind.get(d.dim_param, d.dim_value) for d in dims) for dims in declared) for bind in bound)
    return [
        {name: numbers.standard_normal(shape, np.float32) for name, shape in zip(names, sizes, strict=True)}
        for sizes in dict.fromkeys(shapes)
    ]


def simplify(tool: str, source: Path, target: Path) -> Counter[str]:
    """Runs the command, and gives how often each rule fired."""
    call = [tool, "rewrite", str(source), "--pass", "simplify", "-o", str(target)]
    done = subprocess.run(call, capture_output=True, text=True, check=False)
    if done.returncode:
        raise DifferenceError(f"the command fails: {done.stderr}")
    fired = re.findall(r"^simplify: ([\w -]+): (\d+)$", done.stdout + done.stderr, re.MULTILINE)
    return Counter({name: int(count) for name, count in fired})


def node_count(graph: onnx.GraphProto) -> int:
    nested = (attribute.g for node in graph.node for attribute in node.attribute if attribute.HasField("g"))
    return sum(node.op_type != "Constant" for node in graph.node) + sum(map(node_count, nested))


def agree(got: Array, true: Array) -> bool:
    if (got.shape, got.dtype) != (true.shape, true.dtype):
        return False
    return bool(np.abs(got - true).max(initial=0) <= TOLERANCE * np.abs(true).max(initial=1))


def compare(tool: str, runtime: Runtime, seed: int, folder: Path, fired: Counter[str]) -> int:
    """Checks one graph, and gives the number of runs. A graph that never runs is not simplified."""
    source, once, twice = (folder / f"{name}.onnx" for name in ("original", "once", "twice"))
    model = random_model(seed)
    onnx.save(model, source)
    feeds = feeds_of(model, seed)
    expected = [
        (feed, true)
        for feed, true in zip(feeds, runtime.run(source, feeds), strict=True)
        if not isinstance(true, str) and all(np.isfinite(output).all() for output in true)
    ]
    if not expected:
        return 0
    fired += simplify(tool, source, once)
    for (feed, true), got in zip(expected, runtime.run(once, [feed for feed, _ in expected]), strict=True):
        shapes = {name: array.shape for name, array in feed.items()}
        if isinstance(got, str):
            raise DifferenceError(f"it does not run at {shapes}: {got}")
        if not all(itertools.starmap(agree, zip(got, true, strict=True))):
            raise DifferenceError(f"it gives other outputs at {shapes}")
    if node_count(onnx.load(once).graph) > node_count(model.graph):
        raise DifferenceError("it has more nodes")
    again = simplify(tool, once, twice)
    if onnx.load(once).graph.node != onnx.load(twice).graph.node:
        raise DifferenceError(f"simplifying again changes it: {dict(again)}")
    return len(expected)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tool", required=True, help="the shapewright command")
    parser.add_argument("--graphs", type=int, default=200, help="how many graphs that run to compare")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first graph")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the files of the last graph")
    args = parser.parse_args()
    fired, compared, run_count, faults = Counter[str](), 0, 0, 0
    runtime = Runtime()
    with tempfile.TemporaryDirectory() as scratch:
        for seed in itertools.count(args.seed):
            try:
                count = compare(args.tool, runtime, seed, args.keep or Path(scratch), fired)
            except DifferenceError as error:
                print(f"seed {seed}: {' '.join(str(error).split())[:400]}", flush=True)
                count, faults = 1, faults + 1
            compared, run_count = compared + bool(count), run_count + count
            if compared >= args.graphs:
                break
    print(", ".join(f"{name} {count}" for name, count in sorted(fired.items())))
    print(f"{compared} graphs, {run_count} runs, {faults} differences")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
