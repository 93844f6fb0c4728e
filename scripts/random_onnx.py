"""Seeded random ONNX graphs, made of the idioms that exporters write and of near misses of them."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

OPSETS = (9, 11, 13, 15, 17, 18, 20, 23)
END = 2**63 - 1

T = TypeVar("T")

# `None` is a size that depends on the inputs.
Sizes = list[int | None]


@dataclass
class Tensor:
    """A value of type f32."""

    name: str
    sizes: Sizes

    @property
    def rank(self) -> int:
        return len(self.sizes)


class Builder:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.opset = self.random.choice(OPSETS)
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.inputs: list[Tensor] = []
        self.count = 0

    def pick(self, *choices: T) -> T:
        return self.random.choice(choices)

    def chance(self, share: float = 0.5) -> bool:
        return self.random.random() < share

    def axis(self, x: Tensor) -> int:
        return self.random.randrange(x.rank) - self.pick(0, x.rank)

    def fresh(self) -> str:
        self.count += 1
        return f"v{self.count}"

    def many(self, op: str, operands: Sequence[str], count: int, **attributes: Any) -> list[str]:
        results = [self.fresh() for _ in range(count)]
        self.nodes.append(helper.make_node(op, operands, results, name=f"{op}_{results[0]}", **attributes))
        return results

    def op(self, op: str, *operands: str, **attributes: Any) -> str:
        return self.many(op, operands, 1, **attributes)[0]

    def either(self, op: str, left: str, right: str) -> str:
        return self.op(op, *self.pick((left, right), (right, left)))

    def constant(self, value: Any, dtype: Any = np.float32) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype), self.fresh()))
        return str(self.constants[-1].name)

    def ints(self, value: Any) -> str:
        return self.constant(value, np.int64)

    def weights(self, *sizes: int) -> str:
        return self.constant(self.numbers.uniform(0.3, 1, sizes) * self.numbers.choice([-1, 1], sizes))

    def with_axes(self, op: str, x: str, axes: list[int], **attributes: Any) -> str:
        if self.opset >= (18 if op == "ReduceMean" else 13):
            return self.op(op, x, self.ints(axes), **attributes)
        return self.op(op, x, axes=axes, **attributes)

    def slice(self, x: str, axis: int, start: int, end: int, step: int = 1) -> str:
        if self.opset < 10:
            return self.op("Slice", x, starts=[start], ends=[end], axes=[axis])
        return self.op("Slice", x, *(self.ints([part]) for part in (start, end, axis, step)))

    def size(self, x: Tensor, axis: int) -> str:
        """One size as a vector, in one of the ways that exporters have."""
        if (fixed := x.sizes[axis]) is not None and self.chance():
            return self.ints([fixed])
        if self.opset >= 15 and self.chance(0.3):
            return self.op("Shape", x.name, start=axis, end=axis + 1)
        if self.chance(0.2):
            return self.slice(self.op("Shape", x.name), 0, axis, axis + 1)
        scalar = self.op("Gather", self.op("Shape", x.name), self.ints(axis))
        if self.chance(0.2):
            scalar = self.op("Div", self.op("Mul", scalar, self.ints(2)), self.ints(2))
        return self.with_axes("Unsqueeze", scalar, [0])

    def join(self, parts: Sequence[str]) -> str:
        return self.op("Concat", *parts, axis=0)


Idiom = Callable[[Builder, Tensor], Tensor]
IDIOMS: list[Idiom] = []


def idiom(build: Idiom) -> Idiom:
    """Registers a function that adds some nodes after `x`. It gives `x` itself back where it does not fit."""
    IDIOMS.append(build)
    return build


def product(sizes: Sizes) -> int | None:
    return None if None in sizes else math.prod(size or 0 for size in sizes)


@idiom
def reshape(b: Builder, x: Tensor) -> Tensor:
    sizes, parts = list(x.sizes), [b.size(x, axis) for axis in range(x.rank)]
    at = b.random.randrange(x.rank)
    if (size := sizes[at]) and size % 2 == 0 and x.rank < 5 and b.chance():
        sizes[at : at + 1], parts[at : at + 1] = [2, size // 2], [b.ints([2]), b.ints([size // 2])]
    elif at + 1 < x.rank and b.chance(0.6):
        sizes[at : at + 2], parts[at : at + 2] = [product(sizes[at : at + 2])], [b.op("Mul", *parts[at : at + 2])]
    elif b.chance():
        at, sizes, parts = 0, sizes[::-1], parts[::-1]
    allows_zero = b.opset >= 14 and b.chance()
    if at > 0 and not allows_zero and b.chance(0.3):
        parts[0] = b.ints([0])
    if b.chance():
        parts[b.random.randrange(len(parts))] = b.ints([-1])
    attributes = {"allowzero": 1} if allows_zero else {}
    return Tensor(b.op("Reshape", x.name, b.join(parts), **attributes), sizes)


@idiom
def change_rank(b: Builder, x: Tensor) -> Tensor:
    at = b.random.randrange(x.rank + 1)
    if 1 in x.sizes and x.rank > 1 and b.chance():
        at = x.sizes.index(1)
        squeezed: Callable[[], str] = b.pick(
            lambda: b.with_axes("Squeeze", x.name, [at]),
            lambda: b.op("Gather", x.name, b.ints(0), axis=at),
            lambda: b.with_axes("ReduceSum", x.name, [at], keepdims=0),
        )
        return Tensor(squeezed(), x.sizes[:at] + x.sizes[at + 1 :])
    if x.rank > 4 or b.chance(0.3):
        return Tensor(b.op("Flatten", x.name, axis=at), [product(x.sizes[:at]), product(x.sizes[at:])])
    return Tensor(b.with_axes("Unsqueeze", x.name, [at]), [*x.sizes[:at], 1, *x.sizes[at:]])


@idiom
def transpose(b: Builder, x: Tensor) -> Tensor:
    for _ in range(b.pick(1, 2)):
        order = b.random.sample(range(x.rank), x.rank)
        moved = b.op("Transpose", x.name, perm=order)
        x = Tensor(b.op("Tanh", moved) if b.chance(0.3) else moved, [x.sizes[axis] for axis in order])
    return x


@idiom
def cut(b: Builder, x: Tensor) -> Tensor:
    for _ in range(b.pick(1, 2)):
        axis, step = b.axis(x), 1 if b.opset < 10 else b.pick(1, 1, 1, 2, -1)
        start, end = (b.pick(0, 0, 1, -2), b.pick(END, END, 3, -1)) if step > 0 else (-1, -END)
        sizes = list(x.sizes)
        if (size := sizes[axis]) is not None:
            sizes[axis] = len(range(size)[start:end:step])
        if sizes[axis] != 0:
            x = Tensor(b.slice(x.name, axis, start, end, step), sizes)
    return x


@idiom
def cut_and_join(b: Builder, x: Tensor) -> Tensor:
    axis = b.random.randrange(x.rank)
    size = x.sizes[axis]
    if size and size % 2 == 0 and b.chance(0.4):
        parts = b.many("Split", [x.name], 2, axis=axis, **({"num_outputs": 2} if b.opset >= 18 else {}))
    elif size and b.opset >= 11 and b.chance(0.3):
        pieces = b.op("SplitToSequence", x.name, b.ints(2), axis=axis)
        count = (size + 1) // 2
        parts = [b.op("SequenceAt", pieces, b.ints(at - b.pick(0, count))) for at in range(count)]
    else:
        middle = b.pick(0, 1, 2, -1)
        parts = [b.slice(x.name, axis, 0, middle), b.slice(x.name, axis, middle, END)]
    if b.chance():
        parts = [b.op("Neg", parts[-1]), *parts[:-1]]
    if b.opset >= 11 and b.chance(0.3):
        sequence = b.op("SequenceConstruct", *parts[1:]) if parts[1:] else b.op("SequenceEmpty")
        return Tensor(b.op("ConcatFromSequence", b.op("SequenceInsert", sequence, parts[0]), axis=axis), x.sizes)
    joined = b.op("Concat", b.op("Concat", *parts[:1], axis=axis), *parts[1:], axis=axis)
    if size and b.chance(0.3):
        doubled = b.op("Concat", b.op("Concat", joined, x.name, axis=axis), b.op("Abs", x.name), axis=axis)
        start = b.pick(0, 1, size)
        joined = b.slice(doubled, axis, start, start + size)
    return Tensor(joined, x.sizes)


@idiom
def expand(b: Builder, x: Tensor) -> Tensor:
    other = b.pick(*b.inputs)
    grows = [size == 1 and b.chance() for size in x.sizes]
    target = b.join([b.size(other, 0) if grow else b.size(x, axis) for axis, grow in enumerate(grows)])
    sizes = [other.sizes[0] if grow else size for size, grow in zip(x.sizes, grows, strict=True)]
    if b.opset >= 11 and b.chance():
        target = b.op("Where", b.op("Equal", target, b.ints([-1] * x.rank)), b.ints([1] * x.rank), target)
    if b.chance():
        fill = numpy_helper.from_array(np.array([b.pick(0, 1, 2)], np.float32))
        return Tensor(b.either(b.pick("Add", "Mul"), x.name, b.op("ConstantOfShape", target, value=fill)), sizes)
    expanded = b.op("Expand", x.name, target)
    return Tensor(b.op("Sub", expanded, b.op("Sin", b.pick(x.name, expanded))) if b.chance() else expanded, sizes)


@idiom
def broadcast(b: Builder, x: Tensor) -> Tensor:
    """Combines `x` with a part of itself that has been given its rank again, and perhaps its sizes."""
    if x.rank < 2:
        return x
    part = b.with_axes("Unsqueeze", b.with_axes("ReduceSum", x.name, [0], keepdims=0), [0])
    if b.chance():
        part = b.op("Expand", part, b.pick(b.op("Shape", x.name), b.join([b.size(x, 0), b.ints([1] * (x.rank - 1))])))
    if x.rank == 2 or b.chance():
        return Tensor(b.either(b.pick("Add", "Max"), x.name, part), x.sizes)
    order = [*range(x.rank - 2), x.rank - 1, x.rank - 2]
    left, right = b.pick((x.name, part), (part, x.name))
    side = b.pick(-1, -2)
    if side == -1:
        left = b.op("Transpose", left, perm=order)
    else:
        right = b.op("Transpose", right, perm=order)
    return Tensor(b.op("Tanh", b.op("MatMul", left, right)), [*x.sizes[:-2], x.sizes[side], x.sizes[side]])


@idiom
def pass_on(b: Builder, x: Tensor) -> Tensor:
    def number(value: float) -> str:
        return b.constant(np.full([1] * b.pick(0, 1, x.rank), value))

    def positive() -> str:
        return b.op("Sqrt", b.op("Add", b.op("Abs", x.name), number(1)))

    build: Callable[[], str] = b.pick(
        lambda: b.op(b.pick("Identity", "Dropout", "Sum", "Relu"), x.name),
        lambda: b.op("Cast", b.op("Cast", x.name, to=TensorProto.DOUBLE), to=TensorProto.FLOAT),
        lambda: b.op(b.pick("Add", "Sub", "Mul"), *b.random.sample([x.name, number(b.pick(0, 1))], 2)),
        lambda: b.op(b.pick("Neg", "Relu"), b.op(b.pick("Neg", "Relu"), x.name)),
        lambda: b.op("Where", b.constant(b.chance(), np.bool_), x.name, b.op("Cos", x.name)),
        lambda: b.op("Tile", x.name, b.ints([1] * x.rank)),
        lambda: b.either("Add", b.op("Neg", x.name), b.op("Sin", x.name)),
        lambda: b.either("Mul", x.name, b.op("Div", number(b.pick(1, 1, 2)), positive())),
    )
    return Tensor(build(), x.sizes)


@idiom
def convert(b: Builder, _: Tensor) -> Tensor:
    """Starts from an input, since a Cast can turn a rounding error into a whole step."""
    x = b.pick(*b.inputs)
    name = b.op("Mul", x.name, b.constant(32))
    kinds = ("BOOL", "INT8", "UINT8", "INT16", "INT32", "INT64", "FLOAT16", "DOUBLE")
    path = [b.pick("INT32", "FLOAT16", "DOUBLE"), b.pick("BOOL", *kinds[3:]), b.pick("INT64", "FLOAT")]
    # Only an integer has a defined result in a type that is too narrow for it.
    for kind in path + [b.pick(*kinds), b.pick(*kinds)] * (path[-1] == "INT64"):
        name = b.op("Cast", name, to=getattr(TensorProto, kind))
    chosen = b.op("Where", b.op("Not", b.op("Less", x.name, b.constant(0))), x.name, b.constant(2))
    return Tensor(b.op("Add", b.op("Sin", b.op("Cast", name, to=TensorProto.FLOAT)), chosen), x.sizes)


@idiom
def branch(b: Builder, x: Tensor) -> Tensor:
    def body() -> onnx.GraphProto:
        outer, b.nodes = b.nodes, []
        result = b.op("Identity", b.pick(pass_on, activation, cut_and_join)(b, x).name)
        inner, b.nodes = b.nodes, outer
        return helper.make_graph(inner, result, [], [helper.make_tensor_value_info(result, TensorProto.FLOAT, None)])

    condition = b.op("Greater", b.size(x, b.random.randrange(x.rank)), b.ints([b.pick(-1, 0, 1, 3)]))
    return Tensor(b.op("If", condition, then_branch=body(), else_branch=body()), x.sizes)


def scale_and_shift(b: Builder, x: Tensor, axis: int) -> Tensor:
    name = x.name
    for _ in range(b.pick(0, 1, 2, 3)):
        along = axis if b.chance(0.8) else b.random.randrange(x.rank)
        size = x.sizes[along]
        if size and along == 1 and b.chance(0.4):
            variance = b.constant(b.numbers.uniform(0.5, 2, size))
            name = b.op("BatchNormalization", name, *(b.weights(size) for _ in range(3)), variance, epsilon=0.01)
        else:
            operand = b.weights(size, *[1] * (x.rank - along - 1)) if size and b.chance(0.7) else b.weights()
            op = b.pick("Add", "Sub", "Mul", "Div")
            name = b.op(op, name, operand) if op == "Div" else b.either(op, name, operand)
    return Tensor(name, x.sizes)


@idiom
def window(b: Builder, x: Tensor) -> Tensor:
    if x.rank not in (3, 4) or not (channels := x.sizes[1]):
        return x
    spatial, name = x.rank - 2, b.op("Mul", x.name, b.weights()) if b.chance(0.2) else x.name
    if b.chance():
        pads = [0 if axis % x.rank < 2 else b.pick(0, 1, 1, 2) for axis in range(2 * x.rank)]
        value, mode = b.pick(0.0, 0.0, 0.0, 1.0), b.pick("constant", "constant", "constant", "edge")
        if b.opset < 11:
            name = b.op("Pad", name, pads=pads, value=value, mode=mode)
        else:
            name = b.op("Pad", name, b.ints(pads), b.constant(value), mode=mode)
    op, kernel = b.pick("Conv", "Conv", "ConvTranspose", "AveragePool", "MaxPool"), [b.pick(1, 2, 3)] * spatial
    pads = [b.pick(0, kernel[0] - 1) for _ in range(2 * spatial)]
    if op.endswith("Pool"):
        counts = {"count_include_pad": b.pick(0, 1)} if op == "AveragePool" else {}
        name = b.op(op, name, kernel_shape=kernel, pads=pads, **counts)
    else:
        group = b.pick(1, 2) if channels % 2 == 0 else 1
        filters = b.weights(4, channels // group, *kernel) if op == "Conv" else b.weights(channels, 4 // group, *kernel)
        channels = 4
        name = b.op(op, name, filters, *[b.weights(4)] * b.pick(0, 1), group=group, pads=pads)
    return scale_and_shift(b, Tensor(name, [x.sizes[0], channels, *[None] * spatial]), 1)


@idiom
def linear(b: Builder, x: Tensor) -> Tensor:
    if x.rank < 2 or not (depth := x.sizes[-1]):
        return x
    width = b.pick(1, 4, 6)
    if b.chance(0.2):
        x = Tensor(b.op(b.pick("Mul", "Div"), x.name, b.weights(*b.pick([], [1], [depth]))), x.sizes)
    if x.rank == 2 and b.chance():
        flips = b.pick(0, 1)
        right = b.weights(width, depth) if flips else b.weights(depth, width)
        bias = [b.weights(*b.pick([width], [1, width], []))] * (b.opset < 11 or b.chance())
        name = b.op("Gemm", x.name, right, *bias, transB=flips, alpha=b.pick(1.0, 0.5), beta=b.pick(1.0, 1.0, 2.0))
    else:
        name = b.op("MatMul", x.name, b.weights(depth, width))
        name = b.either("Add", name, b.weights(width)) if b.chance(0.7) else name
    y = scale_and_shift(b, Tensor(name, [*x.sizes[:-1], width]), x.rank - 1)
    return Tensor(b.op("Add", y.name, x.name), y.sizes) if width == depth and b.chance() else y


@idiom
def attend(b: Builder, x: Tensor) -> Tensor:
    if x.rank < 2 or not (depth := x.sizes[-1]):
        return x
    left, right = (b.op("MatMul", x.name, b.weights(depth, 2)) for _ in range(2))
    flipped = b.op("Transpose", right, perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2])
    left = b.op("Add", left, b.weights(2))
    if b.chance():
        left, flipped = (b.either("Mul", b.op("Sin", side), b.weights()) for side in (left, flipped))
    scores = b.op("Div", b.op("MatMul", left, flipped), b.constant(3))
    return Tensor(b.op("Tanh", scores), [*x.sizes[:-1], x.sizes[-2]])


@idiom
def recur(b: Builder, x: Tensor) -> Tensor:
    if x.rank != 3 or not (depth := x.sizes[2]):
        return x
    op, gates = b.pick(("RNN", 1), ("GRU", 3), ("LSTM", 4))
    fill = numpy_helper.from_array(np.array([b.pick(0, 0, 1)], np.float32))
    state = b.op("ConstantOfShape", b.join([b.ints([1]), b.size(x, 1), b.ints([2])]), value=fill)
    # onnxruntime ends the process on some empty batches, so open sizes only meet the state.
    if None in x.sizes:
        return Tensor(b.op("Add", b.with_axes("ReduceSum", x.name, [0, 2]), state), [1, x.sizes[1], 2])
    weights = b.weights(1, 2 * gates, depth), b.weights(1, 2 * gates, 2)
    states = [state] * (2 if op == "LSTM" else 1)
    return Tensor(b.op(op, x.name, *weights, "", "", *states, hidden_size=2), [x.sizes[0], 1, x.sizes[1], 2])


@idiom
def normalize(b: Builder, x: Tensor) -> Tensor:
    axes = b.pick([-1], [-1], [x.rank - 1], [b.axis(x)], list(range(x.rank))[-2:])
    name = b.op("Sub", x.name, b.with_axes("ReduceMean", x.name, axes)) if b.chance(0.7) else x.name
    square = b.op("Pow", name, b.constant(2)) if b.chance() else b.op("Mul", name, name)
    variance = b.with_axes("ReduceMean", square, axes if b.chance(0.9) else [0])
    root = b.op("Sqrt", b.either("Add", variance, b.constant(0.5)))
    name = b.op("Div", name, root) if b.chance() else b.either("Mul", name, b.op("Reciprocal", root))
    return scale_and_shift(b, Tensor(name, x.sizes), x.rank - 1)


@idiom
def activation(b: Builder, x: Tensor) -> Tensor:
    def near(value: float) -> str:
        return b.constant(value * (1 if b.chance(0.9) else 1.2))

    def clipped() -> str:
        shifted = b.either("Add", x.name, near(3))
        if b.opset < 11:
            return b.op("Clip", shifted, min=0.0, max=6.0)
        return b.op("Clip", shifted, b.constant(0), near(6))

    def by_tanh() -> str:
        cube = b.either("Mul", b.op("Pow", x.name, b.constant(3)), near(0.044715))
        return b.op("Tanh", b.either("Mul", b.either("Add", x.name, cube), near(math.sqrt(2 / math.pi))))

    build: Callable[[], list[str]] = b.pick(
        lambda: [x.name, near(0.5), b.either("Add", b.op("Erf", b.op("Div", x.name, near(math.sqrt(2)))), near(1))],
        lambda: [x.name, near(0.5), b.either("Add", by_tanh(), near(1))],
        lambda: [x.name, b.op("HardSigmoid", x.name, alpha=b.pick(1 / 6, 0.2))],
        lambda: [clipped(), near(1 / 6), *[x.name] * b.pick(0, 1)],
    )
    factors = build()
    b.random.shuffle(factors)
    name = factors[0]
    for factor in factors[1:]:
        name = b.either("Mul", name, factor)
    return Tensor(name, x.sizes)


def random_model(seed: int) -> onnx.ModelProto:
    """A model whose free sizes are `n` and `m`. Its outputs declare no shape."""
    b, declared = Builder(seed), []
    choices: list[int | str] = [1, 2, 4, 6, *["n", "m"] * b.pick(0, 1, 2, 2)]
    for name in ("x", "y"):
        sizes = [b.pick(*choices) for _ in range(b.pick(1, 2, 2, 3, 3, 4))]
        declared.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, sizes))
        b.inputs.append(Tensor(name, [size if isinstance(size, int) else None for size in sizes]))
    made = [b.inputs[0]]
    for _ in range(b.random.randint(2, 9)):
        x = made[-1] if b.chance(0.85) else b.pick(*made, *b.inputs)
        made.append(b.pick(*IDIOMS, reshape, change_rank, linear, window)(b, x))
    names = dict.fromkeys([b.op("Identity", made[-1].name), *(x.name for x in made[1:] if b.chance(0.15))])
    outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names]
    graph = helper.make_graph(b.nodes, "random", declared, outputs, b.constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", b.opset)], ir_version=10)
