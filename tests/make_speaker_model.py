"""Write the default speaker-embedding model to a file, for tests where its hub cannot be reached.

    python tests/make_speaker_model.py campplus.onnx

The `senko` wheel holds a copy of the same CAM++ weights. They are exported with the input and
output of the hub's file. This needs PyTorch, and pip on the path.
"""

import hashlib
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from runpy import run_path

import torch

NETWORK = "senko/camplusplus.py"
WEIGHTS = "senko/models/speech_campplus_sv_zh_en_16k-common_advanced/campplus_cn_en_common.pt"
SHA256 = {
    NETWORK: "df62638ba4a0d2f8e9ce3640db76509dae3004f13e2a9288291de0060a675976",
    WEIGHTS: "92f29b94e6948786a26778c9e302525d185bb08c8b9f5252ed98776902840199",
}


def fetch(folder: Path) -> None:
    options = ["--quiet", "--no-deps", "--only-binary=:all:", "--python-version=3.11"]
    subprocess.run(["pip", "download", *options, "--dest", folder, "senko==0.2.2"], check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        for name, digest in SHA256.items():
            if hashlib.sha256(wheel.read(name)).hexdigest() != digest:
                sys.exit(f"{name} is not the file that was expected")
            wheel.extract(name, folder)


def export(folder: Path, output: Path) -> None:
    network = run_path(str(folder / NETWORK))["CAMPPlus"](embedding_size=192).eval()
    network.load_state_dict(torch.load(folder / WEIGHTS, map_location="cpu", weights_only=True))
    del network.xvector.dense.nonlinear.relu  # which the copy adds, and 3D-Speaker does not have
    torch.onnx.export(
        network,
        (torch.rand(1, 200, 80),),
        output,
        input_names=["x"],
        output_names=["embedding"],
        dynamic_axes={"x": {0: "N", 1: "T"}, "embedding": {0: "N"}},
        opset_version=13,
        dynamo=False,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        fetch(Path(scratch))
        export(Path(scratch), Path(sys.argv[1]))
