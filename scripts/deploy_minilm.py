#!/usr/bin/env python3
"""Download all-MiniLM-L6-v2, and write it in the forms that onnxruntime's optimiser and quantiser give it.

The models are for `compare_onnx.py`. Needs `pip install huggingface_hub onnx onnx_ir onnxruntime sympy`.
"""

import argparse
import logging
import shutil
from pathlib import Path

import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers.optimizer import optimize_model


def optimize(source: Path, target: Path) -> None:
    # The optimiser would fold constants in the same way by itself, but it imports torch for that.
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(target)
    onnxruntime.InferenceSession(source, options)
    optimize_model(str(target), "bert", num_heads=12, hidden_size=384, opt_level=0).save_model_to_file(str(target))


def quantize(source: Path, target: Path) -> None:
    quantizer = MatMulNBitsQuantizer(onnx.load(source), block_size=32)
    quantizer.process()
    quantizer.model.save_model_to_file(str(target))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="where to write the models")
    folder = parser.parse_args().folder
    logging.disable(logging.INFO)

    folder.mkdir(parents=True, exist_ok=True)
    published, optimized = folder / "published.onnx", folder / "optimized.onnx"
    shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), published)
    optimize(published, optimized)
    quantize(published, folder / "int4.onnx")
    quantize(optimized, folder / "optimized_int4.onnx")


if __name__ == "__main__":
    main()
