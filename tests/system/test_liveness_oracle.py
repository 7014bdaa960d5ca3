"""The network's features and scores against the NumPy reference, which is given the same filters."""
import re
import subprocess

import cv2
import numpy as np
import pytest

from harness import OPTIMISED, needs_data, needs_reference, reference, run, tool
from liveness_support import PRINTS, link, read_model

pytestmark = [needs_data, needs_reference]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("prints")
    for name in ("live", "spoof"):
        link(sorted((PRINTS / "train" / name).iterdir())[::25], root / name)
    return root


@pytest.fixture(scope="module")
def paper(folder):
    run("train", "liveness", folder, "--preset", "paper", "--out", folder / "paper.model", binary=OPTIMISED)
    return folder / "paper.model"


def read(path):
    return cv2.imread(str(path), cv2.IMREAD_GRAYSCALE).astype(np.float32)


def features(model, image):
    return np.frombuffer(subprocess.check_output([tool("liveness_features"), model, image]), np.float32)


def stages(parameters, side, counts):
    """Each stage's filters, which its three grade limits follow."""
    ends = np.cumsum([count * side * side + 3 for count in counts])
    return [part[:-3].reshape(-1, side, side) for part in np.split(parameters, ends[:-1])]


def test_the_paper_presets_features_agree(folder, paper):
    oracle, (_, array) = reference("liveness"), read_model(paper)
    for image in (min((folder / "live").iterdir()), max((folder / "spoof").iterdir())):
        ours = features(paper, image).reshape(2, 30720)
        for branch, phase in enumerate((oracle.local_phase, oracle.global_phase)):
            first, second = stages(array(f"filters{branch}"), 7, (3, 4))
            maps = oracle.respond(phase(read(image)), first)
            counts = [oracle.cbp_histograms(z) for z in (maps, *(oracle.respond(m, second) for m in maps))]
            # Rounding moves a few pixels across a code's boundary.
            moved = np.abs(ours[branch] ** 2 - oracle.hellinger(np.concatenate(counts)) ** 2).sum() / 2
            assert moved < 0.003


def test_the_filters_span_the_same_subspace(folder, paper):
    oracle, (_, array) = reference("liveness"), read_model(paper)
    maps = [oracle.local_phase(read(path)) for path in folder.glob("*/*.png")]
    for ours in stages(array("filters0"), 7, (3, 4)):
        theirs = oracle.learn_filters(maps, len(ours), 7)
        cosines = np.linalg.svd(ours.reshape(-1, 49) @ theirs.reshape(-1, 49).T, compute_uv=False)
        assert cosines.min() > 0.97
        maps = [response for m in maps for response in oracle.respond(m, ours)]


def test_sign_coding_of_chosen_stages_agrees(folder):
    oracle, model = reference("liveness"), folder / "deep.model"
    run("train", "liveness", folder, "--network", "whole grey:sign:4:2,2,2,5:1,4", "--out", model, binary=OPTIMISED)
    image = min((folder / "live").iterdir())
    maps, counts = [read(image)], []
    for stage, filters in enumerate(stages(read_model(model)[1]("filters0"), 4, (2, 2, 2, 5)), 1):
        groups = [oracle.respond(m, filters) for m in maps]
        for group in groups if stage in (1, 4) else ():
            codes = sum((z[1:-1, 1:-1] > 1e-3) << bit for bit, z in enumerate(group))
            counts.append(np.bincount(codes.ravel(), minlength=1 << len(filters)))
        maps = [z for group in groups for z in group]
    assert np.abs(features(model, image) - oracle.hellinger(np.concatenate(counts))).max() < 1e-3


def test_a_score_is_the_calibrated_rbf_sum(folder):
    model, report = folder / "plain.model", folder / "report.html"
    run("train", "liveness", folder, "--network", "patches=2 grey:graded:3:4", "--out", model, binary=OPTIMISED)
    run("eval", "liveness", folder, "--model", model, "--report", report, binary=OPTIMISED)
    about, array = read_model(model)
    vectors = array("vectors0", np.int8).reshape(64, -1).T * array("steps0")[:, None]
    shown = re.findall(r"score ([\d.]+): \w+\n([^<]+)", report.read_text())
    assert len(shown) == 10
    for score, name in shown[::3]:
        patches = (features(model, folder / name).reshape(4, 64) - array("mean0")) * array("scale0")
        kernel = np.exp(-((patches[:, None] - vectors).astype(float) ** 2).sum(2))
        odds = about["slope"] * (kernel @ array("coefficients")).mean() + about["offset"]
        assert float(score) == pytest.approx(1 / (1 + np.exp(-odds)), abs=0.002)
