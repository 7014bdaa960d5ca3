"""`veingate inspect`, on a simulated hand."""
import cv2
import numpy as np
import pytest

from harness import run, run_json


@pytest.fixture(scope="module")
def hand(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hand")
    run("simulate", folder, "--people", 1, "--enrol", 1, "--probe", 0, "--hand", "left")
    return folder / "enrol" / "0001l" / "01.png"


def test_it_draws_what_it_reports(hand, tmp_path):
    found = run_json("inspect", hand, "--out", tmp_path / "drawn.png", "--roi-out", tmp_path / "roi.png")
    assert found["acquired"] and found["hand"] == "left" and 0.5 < found["quality"] <= 1
    blue, green, red = cv2.split(cv2.imread(str(tmp_path / "drawn.png")).astype(int))
    assert len(found["valleys"]) == 3
    for x, y in np.round(found["valleys"]).astype(int):
        assert red[y, x] > 200 and green[y, x] < 100
    assert (green > red + 100).sum() > 1000, "the outline"
    square = cv2.fillPoly(np.zeros(red.shape, np.uint8), [np.int32(found["roi"])], 1) > 0
    veins = (blue > red + 60) & (blue > green)
    assert veins[square].sum() > 300 and not veins[~square].any()
    assert cv2.imread(str(tmp_path / "roi.png")).shape[:2] == (128, 128)


def test_the_paper_preset_has_two_valleys_and_no_side(hand):
    found = run_json("inspect", hand, "--preset", "paper")
    assert found["hand"] == "unknown"
    assert np.allclose(found["valleys"], found["roi"][:2], atol=0.05)


def test_advice_exits_with_3_and_still_draws_the_frame(tmp_path):
    cv2.imwrite(str(tmp_path / "blank.png"), np.full((240, 320), 90, np.uint8))
    done = run("inspect", tmp_path / "blank.png", "--out", tmp_path / "drawn.png", "--roi-out", tmp_path / "roi.png",
               expect=3)
    assert "no hand" in done.stdout
    assert (tmp_path / "drawn.png").exists() and not (tmp_path / "roi.png").exists()
    assert run_json("inspect", tmp_path / "blank.png", expect=3)["advice"] == "no_hand"


def test_faults_name_their_cause(hand, tmp_path):
    assert "missing.png" in run("inspect", tmp_path / "missing.png", expect=2).stderr
    assert "--preset" in run("inspect", hand, "--preset", "best", expect=2).stderr
    assert "nowhere" in run("inspect", hand, "--out", tmp_path / "nowhere" / "drawn.png", expect=2).stderr
