#!/usr/bin/env python3
"""Checks that each valid model under some folders keeps its types when it is written as `.swir` and read back."""

import argparse
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

EXTENSIONS = (".nnef", ".onnx", ".relay")


def values(tool: str, *arguments: str | Path) -> object:
    """The types that `infer` prints, or None for an invalid model."""
    done = subprocess.run([tool, "infer", "--json", *arguments], capture_output=True, check=False)
    if done.returncode not in (0, 1):
        sys.exit(f"{arguments[0]}: exit status {done.returncode}: {done.stderr.decode()}")
    return json.loads(done.stdout)["values"] if done.returncode == 0 else None


def survives(tool: str, model: Path) -> bool | None:
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "copy.swir"
        original = values(tool, model, "-o", copy)
        return None if original is None else original == values(tool, copy)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--tool", default="shapewright")
    args = parser.parse_args()
    models = sorted(path for folder in args.folders for path in folder.rglob("*") if path.suffix in EXTENSIONS)
    with ThreadPoolExecutor() as pool:
        outcomes = list(pool.map(partial(survives, args.tool), models))
    for model, outcome in zip(models, outcomes, strict=True):
        if outcome is False:
            print(f"changed: {model}")
    print(f"{outcomes.count(True)} valid models kept their types through .swir, and {outcomes.count(False)} did not")
    return int(False in outcomes or True not in outcomes)


if __name__ == "__main__":
    sys.exit(main())
