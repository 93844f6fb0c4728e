#!/usr/bin/env python3
"""Times the installed package's `infer_shapes` beside onnx's, and prints how many times faster it is.

The last column times `shapewright.load`, which gives the types and writes nothing, beside onnx from path to path.
"""

import argparse
import shutil
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import onnx

import shapewright

ROUNDS = 15


def ratio(theirs: Callable[[], object], ours: Callable[[], object]) -> float:
    """The two take turns, so that a drift in the machine's speed reaches both."""
    seconds: tuple[list[float], list[float]] = ([], [])
    for _ in range(ROUNDS):
        for work, samples in zip((theirs, ours), seconds, strict=True):
            start = time.perf_counter()
            work()
            samples.append(time.perf_counter() - start)
    return statistics.median(seconds[0]) / statistics.median(seconds[1])


def compare(model: Path, folder: Path) -> tuple[float, float, float]:
    proto = onnx.load(model, load_external_data=False)
    source, target = shutil.copy(model, folder), str(folder / "typed.onnx")
    in_memory = ratio(
        lambda: onnx.shape_inference.infer_shapes(proto, data_prop=True), lambda: shapewright.onnx.infer_shapes(proto)
    )
    theirs = partial(onnx.shape_inference.infer_shapes_path, source, target, data_prop=True)
    by_path = ratio(theirs, lambda: shapewright.onnx.infer_shapes_path(source, target))
    unwritten = ratio(theirs, lambda: shapewright.load(source))
    print(f"{model.name:36} {in_memory:10.2f} {by_path:10.2f} {unwritten:10.2f}", flush=True)
    return in_memory, by_path, unwritten


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, metavar="MODEL")
    models = parser.parse_args().models
    warnings.simplefilter("ignore")
    print(f"{'model':36} ModelProto       path  load only")
    with tempfile.TemporaryDirectory() as folder:
        rows = [compare(model, Path(folder)) for model in models]
    for name, summary in (("geometric mean", statistics.geometric_mean), ("least", min)):
        print(f"{name:36}", *(f"{summary(column):10.2f}" for column in zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
