"""Made-up fingerprints, links to parts of the real sets, and a reader of model files."""
import json
import os
import struct

import cv2
import numpy as np

from harness import DATA

PRINTS = DATA / "livdet-biometrika"
# OpenBLAS's idle threads would spin at the start of each of these many short runs.
os.environ["OPENBLAS_NUM_THREADS"] = "1"


def draw_print(seed, fake, size=(72, 80)):
    """Ridges at some angle. A live finger's have a finer grain than a fake's."""
    random = np.random.default_rng(seed)
    y, x = np.mgrid[:size[1], :size[0]]
    angle = random.uniform(0, np.pi)
    grain = cv2.GaussianBlur(random.normal(0, 8, x.shape), (0, 0), 0.9 if fake else 0.4)
    return (120 + 50 * np.sin(0.7 * (x * np.cos(angle) + y * np.sin(angle))) + grain).astype(np.uint8)


def write_prints(root, live="live", spoof=("spoof/latex", "spoof/glue"), seed=0, size=(72, 80), extension="png"):
    """Six fingers in each folder, with two impressions of each."""
    for number, folder in enumerate(filter(None, (live, *spoof))):
        (root / folder).mkdir(parents=True)
        for i in range(12):
            image = draw_print([seed, number, i], folder != live, size)
            cv2.imwrite(str(root / folder / f"{i // 2:03}_{i % 2}.{extension}"), image)
    return root


def link(files, folder, name=lambda file: file.name):
    for file in files:
        (folder / name(file)).parent.mkdir(parents=True, exist_ok=True)
        (folder / name(file)).symlink_to(file)


def read_model(path):
    """The description, and a function from an array's name to its values."""
    data = path.read_bytes()
    length, = struct.unpack_from("<I", data, 12)
    header = json.loads(data[16:16 + length])
    start = (16 + length + 63) // 64 * 64

    def array(name, kind=np.float32):
        offset, size = header["arrays"][name]
        return np.frombuffer(data[start + offset:start + offset + size], kind)
    return header["about"], array
