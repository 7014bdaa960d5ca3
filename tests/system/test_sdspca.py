"""The SDSPCA-NPE solver against independent solutions. Subspaces are compared, since signs are free."""
import subprocess

import numpy as np
import pytest
import scipy.linalg
from PIL import Image

from harness import DATA, needs_data, needs_reference, reference, tool

K = 20


def solve(method, x, labels, weights=(1, 1, 1), rounds=4):
    words = [tool("sdspca_solve"), method, *x.shape, K, *weights, rounds]
    given = labels.astype(np.uint32).tobytes() + x.astype(np.float32).tobytes()
    result = np.frombuffer(subprocess.run(list(map(str, words)), input=given, stdout=subprocess.PIPE,
                                          check=True).stdout, np.float32)
    return result[:-1].reshape(-1, K).astype(float), int(result[-1])


def widest_angle(a, b):
    return np.degrees(scipy.linalg.subspace_angles(a, b).max())


@pytest.fixture(scope="module")
def clusters():
    random = np.random.default_rng(1)
    labels = np.arange(160) // 4
    x = (random.normal(size=(40, 300))[labels] + random.normal(size=(160, 300))) / np.arange(5, 305) ** 0.5
    return x - x.mean(0), labels


def check_against_reference(x, labels, weights):
    ours, rounds = solve("sdspca-npe", x, labels, weights)
    theirs = reference("palm").sdspca_npe(x, labels, K, *weights, rounds=rounds)
    assert widest_angle(ours, theirs) < 0.2
    assert widest_angle(ours, solve("pca", x, labels)[0]) > 2, "the extra terms changed nothing"


@needs_reference
@pytest.mark.parametrize("weights", [(1, 1, 1), (3, 0, 0), (0, 5, 0), (0, 0, 3), (0.1, 0.1, 10)])
def test_each_term_agrees_with_the_reference(clusters, weights):
    check_against_reference(*clusters, weights)


@needs_data
@needs_reference
def test_real_palms_agree_with_the_reference():
    files = sorted((DATA / "polyu-roi" / "enrol").glob("*/*"))[:180]
    x = reference("palm").unit(np.array([np.asarray(Image.open(f).convert("L")) for f in files], np.float32))
    check_against_reference(x - x.mean(0), np.unique([f.parent.name for f in files], return_inverse=True)[1], (1, 1, 1))


def test_pca_is_the_leading_singular_vectors(clusters):
    assert widest_angle(solve("pca", *clusters)[0], np.linalg.svd(clusters[0])[2][:K].T) < 0.2


def test_sdspca_leaves_out_the_neighbourhoods(clusters):
    assert widest_angle(solve("sdspca", *clusters)[0], solve("sdspca-npe", *clusters, (1, 1, 0))[0]) < 0.01


def test_npe_solves_its_generalised_eigenproblem(clusters):
    x, labels = clusters
    distances = ((x[:, None] - x) ** 2).sum(2) + np.diag(np.full(len(x), np.inf))
    near = distances <= np.sort(distances, 1)[:, 2:3]
    heat = np.where(near, np.exp(-distances / distances[near].mean()), 0)
    components = np.linalg.svd(x)[2][:2 * K].T
    y = x @ components
    left = y - heat / heat.sum(1, keepdims=True) @ y
    expected = components @ scipy.linalg.eigh(left.T @ left, y.T @ y)[1][:, :K]
    assert widest_angle(solve("npe", x, labels)[0], expected) < 0.2


def test_reweighting_stops_when_it_has_converged(clusters):
    assert 2 < solve("sdspca-npe", *clusters, (1, 5, 1), rounds=50)[1] < 50
    assert solve("sdspca-npe", *clusters, (1, 0, 1), rounds=50)[1] == 1
