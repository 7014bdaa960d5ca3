"""train, eval and bench liveness, and spoof, on made-up images."""
import html.parser
import shutil

import cv2
import numpy as np
import pytest

from harness import OPTIMISED, run, run_json
from liveness_support import draw_print, read_model, write_prints

SMALL = ("--network", "grey:graded:3:6")


@pytest.fixture(scope="module")
def prints(tmp_path_factory):
    return write_prints(tmp_path_factory.mktemp("prints"))


@pytest.fixture(scope="module")
def model(prints):
    run("train", "liveness", prints, "--out", prints / "m", "--sensor", "desk", *SMALL)
    return prints / "m"


@pytest.fixture(scope="module")
def palms(tmp_path_factory):
    root = tmp_path_factory.mktemp("palms")
    for name, first in (("seen", 1), ("unseen", 100)):
        run("simulate", root / name, "--people", 8, "--first", first, "--enrol", 2, "--probe", 0, "--size", "320x240",
            binary=OPTIMISED)
        (root / name / "enrol").rename(root / name / "live")
    return root


def refusal(*words):
    return run(*words, expect=2).stderr


def test_the_search_repeats_from_a_seed_and_shows_progress(tmp_path):
    folder = write_prints(tmp_path, spoof=("spoof",))
    first = run("train", "liveness", folder, "--out", tmp_path / "searched", binary=OPTIMISED)
    assert "tuning the SVM" in first.stderr and "local:sign" in first.stderr and "global:sign" in first.stderr
    for name, seed in (("same", 0), ("other", 1)):
        run("train", "liveness", folder, "--out", tmp_path / name, "--seed", seed, binary=OPTIMISED)
    searched, same, other = ((tmp_path / name).read_bytes() for name in ("searched", "same", "other"))
    assert searched == same != other


def test_a_model_records_what_it_is_for(model):
    about, _ = read_model(model)
    assert (about["sensor"], about["modality"], about["simulated"]) == ("desk", "fingerprint", False)
    assert (about["attacks"], about["width"], about["height"]) == (["glue", "latex"], 72, 80)


def test_a_higher_bpcer_target_raises_the_threshold(prints, model, tmp_path):
    strict = run_json("train", "liveness", prints, "--out", tmp_path / "m", "--bpcer", 40, *SMALL)
    assert strict["threshold"] > read_model(model)[0]["threshold"]
    assert 25 <= strict["validation"]["bpcer_pct"] <= 50


def test_errors_are_counted_by_kind_and_group(model, tmp_path):
    write_prints(tmp_path, seed=1)
    for i in range(2):
        shutil.copy(model.parent / "live" / f"000_{i}.png", tmp_path / "spoof/glue" / f"000_{i}.png")
    cv2.imwrite(str(tmp_path / "live/blank_0.png"), np.full((80, 72), 200, np.uint8))
    result = run_json("eval", "liveness", tmp_path, "--model", model)
    glue, latex = result["kinds"]["glue"], result["kinds"]["latex"]
    assert (glue["errors"], glue["judged"], glue["groups"], latex["errors"]) == (2, 12, 6, 0)
    # Two independent errors in twelve would end the interval at 45%; these are one finger's.
    assert glue["apcer_interval_pct"] == [0, pytest.approx(50)]
    assert result["live"] == {"errors": 0, "judged": 12, "not_judged": 1, "groups": 6}
    assert result["ace_pct"] == pytest.approx(result["apcer_pct"] / 2) == pytest.approx(100 / 24)
    assert result["bpcer_at_apcer_1_pct"] >= result["bpcer_at_apcer_5_pct"] and not result["simulated"]


def test_livdet_layouts_across_materials_and_sensors(tmp_path):
    write_prints(tmp_path / "a", "Alive", ("Spoof/EcoFlex", "Spoof/Wood Glue"), extension="BMP")
    write_prints(tmp_path / "b", "LIVE", ("Fake/Ecoflex", "Fake/WOODGLUE"), seed=1, size=(88, 72), extension="tif")
    (tmp_path / "a/Alive/Thumbs.db").write_text("x")
    command = ("eval", "liveness", tmp_path / "b", "--train", tmp_path / "a", "--train-attacks", "ecoflex", *SMALL)
    assert "another sensor" in refusal(*command)
    result = run_json(*command, "--attacks", "Wood Glue", "--any-size")
    assert list(result["kinds"]) == ["woodglue"] and not result["kinds"]["woodglue"]["seen_in_training"]
    assert result["model"]["attacks"] == ["ecoflex"] and result["ace_pct"] < 10
    assert "gelatine" in refusal(*command, "--attacks", "gelatine")


def test_the_report_stands_alone_and_keeps_names_as_text(model, tmp_path):
    write_prints(tmp_path, spoof=("spoof/<script>&'é", "spoof/glue"))
    run("eval", "liveness", tmp_path, "--model", model, "--report", tmp_path / "report.html")
    tags, texts = [], []
    parser = html.parser.HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, values: tags.append((tag, dict(values))), texts.append
    parser.feed((tmp_path / "report.html").read_text())
    names = [tag for tag, _ in tags]
    assert "script" not in names and texts.count("<script>&'é") >= 2 and names.count("svg") == 2
    assert [values["src"][:15] for tag, values in tags if tag == "img"] == ["data:image/png;"] * 10


def test_bad_folders_name_the_cause(tmp_path):
    def training(folder, *more):
        return refusal("train", "liveness", folder, "--out", tmp_path / "m", *SMALL, *more)
    assert "only one class" in training(write_prints(tmp_path / "a", spoof=()))
    assert "no live images" in training(write_prints(tmp_path / "b", live=None))
    folder = write_prints(tmp_path / "c")
    assert "no image shows a palm" in training(folder, "--modality", "palm")
    odd = folder / "spoof/glue/009_0.png"
    odd.write_bytes(b"not an image")
    assert str(odd) in training(folder)
    cv2.imwrite(str(odd), draw_print(0, True, (90, 90)))
    assert f"{odd} is 90x90" in training(folder)
    assert not (tmp_path / "m").exists()
    cv2.imwrite(str(folder / "live/blank.png"), np.zeros((9, 9), np.uint8))
    about = run_json("train", "liveness", folder, "--out", tmp_path / "m", "--any-size", *SMALL)
    assert (about["width"], about["images_left_out"]) == (0, 1)
    for path in (folder / "live").iterdir():
        cv2.imwrite(str(path), np.zeros((80, 72), np.uint8))
    assert "--modality" in training(folder)


@pytest.mark.parametrize("option, value, words", [
    ("--preset", "best", "default, quick or paper"), ("--bpcer", "0", "percentage"),
    ("--network", "grey:sign:3:9", "1 to 8"), ("--modality", "iris", "palm or fingerprint"),
    ("--out", "/no/such/m", "check the path")])
def test_bad_options_name_the_cause(prints, tmp_path, option, value, words):
    assert words in refusal("train", "liveness", prints, "--out", tmp_path / "m", option, value)


def test_wrong_models_name_the_cause(prints, model, tmp_path):
    damaged = bytearray(model.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    (tmp_path / "m").write_bytes(damaged)
    assert "damaged" in refusal("eval", "liveness", prints, "--model", tmp_path / "m")
    assert 'another sensor, "desk"' in refusal("eval", "liveness", prints, "--model", model, "--sensor", "gate")
    assert "--model" in refusal("eval", "liveness", prints)


def test_a_fingerprint_model_is_named_when_given_palms(model, palms):
    assert "the model is for fingerprints" in refusal("eval", "liveness", palms / "seen", "--model", model)


def test_bench_times_verdicts(prints, model):
    result = run_json("bench", "liveness", prints, "--model", model)
    assert 0 < result["p50_ms"] <= result["p99_ms"] and result["per_second"] > 0 and result["verdicts"] == 200


def test_live_palms_alone_train_on_simulated_attacks_and_say_so(palms):
    done = run("train", "liveness", palms / "seen", "--out", palms / "m", "--attacks", "laser,screen", *SMALL)
    about, _ = read_model(palms / "m")
    assert "simulated" in done.stdout and "So few live images" in done.stdout
    assert (about["modality"], about["simulated"], about["attacks"]) == ("palm", True, ["laser", "screen"])
    result = run_json("eval", "liveness", palms / "unseen", "--model", palms / "m", "--attacks", "laser")
    assert result["simulated"] and result["attacks"]["judged"] >= 8 and result["ace_pct"] == 0


def test_a_pattern_picks_people_out_of_a_flat_folder(palms, tmp_path):
    for file in (palms / "seen/live").glob("*/*"):
        person, hand = file.parent.name[:-1], "lr"[int(file.stem) % 2]
        shutil.copy(file, tmp_path / f"cam_{person}_{hand}_940_{file.name}")
    (tmp_path / "cam_0001_l_460_01.png").write_text("another wavelength, and not even an image")
    flat = (tmp_path, "--pattern", r"(\d+_[lr])_940")
    assert "--pattern" in refusal("train", "liveness", tmp_path, "--out", palms / "flat")
    run("train", "liveness", *flat, "--out", palms / "flat", "--attacks", "laser", *SMALL, binary=OPTIMISED)
    live = run_json("eval", "liveness", *flat, "--model", palms / "flat", "--attacks", "laser")["live"]
    assert (live["judged"] + live["not_judged"], live["groups"]) == (16, 8)


def test_spoof_keeps_paths_repeats_and_is_never_taken_for_real(palms, tmp_path):
    live = palms / "seen/live"
    for name, seed in (("spoof", 0), ("same", 0), ("other", 1)):
        run("spoof", live, tmp_path / name, "--kind", "inkjet", "--seed", seed, binary=OPTIMISED)
    paths = sorted(path.relative_to(live) for path in live.glob("*/*"))
    assert sorted(path.relative_to(tmp_path / "spoof/inkjet") for path in tmp_path.glob("spoof/*/*/*")) == paths
    first, same, other = ((tmp_path / name / "inkjet" / paths[0]).read_bytes() for name in ("spoof", "same", "other"))
    assert first == same != other
    assert not any(path.stat().st_mode & 0o077 for path in (tmp_path / "spoof").rglob("*"))
    (tmp_path / "live").symlink_to(live)
    about = run_json("train", "liveness", tmp_path, "--out", tmp_path / "m", *SMALL)
    assert about["simulated"] and about["attacks"] == ["inkjet"]
    assert "laser, inkjet" in refusal("spoof", live, tmp_path / "x", "--kind", "wax")
