"""compare, train projection, eval match and bench identify, on synthetic hands."""
import csv
import shutil

import pytest
from PIL import Image

from harness import OPTIMISED, needs_reference, reference, run, run_json

AWKWARD = 'a "b", <script>é'


@pytest.fixture(scope="module")
def hands(tmp_path_factory):
    """Four palms. One has an awkward name, one a blank probe, and one was never enrolled."""
    root = tmp_path_factory.mktemp("hands")
    run("simulate", root, "--people", 4, "--enrol", 2, "--probe", 2, "--size", "320x240", binary=OPTIMISED)
    for role in ("enrol", "probe"):
        (root / role / "0002r").rename(root / role / AWKWARD)
    Image.new("L", (320, 240)).save(root / "probe/0003r/blank.png")
    shutil.rmtree(root / "enrol/0004r")
    (root / "enrol/0001r/Thumbs.db").write_text("litter")
    return root


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    root = tmp_path_factory.mktemp("crowd")
    run("simulate", root, "--first", 100, "--people", 32, "--enrol", 1, "--probe", 1, "--size", "320x240",
        binary=OPTIMISED)
    return root


@pytest.fixture(scope="module")
def evaluated(hands, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    return run_json("eval", "match", hands, "--scores", out / "scores.csv", "--report", out / "page.html"), out


def test_compare_has_three_answers(hands):
    known = hands / "enrol/0001r/01.png"
    same = run_json("compare", known, hands / "probe/0001r/03.png")
    assert same["match"] and same["score"] > same["threshold"] == 5
    assert "No match" in run("compare", known, hands / "probe/0003r/03.png", expect=1).stdout
    retry = run_json("compare", known, hands / "probe/0003r/blank.png", expect=3)
    assert not retry["match"] and retry["file"].endswith("blank.png") and retry["advice"]
    run("compare", known, hands / "probe/0001r/03.png", "--fmr", "1e-60", expect=1)


def test_eval_counts_every_trial(evaluated):
    counts = {key: (rate["errors"], rate["trials"]) for key, rate in evaluated[0]["rates"].items()}
    assert counts["probes_not_acquired"] == (1, 9)
    assert counts["false_rejects"] == counts["fnir"] == counts["rank1_misses"] == (1, 7)
    assert counts["false_accepts"] == (0, 6 * 2 + 2 * 3)
    assert counts["fpir"] == (0, 8)
    assert all(rate["low_pct"] <= rate["pct"] <= rate["high_pct"] for rate in evaluated[0]["rates"].values())


def test_names_stay_text(evaluated):
    with open(evaluated[1] / "scores.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 9 * 3 and {row["palm"] for row in rows} == {"0001r", "0003r", AWKWARD}
    page = (evaluated[1] / "page.html").read_text()
    assert (evaluated[1] / "page.html").stat().st_mode & 0o077 == 0
    assert "<script" not in page and "&lt;script&gt;é" in page
    assert page.count("<svg") == 2 and page.count("data:image/png") == 6 + 8 + 1


@needs_reference
def test_the_reference_reads_the_same_rates_from_the_scores(evaluated):
    result, theirs = evaluated[0], reference("rates").from_file(evaluated[1] / "scores.csv")
    for key in ("eer_pct", "false_accepts", "false_rejects"):
        assert result[key] == pytest.approx(theirs[key], abs=1e-3)


def test_a_name_that_is_a_formula_is_not_run_by_a_spreadsheet(hands, tmp_path):
    for role in ("enrol", "probe"):
        shutil.copytree(hands / role / "0001r", tmp_path / role / "=1+1")
    run("eval", "match", tmp_path, "--scores", tmp_path / "s.csv")
    with open(tmp_path / "s.csv", newline="") as file:
        assert {row["palm"] for row in csv.DictReader(file)} == {"'=1+1"}


def test_one_palm_under_two_names_is_ambiguous(hands, tmp_path):
    for name in ("first", "second"):
        shutil.copytree(hands / "enrol/0001r", tmp_path / "enrol" / name)
    shutil.copytree(hands / "probe/0001r", tmp_path / "probe/first")
    rates = run_json("eval", "match", tmp_path)["rates"]
    assert rates["ambiguous"]["errors"] == rates["fnir"]["errors"] == 2


def test_a_flat_folder_is_split_by_a_pattern(hands, tmp_path):
    for path in [*hands.glob("*/0001r/0*.png"), *hands.glob("*/0003r/0*.png")]:
        shutil.copy(path, tmp_path / f"{path.parent.name}_940_{path.name}")
    result = run_json("eval", "match", tmp_path, "--pattern", r"^(\d+r)_940", "--scores", tmp_path / "s.csv")
    assert (result["palms"], result["probes"], result["false_rejects"], result["false_accepts"]) == (2, 4, 0, 0)
    assert '"0001r/0001r_940_03.png","0001r"' in (tmp_path / "s.csv").read_text()


def test_a_recording_stands_for_its_live_folder(hands, tmp_path):
    (tmp_path / "live").symlink_to(hands / "enrol")
    (tmp_path / "recording.json").write_text("{}")
    result = run_json("eval", "match", tmp_path, binary=OPTIMISED)
    assert (result["palms"], result["probes"], result["false_rejects"]) == (3, 3, 0)


def test_a_trained_model_recognises_other_palms(crowd, hands, tmp_path):
    model = tmp_path / "site.model"
    about = run_json("train", "projection", crowd, "--out", model)
    assert about["converged"] and about["validation"]["separation"] > 2
    assert [about[part]["palms"] for part in ("fit", "validation", "calibration")] == [18, 7, 7]
    result = run_json("eval", "match", hands, "--model", model, binary=OPTIMISED)
    assert (result["false_rejects"], result["false_accepts"]) == (1, 0)


def test_training_repeats_and_keeps_the_settings_it_is_given(crowd, tmp_path):
    words = ["train", "projection", crowd, "--out", tmp_path / "m", "--method", "sdspca", "--alpha", 2, "--beta", 0.5,
             "--delta", 3, "--dimensions", 40]
    first, second = (run_json(*words, binary=OPTIMISED) for _ in range(2))
    assert first == second and [first[key] for key in ("alpha", "beta", "delta", "dimensions")] == [2, 0.5, 0, 40]


def test_bench_finds_the_palms_among_distractors():
    result = run_json("bench", "identify", 30000, binary=OPTIMISED)
    assert result["palms"] == 30000 and result["rank1"] >= result["probes"] - 1
    assert 0 < result["p50_ms"] <= result["p99_ms"] and result["per_second"] > 0
    assert run_json("bench", "identify", 3, "--shortlist", 2, binary=OPTIMISED)["shortlist"] == 2


@pytest.mark.parametrize("words, message", [
    ("compare SET/missing.png SET/missing.png", "missing.png"),
    ("compare a b --fmr 2", "between 0 and 1"),
    ("compare a b --model SET/enrol/0001r/01.png", "not a Veingate model"),
    ("eval match SET/enrol/0001r", "holds no palms"),
    ("eval match SET/enrol/0001r --pattern (", "not a regular expression"),
    ("eval match SET/enrol/0001r --pattern (.*)", "no image to probe with"),
    ("eval match SET --scores SET/nowhere/s.csv", "cannot write"),
    ("eval match SET --preset paper", "--protocol paper"),
    ("eval match SET --protocol paper", "6 images"),
    ("train projection SET", "--out"),
    ("train projection SET --out SET/m", "30 palms"),
    ("train projection SET --out SET/m --method lda", "no method"),
    ("bench identify many", "COUNT"),
])
def test_mistakes_are_named(hands, words, message):
    assert message in run(*(word.replace("SET", str(hands)) for word in words.split()), expect=2).stderr
