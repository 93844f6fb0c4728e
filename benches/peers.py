#!/usr/bin/env python3
"""Times Shapewright beside other tools, model by model, and prints how many times faster it is.

    pip install -r benches/requirements.txt
    python3 benches/peers.py MODEL...

Each MODEL is an .onnx or .nnef file. `--generated N` adds an NNEF document of N operations.
A peer that refuses a model is left out of that model's row.
"""

import argparse
import json
import logging
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import nnef
import onnx
import onnx_ir
import onnx_shape_inference
from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

ROOT = Path(__file__).resolve().parent.parent
# Short turns let a busy moment slow both sides alike.
TURN_SECONDS, MOST_TURNS, LEAST_TURNS, ENOUGH_SECONDS = 0.02, 25, 5, 2.0
LARGEST_FILLED_TENSOR = 1 << 19

Work = Callable[[], object]
Turn = Callable[[], float]


def build(*target: str) -> str:
    """Builds one cargo target with optimisations and gives its executable."""
    command = ["cargo", "build", "--release", "--message-format=json-render-diagnostics", *target]
    lines = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    built = (json.loads(line) for line in lines)
    return str(next(m["executable"] for m in built if m.get("executable") and m["target"]["name"] == target[-1]))


def take_turn(work: Work) -> float:
    """The median seconds of one run."""
    samples: list[float] = []
    while sum(samples) < TURN_SECONDS:
        start = time.perf_counter()
        work()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples)


def lead(ours: Turn, theirs: Turn) -> float:
    """How many times faster the first is: the median over turns that alternate."""
    ours(), theirs()
    ratios: list[float] = []
    end = time.perf_counter() + ENOUGH_SECONDS
    while len(ratios) < LEAST_TURNS or (len(ratios) < MOST_TURNS and time.perf_counter() < end):
        ratios.append(theirs() / ours())
    return statistics.median(ratios)


@contextmanager
def our_turns(bench: str, model: Path) -> Iterator[Turn]:
    with subprocess.Popen([bench, "turns", model], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def turn() -> float:
            assert process.stdin and process.stdout
            print(TURN_SECONDS, file=process.stdin, flush=True)
            return float(process.stdout.readline())

        yield turn


def with_small_weights(data: bytes) -> bytes:
    """onnxruntime's tool reads biases and masks, so absent ones become zeros."""
    model = onnx.load_from_string(data)
    constants = [a.t for node in model.graph.node for a in node.attribute if a.HasField("t")]
    for tensor in [*model.graph.initializer, *constants]:
        lengths = [int(entry.value) for entry in tensor.external_data if entry.key == "length"]
        if lengths and (lengths[0] < LARGEST_FILLED_TENSOR or tensor.data_type == onnx.TensorProto.BOOL):
            tensor.ClearField("external_data")
            tensor.data_location, tensor.raw_data = onnx.TensorProto.DEFAULT, bytes(lengths[0])
    return bytes(model.SerializeToString())


def run_onnxruntime(data: bytes) -> None:
    """The tool's own entry point raises on a partial result, which would leave most models without a time."""
    tool = SymbolicShapeInference(2**31 - 1, auto_merge=True, guess_output_rank=False, verbose=0)
    tool._preprocess(onnx.load_from_string(data))
    while tool.run_:
        tool._infer_impl()


def run_onnx_shape_inference(data: bytes) -> None:
    onnx_shape_inference.infer_symbolic_shapes(onnx_ir.from_proto(onnx.load_from_string(data)), warn_on_missing=False)


def peers_for(model: Path) -> dict[str, Work]:
    if model.suffix == ".nnef":
        text = model.read_text()
        fragments = [line.split()[1].split("(")[0] for line in text.splitlines() if line.startswith("fragment ")]
        return {"nnef": lambda: nnef.infer_shapes(nnef.parse_string(text, lowered=fragments))}
    data = model.read_bytes()
    return {
        "onnx": partial(onnx.shape_inference.infer_shapes, data, data_prop=True),
        "onnxruntime": partial(run_onnxruntime, with_small_weights(data)),
        "onnx-shape-inference": partial(run_onnx_shape_inference, data),
    }


def compare(model: Path, bench: str, tool: str, only: list[str]) -> dict[str, float]:
    """Prints and gives the ratios for one model."""
    ratios = {}
    whole_process = partial(subprocess.run, [tool, "check", model], check=True, stderr=subprocess.DEVNULL)
    with our_turns(bench, model) as ours:
        milliseconds = 1000 * min(ours() for _ in range(LEAST_TURNS))
        for name, work in peers_for(model).items():
            if only and name not in only:
                continue
            try:
                work()
            except Exception:  # Each peer refuses in its own way.
                continue
            theirs = partial(take_turn, work)
            ratios[name] = lead(ours, theirs)
            if name == "onnx":
                ratios["onnx, beside our whole process"] = lead(partial(take_turn, whole_process), theirs)
    row = "  ".join(f"{name}: {ratio:.1f}" for name, ratio in ratios.items())
    print(f"{model.name:36} {milliseconds:8.3f} ms  {row}", flush=True)
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", type=Path, metavar="MODEL")
    parser.add_argument("--generated", type=int, metavar="N")
    parser.add_argument("--only", action="append", default=[], metavar="PEER", help="time only this peer")
    args = parser.parse_args()
    logging.disable(logging.CRITICAL)
    bench, tool = build("--bench", "speed"), build("--bin", "shapewright")
    # The cores of a virtual machine differ in speed from one moment to the next, so both sides take turns on one.
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    rows = [compare(model, bench, tool, args.only) for model in args.models]
    for name in sorted({name for row in rows for name in row}):
        ratios = [row[name] for row in rows if name in row]
        print(
            f"{name}: geometric mean {statistics.geometric_mean(ratios):.1f}, least {min(ratios):.1f}, of {len(ratios)}"
        )
    if args.generated:
        with tempfile.TemporaryDirectory() as folder:
            document = Path(folder) / f"{args.generated} operations.nnef"
            document.write_bytes(subprocess.check_output([bench, "write", "nnef", str(args.generated)]))
            compare(document, bench, tool, args.only)


if __name__ == "__main__":
    main()
