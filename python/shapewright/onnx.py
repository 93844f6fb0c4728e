"""Replacements for the functions of `onnx.shape_inference`, and a simplifier in the same style.

Further keyword arguments are those of `shapewright.load`.
"""

from __future__ import annotations

import warnings
from os import PathLike
from typing import TYPE_CHECKING, Any

from ._native import Model, load

if TYPE_CHECKING:
    from onnx import ModelProto

__all__ = ["infer_shapes", "infer_shapes_path", "simplify", "simplify_path"]

Path = str | PathLike[str]


def _parsed(encoded: bytes) -> ModelProto:
    from onnx import ModelProto

    model = ModelProto()
    model.ParseFromString(encoded)
    return model


def _is_usable(model: Model, strict_mode: bool) -> bool:
    """As in onnx, an error in the model is raised only in strict mode."""
    if strict_mode:
        model.check()
    if model.is_valid:
        return True
    for error in (diagnostic for diagnostic in model.diagnostics if diagnostic.severity == "error"):
        warnings.warn(f"no shapes are added: {error.message}", stacklevel=3)
    return False


def infer_shapes(
    model: ModelProto | bytes,
    check_type: bool = False,
    strict_mode: bool = False,
    data_prop: bool = False,
    **options: Any,
) -> ModelProto:
    """A copy of the model with every type declared. Types are always checked, and data always propagated."""
    encoded = model if isinstance(model, bytes) else model.SerializeToString()
    inferred = load(encoded, **options)
    return _parsed(inferred.to_bytes() if _is_usable(inferred, strict_mode) else encoded)


def infer_shapes_path(
    model_path: Path,
    output_path: Path = "",
    check_type: bool = False,
    strict_mode: bool = False,
    data_prop: bool = False,
    **options: Any,
) -> None:
    """Like `infer_shapes`, from a file to a file, by default the same one. An invalid model is always an error."""
    load(model_path, format="onnx", **options).save(output_path or model_path, "onnx")


def simplify(model: ModelProto | bytes, *, skip: list[str] | None = None, **options: Any) -> ModelProto:
    """A smaller model that computes the same, without the rules that `skip` names."""
    return _parsed(load(model, **options).simplify(skip=skip).to_bytes())


def simplify_path(model_path: Path, output_path: Path, *, skip: list[str] | None = None, **options: Any) -> None:
    """Like `simplify`, from a file to a file. The model may be past 2 GB."""
    load(model_path, format="onnx", **options).simplify(skip=skip).save(output_path, "onnx")
