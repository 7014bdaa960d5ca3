"""The matching targets on real palms, with the built-in model, as the reference's rates.py judges them."""
import pytest
from PIL import Image

from harness import DATA, OPTIMISED, needs_data, needs_reference, reference, run_json

pytestmark = [needs_data, needs_reference]


def evaluate(folder, scratch, *options):
    ours = run_json("eval", "match", folder, "--scores", scratch / "scores.csv", *options, binary=OPTIMISED)
    judged = reference("rates").from_file(scratch / "scores.csv")
    assert ours["eer_pct"] == pytest.approx(judged["eer_pct"], abs=1e-3)
    return judged | {"rates": ours["rates"]}


def link_set(root, enrol, probe, palms=slice(None)):
    for role, source in (("enrol", enrol), ("probe", probe)):
        (root / role).mkdir()
        for palm in sorted((DATA / source / role).iterdir())[palms]:
            (root / role / palm.name).symlink_to(palm)
    return root


def shortlist_loss_pct(result):
    return result["rates"]["rank1_misses"]["pct"] - result["rates"]["rank1_misses_exhaustive"]["pct"]


@pytest.fixture(scope="module")
def upright(tmp_path_factory):
    return evaluate(DATA / "casia-hands", tmp_path_factory.mktemp("upright"))


def test_casia_hands(upright):
    assert upright["eer_pct"] <= 0.5 and upright["false_accepts"] == 0
    assert upright["false_rejects"] <= 0.01 * upright["genuine"]
    assert upright["rates"]["fpir"]["errors"] == 0 and shortlist_loss_pct(upright) <= 0.5


@pytest.mark.parametrize("degrees, scale", [(90, 1), (180, 1), (37, 1), (0, 0.6)])
def test_casia_hands_turned_and_scaled(upright, tmp_path, degrees, scale):
    (tmp_path / "enrol").symlink_to(DATA / "casia-hands/enrol")
    for path in (DATA / "casia-hands/probe").glob("*/*"):
        folder = tmp_path / "probe" / path.parent.name
        folder.mkdir(parents=True, exist_ok=True)
        image = Image.open(path).convert("L").rotate(degrees, Image.BILINEAR, expand=True)
        image.resize([round(scale * side) for side in image.size]).save(folder / f"{path.stem}.pgm")
    result = evaluate(tmp_path, tmp_path)
    assert result["false_rejects"] - upright["false_rejects"] <= 0.01 * upright["genuine"]
    assert result["false_accepts"] == 0


@pytest.mark.parametrize("pairs, most_rejected", [(("aa", "bb"), 1), (("ab",), 3), (("ba",), 3)])
def test_free_hands_on_one_camera_and_across_two(tmp_path_factory, pairs, most_rejected):
    roots = [link_set(tmp_path_factory.mktemp(e + p), f"free-hands-{e}", f"free-hands-{p}") for e, p in pairs]
    results = [evaluate(root, root) for root in roots]
    assert sum(result["false_rejects"] for result in results) <= most_rejected
    assert all(result["false_accepts"] == 0 and result["genuine"] == 35 for result in results)


@pytest.mark.parametrize("name", ["casia-roi-850", "casia-roi-940"])
def test_casia_rois(tmp_path, name):
    result = evaluate(DATA / name, tmp_path, "--roi")
    assert result["eer_pct"] <= 0.25 and result["false_accepts"] <= 2
    assert result["rates"]["vector_eer"]["pct"] <= 0.7 and shortlist_loss_pct(result) <= 0.5


def test_a_tenth_of_polyu(tmp_path):
    """The whole set takes minutes; docs/accuracy.md has its figures."""
    result = evaluate(link_set(tmp_path, "polyu-roi", "polyu-roi", slice(None, None, 10)), tmp_path, "--roi")
    assert result["eer_pct"] <= 0.005 and result["false_accepts"] == result["false_rejects"] == 0


def test_the_paper_preset_under_the_papers_protocol():
    result = run_json("eval", "match", DATA / "polyu-roi", "--roi", "--protocol", "paper", binary=OPTIMISED)
    assert (result["palms"], result["genuine"], result["impostor"]) == (100, 400, 39600)
    assert result["eer_with_self_pairs_pct"] <= result["eer_pct"] < 5


def test_real_palms_are_found_among_distractors():
    result = run_json("bench", "identify", 50000, "--set", DATA / "casia-roi-940", "--roi", binary=OPTIMISED)
    assert result["probes"] - result["rank1"] <= 0.005 * result["probes"]
