"""The installed package, as a user meets it."""

import copy
import doctest
import gc
import pickle
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper, parser

import shapewright as sw

ROOT = Path(__file__).parents[2]


def proto(signature, body, **weights):
    imports = '<ir_version: 9, opset_import: ["" : 18, "com.example" : 1]>'
    model = parser.parse_model(f"{imports} net {signature} {{ {body} }}")
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in weights.items())
    return model


def linear(columns=4):
    weight = np.arange(columns * 300, dtype=np.float32).reshape(columns, 300)
    body = "both = Concat<axis = 0>(x, x) same = Identity(both) y = MatMul(same, w)"
    return proto("(float[n, 4] x) => (float[?, ?] y)", body, w=weight)


def declared(model, name):
    (entry,) = (it for it in [*model.graph.value_info, *model.graph.output] if it.name == name)
    return [dim.dim_param or dim.dim_value for dim in entry.type.tensor_type.shape.dim]


def test_the_manual_runs(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs/python.md").read_text().replace("```", "")
    test = doctest.DocTestParser().get_doctest(text, {}, "python.md", None, 0)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert (failed, tried > 15) == (0, True)


def test_infer_shapes_declares_every_type_and_leaves_its_argument():
    model = linear()
    inferred = sw.onnx.infer_shapes(model)
    onnx.checker.check_model(inferred, full_check=True)
    assert (declared(inferred, "both"), declared(inferred, "y")) == (["2*n", 4], ["2*n", 300])
    assert model == linear()


def test_an_invalid_model_raises_only_in_strict_mode():
    with pytest.warns(UserWarning, match="4 and 5"):
        assert sw.onnx.infer_shapes(linear(5)) == linear(5)
    with pytest.raises(sw.InvalidModelError, match="MatMul"):
        sw.onnx.infer_shapes(linear(5), strict_mode=True)


def test_paths_keep_external_weights(tmp_path):
    onnx.save(linear(), tmp_path / "m.onnx", save_as_external_data=True, location="m.data")
    (tmp_path / "out").mkdir()
    sw.onnx.infer_shapes_path(tmp_path / "m.onnx")
    sw.onnx.simplify_path(str(tmp_path / "m.onnx"), tmp_path / "out/small.onnx")
    small = onnx.load(tmp_path / "out/small.onnx")
    assert [node.op_type for node in small.graph.node] == ["Concat", "MatMul"]
    assert small.graph.initializer[0].raw_data == linear().graph.initializer[0].raw_data
    assert declared(onnx.load(tmp_path / "m.onnx"), "both") == ["2*n", 4]


def test_a_model_outlives_its_file_and_keeps_its_format(tmp_path):
    onnx.save(linear(), tmp_path / "m.onnx")
    model = sw.load(tmp_path / "m.onnx", assume=["n=1..9"], inputs={"x": ["n", "4"]})
    (tmp_path / "m.onnx").write_bytes(b"")
    assert (model.weight("w")[3, 299], str(model.accepted_sizes["n"])) == (1199, "up to 9")
    model.simplify().save(tmp_path / "m.pb")
    sw.onnx.simplify_path(tmp_path / "m.pb", tmp_path / "small.bin")
    assert declared(onnx.load(tmp_path / "small.bin"), "y") == ["2*n", 300]


def test_a_file_of_weights_may_be_cut_short_while_in_use(tmp_path):
    onnx.save(linear(), tmp_path / "m.onnx", save_as_external_data=True, location="m.data")
    early, late = sw.load(tmp_path / "m.onnx"), sw.load(tmp_path / "m.onnx")
    weight = early.weight("w")
    assert sw.load(tmp_path / "m.onnx", mmap=True).weight("w")[3, 299] == 1199
    (tmp_path / "m.data").write_bytes(b"")
    assert weight[3, 299] == 1199
    with pytest.raises(sw.ReadError, match="m.data"):
        late.weight("w")


def test_a_weight_is_the_callers_own_bytes_and_outlives_the_model():
    encoded = linear().SerializeToString()
    weight = sw.load(encoded).weight("w")
    gc.collect()
    assert np.shares_memory(weight, np.frombuffer(encoded, np.uint8))
    assert (weight.shape, weight[3, 299], weight.flags.writeable) == ((4, 300), 1199, False)
    with pytest.raises(ValueError):
        weight.flags.writeable = True


@pytest.mark.parametrize(
    "dtype", [bool, np.int8, np.uint64, np.float16, np.complex64, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn]
)
@pytest.mark.parametrize("shape", [(), (0, 2), (2, 3)])
def test_weights_have_their_element_type(dtype, shape):
    array = np.arange(int(np.prod(shape))).reshape(shape).astype(dtype)
    weight = sw.load(proto("() => (int64 y)", "y = Size(w)", w=array)).weight("w")
    assert (weight.dtype, weight.shape, weight.tobytes()) == (array.dtype, array.shape, array.tobytes())


def test_sizes_do_arithmetic_as_python_does():
    n = sw.Size("n")
    for formula in [lambda n: (7 - n) // 2 % 3, lambda n: 100 // n + 100 % n, lambda n: -n * n + 2 * n]:
        assert [formula(n).evaluate(n=size) for size in range(1, 20)] == [formula(size) for size in range(1, 20)]
    assert (n + 1 - n, n + n == 2 * n, len({n, n + 0})) == (1, True, 1)
    assert (sw.minimum(n, 3).evaluate(n=9), sw.maximum(n, 3).evaluate(n=9)) == (3, 9)
    with pytest.raises(sw.UnknownNameError, match="no size is given for n"):
        n.evaluate(m=1)
    with pytest.raises(ZeroDivisionError):
        n // 0
    with pytest.raises(TypeError):
        n + 0.5


def test_mistakes_have_their_own_exceptions(tmp_path):
    model = sw.load(linear())
    cases = [
        (sw.ReadError, "cannot read", lambda: sw.load(tmp_path / "absent.onnx")),
        (sw.WriteError, "cannot write", lambda: model.save(tmp_path / "no/folder.onnx")),
        (sw.UnknownNameError, "did you mean `both`", lambda: model["bothe"]),
        (sw.UnknownNameError, "no symbol `batch`", lambda: sw.load(linear(), dims={"batch": 1})),
        (sw.UnknownNameError, "no weight `x`", lambda: model.weight("x")),
        (sw.InvalidModelError, "error", lambda: sw.load(b"\xff\xff").simplify()),
        (ValueError, "not a size", lambda: sw.load(linear(), inputs={"x": [-1, 4]})),
        (ValueError, "no stack", lambda: sw.load(linear(), limits={"nesting": 2**40})),
        (TypeError, None, lambda: sw.load(3)),
    ]
    for kind, words, call in cases:
        with pytest.raises(kind, match=words):
            call()


def custom():
    return proto(
        "(float[n] x) => (float[?] y)", "s = Shape(x) a, b = com.example.Halve(x, s) y = Concat<axis = 0>(a, b)"
    )


def test_a_python_rule_belongs_to_its_model_alone():
    def halve(node):
        (n,) = node.elements(1)
        node.require_equal(n % 2, 0)
        return [sw.Type("f32", [n // 2])] * node.output_count

    model = sw.load(custom(), rules={"com.example.Halve": halve})
    assert (str(model["y"]), str(model.accepted_sizes["n"])) == ("f32[n]", "a multiple of 2, from 2")
    assert "no shape rule" in sw.load(custom()).diagnostics[0].message


@pytest.mark.parametrize(
    ("rule", "words"),
    [(lambda node: node.attrs["k"], "KeyError: 'k'"), (lambda node: None, "TypeError"), (lambda node: [], "0 type(s)")],
)
def test_a_faulty_rule_is_an_error_at_its_node(rule, words):
    (error,) = sw.load(custom(), rules={"com.example.Halve": rule}).diagnostics
    assert (error.severity, "com.example.Halve" in error.message, words in error.message) == ("error", True, True)


def test_a_notebook_shows_names_as_text():
    model = linear()
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "<script>"
    shown = sw.load(model)._repr_html_()
    assert "&lt;script&gt;" in shown and "<script>" not in shown


def test_work_releases_the_gil():
    chain = [helper.make_node("Relu", [f"v{at}"], [f"v{at + 1}"]) for at in range(50_000)]
    model = proto("(float[n] v0) => (float[n] v50000)", "")
    model.graph.node.extend(chain)
    encoded, order, started = model.SerializeToString(), [], threading.Lock()
    interval = sys.getswitchinterval()
    # With no switching by the clock, the other thread runs only if the call lets go.
    sys.setswitchinterval(1000)
    try:
        started.acquire()
        other = threading.Thread(target=lambda: started.acquire() and order.append("other"))
        other.start()
        started.release()
        sw.load(encoded)
        order.append("load")
        other.join()
    finally:
        sys.setswitchinterval(interval)
    assert order == ["other", "load"]


def test_sizes_and_types_are_pickled_and_copied():
    h, odd = sw.Size("h"), sw.Size("past + 'seq'")
    text = b"swir 2\ninput %x: (f32[?, n], sequence<i64[*]>)\noutput %x"
    nested = sw.load(text, format="swir").inputs["x"]
    sizes = [h, odd, (h + 1) // 2, sw.minimum(h % 4, odd)]
    for value in [*sizes, sw.Type("f32", [*sizes, 3, None]), sw.Type(None, None), nested]:
        assert pickle.loads(pickle.dumps(value)) == value == copy.deepcopy(value)


def test_deep_nesting_survives_a_small_stack():
    program = """
import threading, shapewright as sw
def work():
    for depth, limits in [(100_000, None), (3000, {"nesting": 10_000})]:
        text = f"version 1.0; graph g(x) -> (y) {{ x = external(shape = [2]); y = {'relu(' * depth}x{')' * depth}; }}"
        text = text.replace("1.0;", "1.0; extension KHR_enable_operator_expressions;")
        print(sw.load(text.encode(), format="nnef", limits=limits).is_valid)
threading.stack_size(128 * 1024)
threading.Thread(target=work).start()
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "False\nTrue\n"


def test_the_command_is_installed_and_needs_no_other_package():
    command = Path(sys.executable).with_name("shapewright")
    done = subprocess.run([command, "infer", ROOT / "examples/tiny_cnn.nnef"], capture_output=True, text=True)
    assert (done.returncode, done.stdout.startswith("inputs\n")) == (0, True)
    assert subprocess.run([command, "infer"], capture_output=True).returncode == 2
    imported = "import sys, shapewright; print({'numpy', 'onnx'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", imported], capture_output=True, text=True).stdout == "set()\n"
