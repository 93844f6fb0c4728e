"""Exact symbolic shapes, accepted sizes and simplification for ONNX, NNEF and Relay models."""

from . import onnx
from ._native import (
    Constraint,
    Cost,
    Diagnostic,
    Error,
    InvalidModelError,
    Model,
    Node,
    ReadError,
    Size,
    SizeSet,
    Type,
    UnknownNameError,
    WriteError,
    __version__,
    load,
    maximum,
    minimum,
)

__all__ = [
    "Constraint",
    "Cost",
    "Diagnostic",
    "Error",
    "InvalidModelError",
    "Model",
    "Node",
    "ReadError",
    "Size",
    "SizeSet",
    "Type",
    "UnknownNameError",
    "WriteError",
    "__version__",
    "load",
    "maximum",
    "minimum",
    "onnx",
]
