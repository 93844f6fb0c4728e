#!/usr/bin/env python3
"""Compare what `shapewright infer` says of ONNX models with what onnxruntime does.

Each model is run at several odd input sizes, with optimisations off and every value exposed.
The exit status is 1 if a run contradicts a type, a constraint or a refusal.

Needs `pip install numpy onnx onnxruntime`.
"""

import argparse
import ast
import functools
import json
import operator
import random
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime  # type: ignore[import-untyped]

Json = dict[str, Any]
Sizes = dict[str, int]

SIZES = (1, 2, 3, 5, 7, 11, 17, 32, 33, 47, 64, 75, 96, 129)
# Sizes are drawn again when one input would hold more elements than this.
LARGEST_INPUT = 300_000
DRAWS = 2_000

ARITHMETIC: dict[type[ast.AST], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


@functools.cache
def syntax(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def compute(node: ast.expr, sizes: Sizes) -> int:
    match node:
        case ast.Constant(value=int(number)):
            return number
        case ast.Name(id=symbol) | ast.Constant(value=str(symbol)):
            return sizes[symbol]
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -compute(operand, sizes)
        case ast.BinOp(left=left, op=op, right=right):
            return ARITHMETIC[type(op)](compute(left, sizes), compute(right, sizes))
        case ast.Compare(left=left, ops=[relation], comparators=[right]):
            return ARITHMETIC[type(relation)](compute(left, sizes), compute(right, sizes))
        case ast.BoolOp(op=ast.Or(), values=choices):
            return any(compute(choice, sizes) for choice in choices)
        case ast.Call(func=ast.Name(id="min"), args=arguments):
            return min(compute(argument, sizes) for argument in arguments)
        case ast.Call(func=ast.Name(id="max"), args=arguments):
            return max(compute(argument, sizes) for argument in arguments)
    raise ValueError(f"not a size: {ast.unparse(node)}")


def value_of(expression: str | int | None, sizes: Sizes) -> int | None:
    """The value of a printed size or condition, or None if these sizes do not settle it."""
    if not isinstance(expression, str):
        return expression
    try:
        return compute(syntax(expression), sizes)
    except (KeyError, ZeroDivisionError):
        return None


def broken(conditions: Sequence[str], sizes: Sizes) -> list[str]:
    return [condition for condition in conditions if value_of(condition, sizes) == 0]


def dtype_name(dtype: np.dtype[Any]) -> str:
    """The name that Shapewright gives to a numpy element type."""
    return {"b": "bool", "O": "string", "U": "string"}.get(dtype.kind, f"{dtype.kind}{dtype.itemsize * 8}")


@dataclass
class Outcome:
    """What the runs of one model showed."""

    runs: int = 0
    seen: set[str] = field(default_factory=set)
    open: dict[str, str] = field(default_factory=dict)
    wrong: dict[str, str] = field(default_factory=dict)
    foreseen_failures: int = 0
    unforeseen_failures: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        failures = self.foreseen_failures + len(self.unforeseen_failures)
        return (
            f"{self.runs} runs; {len(self.seen)} values, {len(self.open)} open, {len(self.wrong)} wrong; "
            f"{self.foreseen_failures} of {failures} failing sizes foreseen"
        )


class Runner:
    """A model in onnxruntime, with every value of its main graph made an output."""

    def __init__(self, path: Path) -> None:
        model = onnx.load(path, load_external_data=False)
        graph = model.graph
        weights = {tensor.name for tensor in graph.initializer}
        self.inputs = [value for value in graph.input if value.name not in weights]
        self.names = [name for node in graph.node for name in node.output if name]
        del graph.value_info[:], graph.output[:]
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in self.names)

        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = 4
        options.intra_op_num_threads = 1
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(path.parent))
        self.session = onnxruntime.InferenceSession(model.SerializeToString(), options)

    def symbols(self) -> list[str]:
        dims = (dim for value in self.inputs for dim in value.type.tensor_type.shape.dim)
        return sorted({dim.dim_param for dim in dims if dim.dim_param})

    def input_shapes(self, sizes: Sizes) -> Iterator[list[int]]:
        """The shape of each input. An axis with neither size nor name gets size 1."""
        for value in self.inputs:
            yield [
                dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else sizes.get(dim.dim_param, 1)
                for dim in value.type.tensor_type.shape.dim
            ]

    def run(self, sizes: Sizes, rng: random.Random) -> dict[str, Any]:
        numbers = np.random.default_rng(rng.getrandbits(32))
        feeds = {}
        for value, shape in zip(self.inputs, self.input_shapes(sizes), strict=True):
            dtype = onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
            # One is a valid token, mask entry and length alike.
            contents = numbers.standard_normal(shape) if dtype.kind == "f" else np.ones(shape)
            feeds[value.name] = np.asarray(contents).astype(dtype)
        return dict(zip(self.names, self.session.run(self.names, feeds), strict=True))


def draw_sizes(runner: Runner, pool: Sequence[int], fixed: Sizes, wanted: Sequence[str], rng: random.Random) -> Sizes:
    """Sizes for the model's symbols that meet the `wanted` conditions, if some are found."""
    sizes = fixed
    for _ in range(DRAWS):
        drawn = {symbol: rng.choice(pool) for symbol in runner.symbols()} | fixed
        if all(np.prod(shape) <= LARGEST_INPUT for shape in runner.input_shapes(drawn)):
            sizes = drawn
            if not broken(wanted, sizes):
                break
    return sizes


def judge(claim: Json | None, actual: Any, sizes: Sizes) -> set[str]:
    """Whether parts of a claimed type are "open" or "wrong". Empty if all of it is exact."""
    if actual is None or isinstance(actual, dict):
        return set()
    if claim and "optional" in claim:
        return judge(claim["optional"], actual, sizes)
    if not claim or not any(part is not None for part in claim.values()):
        return {"open"}
    if isinstance(actual, list):
        if "sequence" not in claim:
            return {"wrong"}
        return {verdict for element in actual for verdict in judge(claim["sequence"], element, sizes)}
    if "shape" not in claim or (claim["shape"] is not None and len(claim["shape"]) != actual.ndim):
        return {"wrong"}
    pairs: list[tuple[object, object]] = [(claim["dtype"], dtype_name(actual.dtype))]
    if claim["shape"] is None:
        pairs.append((None, actual.shape))
    else:
        pairs += [(value_of(dim, sizes), size) for dim, size in zip(claim["shape"], actual.shape, strict=True)]
    return {"open" if claimed is None else "wrong" for claimed, true in pairs if claimed != true}


def bind_data_symbols(report: Json, values: dict[str, Any], sizes: Sizes) -> Sizes:
    """Adds the size that each data-dependent symbol has where it first stands alone."""
    bound = dict(sizes)
    for name, actual in values.items():
        shape = (report["values"].get(name) or {}).get("shape") or []
        for dim, size in zip(shape, getattr(actual, "shape", ()), strict=False):
            match syntax(dim) if isinstance(dim, str) else None:
                case ast.Name(id=symbol) | ast.Constant(value=str(symbol)):
                    bound.setdefault(symbol, size)
    return bound


def record_run(outcome: Outcome, report: Json, values: dict[str, Any], sizes: Sizes) -> None:
    all_sizes = bind_data_symbols(report, values, sizes)
    if broken(report["assumptions"], all_sizes):
        return
    outcome.runs += 1
    for constraint in broken(report["constraints"], all_sizes):
        outcome.wrong.setdefault(constraint, f"is false at {sizes}, where the model runs")
    for name, actual in values.items():
        claim = report["values"].get(name)
        outcome.seen.add(name)
        story = f"is {getattr(actual, 'shape', 'no tensor')} at {sizes}; inferred {json.dumps(claim)}"
        if "wrong" in judge(claim, actual, all_sizes):
            outcome.wrong.setdefault(name, story)
        elif "open" in judge(claim, actual, sizes):
            outcome.open.setdefault(name, story)


def compare(path: Path, tool: str, runs: int, pool: Sequence[int], fixed: Sizes, rng: random.Random) -> Outcome:
    inferred = subprocess.run([tool, "infer", str(path), "--json"], capture_output=True, text=True, check=False)
    if inferred.returncode not in (0, 1):
        return Outcome(wrong={tool: f"ended with status {inferred.returncode}: {inferred.stderr.strip()}"})
    report = json.loads(inferred.stdout)
    errors = [entry["message"] for entry in report["diagnostics"] if entry["severity"] == "error"]
    runner = Runner(path)
    outcome = Outcome()
    for run in range(runs):
        # Every third run ignores the constraints, to see whether they are too strict or too lax.
        wanted = [] if run % 3 == 2 else report["constraints"] + report["assumptions"]
        sizes = draw_sizes(runner, pool, fixed, wanted, rng)
        try:
            values = runner.run(sizes, rng)
        except Exception as failure:  # noqa: BLE001 - onnxruntime's errors share no narrower base.
            if errors or broken(report["constraints"] + report["assumptions"], sizes):
                outcome.foreseen_failures += 1
            else:
                outcome.unforeseen_failures.append(f"{sizes}: {failure}")
            continue
        if not errors:
            record_run(outcome, report, values, sizes)
        elif 0 not in sizes.values():
            outcome.wrong.setdefault("the model", f"runs at {sizes}, but is refused: {errors[0]}")
    return outcome


def fixed_size(text: str) -> tuple[str, int]:
    name, _, size = text.rpartition("=")
    return name, int(size)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+", type=Path, help=".onnx files, with their weights")
    parser.add_argument("--tool", default="shapewright", help="the program to test (default: %(default)s)")
    parser.add_argument("--runs", type=int, default=9, help="runs of each model (default: %(default)s)")
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES, help="the sizes to draw from")
    parser.add_argument("--dim", type=fixed_size, action="append", default=[], metavar="NAME=SIZE", help="fix a size")
    parser.add_argument("--seed", type=int, default=0, help="seeds the sizes and the inputs' contents")
    parser.add_argument("--verbose", action="store_true", help="also show open values and unforeseen failures")
    parser.add_argument("--exact", action="store_true", help="also fail if a value is open, or if no run succeeds")
    options = parser.parse_args()

    any_wrong = False
    for path in options.models:
        outcome = compare(
            path, options.tool, options.runs, options.sizes, dict(options.dim), random.Random(options.seed)
        )
        findings = [[f"wrong: {name} {story}" for name, story in outcome.wrong.items()]]
        if options.verbose or options.exact:
            findings.append([f"open: {name} {story}" for name, story in outcome.open.items()])
            findings.append([f"unforeseen failure at {story}" for story in outcome.unforeseen_failures])
        print(f"{path}: {outcome}")
        for kind in findings:
            for finding in kind[:3]:
                print(f"  {finding.strip()}")
        any_wrong |= bool(outcome.wrong or (options.exact and (outcome.open or not outcome.runs)))
    return int(any_wrong)


if __name__ == "__main__":
    sys.exit(main())
