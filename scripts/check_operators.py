#!/usr/bin/env python3
"""Compare the tables of ONNX signatures with the schemas of the installed `onnx` and `onnxruntime`.

Each operator is compared in each opset: its operands and results, their element types, and its attributes.
The exit status is 1 if there is a difference that is not listed here with its reason.

Needs `pip install onnx onnxruntime`.
"""

import argparse
import re
import struct
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import onnx
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema

TABLES = Path(__file__).parent.parent / "crates/dialect-onnx/src/signature"
FILES = {
    "": ["ai.onnx.txt", "onnxruntime.txt"],
    "ai.onnx.ml": ["ai.onnx.ml.txt"],
    "ai.onnx.preview": ["ai.onnx.preview.txt"],
    "ai.onnx.preview.training": ["ai.onnx.preview.training.txt"],
    "com.microsoft": ["com.microsoft.txt"],
}

# The differences that are meant, by operator and aspect.
INTENDED = {
    ("EPContext", "exists"): "it wraps a compiled model, whose shapes only the file declares",
    ("Snpe", "exists"): "it wraps a compiled model, whose shapes only the file declares",
    ("GRUUnit", "exists"): "an experimental operator that no runtime implements",
    ("GivenTensorFill", "exists"): "an experimental operator that no runtime implements",
    ("GroupNormalization", "exists"): "deprecated in opsets 18 to 20, but onnxruntime runs it",
    ("Constant", "attribute value"): "the rule requires exactly one attribute, in every opset",
    ("GRU", "attribute direction"): "the first schema misspells its default",
}

SIGNED, UNSIGNED, FLOAT = "i8 i16 i32 i64", "u8 u16 u32 u64", "f16 f32 f64"
GROUPS = {
    "signed": SIGNED,
    "unsigned": UNSIGNED,
    "integer": f"{SIGNED} {UNSIGNED}",
    "float": FLOAT,
    "number": f"{SIGNED} {UNSIGNED} {FLOAT}",
    "classic": f"{SIGNED} {UNSIGNED} {FLOAT} bool c64 c128 string",
    "int4": "i4 u4",
    "int2": "i2 u2",
    "float8": "f8e4m3fn f8e4m3fnuz f8e5m2 f8e5m2fnuz",
    "float6": "f6e2m3 f6e3m2",
}
DTYPES = {"float": "f32", "double": "f64", "bfloat16": "bf16", "complex64": "c64", "complex128": "c128"}
KINDS = {"sparse_tensor": "tensor", "type_proto": "type"}
# A table leaves such a type to the operator's rule.
ANY = "any"

# What is said of an operator in one opset, by aspect: "operand 0", "types of operand 0", "attribute axis".
Facts = dict[str, str]
# A role, and the count, the type's name and the element types of each parameter in that role.
Parameters = dict[str, list[tuple[str, str, set[str]]]]


def parameter_facts(parameters: Parameters) -> Facts:
    facts = {}
    first_with_type: dict[str, str] = {}
    for role, listed in parameters.items():
        for index, (count, type_name, dtypes) in enumerate(listed):
            place = f"{role} {index}"
            facts[place] = count
            first = place if len(dtypes) == 1 else first_with_type.setdefault(type_name, place)
            facts[f"types of {place}"] = " ".join(sorted(dtypes)) if first == place else f"as {first}"
    return facts


def attribute_fact(kind: str, is_required: bool, default: Iterable[Any] | None) -> str:
    if is_required or default is None:
        return f"{'required' if is_required else 'optional'} {kind}"
    if kind.startswith("float"):
        default = (struct.unpack("f", struct.pack("f", float(number)))[0] for number in default)
    return f"{kind} = {' '.join(map(str, default))}".strip()


def name_in(word: str, opset: int) -> str | None:
    """The name in `name`, `name@6`, `name@..8` or `name@6..8`, if that includes the opset."""
    name, _, span = word.partition("@")
    first, _, last = span.partition("..")
    return name if int(first or 0) <= opset <= int(last or opset) else None


def table_facts(entry: str, opset: int) -> Facts:
    heading, *details = (line.strip() for line in entry.splitlines())
    variables: dict[str, set[str]] = defaultdict(set)
    facts = {}
    for line in details:
        match line.split():
            case ["is", _]:
                pass
            case [variable, "in", *words]:
                for name in filter(None, (name_in(word, opset) for word in words)):
                    variables[variable].update(GROUPS.get(name, name).split())
            case _:
                for head, _, rest in (text.strip().partition(":") for text in line.split(",")):
                    kind, *default = rest.split()
                    if attribute := name_in(head.rstrip("?"), opset):
                        is_required = not default and not head.endswith("?")
                        values = default[1:] if default else None
                        facts[f"attribute {attribute}"] = attribute_fact(kind, is_required, values)

    counts = {"": "single", "?": "optional", "+": "at least 1", "*": "at least 0"}
    parameters = {
        role: [(counts[mark], ty, variables.get(ty, {ty})) for mark, ty in re.findall(r"([?+*]?): (\w+)", listed)]
        for role, listed in zip(["operand", "result"], re.findall(r"\((.*?)\)", heading), strict=True)
    }
    return facts | parameter_facts(parameters)


def dtype_name(type_string: str) -> str:
    """A table's name for the element type in `tensor(float16)`."""
    found = re.fullmatch(r"(?:sparse_)?tensor\((\w+)\)", type_string)
    if not found:
        return type_string
    return DTYPES.get(found[1]) or re.sub(r"^(u|i|f)(?:int|nt|loat)", r"\1", found[1])


def schema_facts(schema: Any) -> Facts:
    allowed = {variable.type_param_str: variable.allowed_type_strs for variable in schema.type_constraints}
    parameters: Parameters = {"operand": [], "result": []}
    for role, listed, least in (
        ("operand", schema.inputs, schema.min_input),
        ("result", schema.outputs, schema.min_output),
    ):
        for index, parameter in enumerate(listed):
            ty = getattr(parameter, "type_str", None) or parameter.typeStr
            option = parameter.option.name.lower()
            count = f"at least {min(least - index, 1)}" if option == "variadic" else option
            parameters[role].append((count, ty, {dtype_name(choice) for choice in allowed.get(ty, [ty])}))
    facts = parameter_facts(parameters)
    for name, attribute in schema.attributes.items():
        kind = attribute.type.name.lower()
        stated = onnx.AttributeProto.FromString(attribute._default_value)
        default = None
        if stated.type:
            value = onnx.helper.get_attribute_value(stated)
            items = value if isinstance(value, list) else [value]
            default = [item.decode() if isinstance(item, bytes) else item for item in items]
        facts[f"attribute {name}"] = attribute_fact(KINDS.get(kind, kind), attribute.required, default)
    return facts


def schemas_by_version(domain: str) -> dict[str, dict[int, Any]]:
    """Every schema of a domain, by name and first opset. Where both packages have one, that of `onnx` counts."""
    found: dict[str, dict[int, Any]] = defaultdict(dict)
    for schema in [*get_all_operator_schema(), *onnx.defs.get_all_schemas_with_history()]:
        if schema.domain == domain:
            found[schema.name][schema.since_version] = schema
    return found


def differences(domain: str, tables: Path) -> Iterator[tuple[str, int, str, str]]:
    """The operator, the opset, the aspect and the two sides of each difference."""
    text = "".join((tables / name).read_text() for name in FILES[domain])
    entries = re.findall(r"^\S.*\n(?:  .*\n)*", text, re.MULTILINE)
    schemas = schemas_by_version(domain)
    for opset in range(1, max(max(versions) for versions in schemas.values()) + 1):
        ours = {name: table_facts(entry, opset) for entry in entries if (name := name_in(entry.split()[0], opset))}
        theirs = {}
        for name, versions in schemas.items():
            schema = versions.get(max((version for version in versions if version <= opset), default=0))
            if schema and not schema.deprecated:
                theirs[name] = schema_facts(schema)
        for name in sorted(ours.keys() | theirs.keys()):
            if name not in ours or name not in theirs:
                yield name, opset, "exists", f"only in the {'table' if name in ours else 'schemas'}"
                continue
            for aspect in sorted(ours[name].keys() | theirs[name].keys()):
                table, schema = ours[name].get(aspect, "nothing"), theirs[name].get(aspect, "nothing")
                if table not in (schema, ANY):
                    yield name, opset, aspect, f"the table has {table}; the schema has {schema}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tables", type=Path, default=TABLES, help="the folder of the tables")
    tables = parser.parse_args().tables

    findings: dict[str, list[int]] = defaultdict(list)
    unused = set(INTENDED)
    for domain in FILES:
        for name, opset, aspect, story in differences(domain, tables):
            if (name, aspect) in INTENDED:
                unused.discard((name, aspect))
            else:
                findings[f"{domain or 'ai.onnx'}.{name}: {aspect}: {story}"].append(opset)
    for finding, opsets in findings.items():
        print(f"{finding} (opsets {opsets[0]} to {opsets[-1]})")
    for name, aspect in sorted(unused):
        print(f"{name}: {aspect}: listed as an intended difference, but there is none")
    print(f"{len(findings)} differences in {len(FILES)} domains")
    return int(bool(findings or unused))


if __name__ == "__main__":
    sys.exit(main())
