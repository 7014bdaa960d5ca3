"""The ROI on real hands. Run as a program, this prints the table of hardships in docs/roi.md."""
import tempfile
from pathlib import Path

import cv2
import numpy as np
import pytest

from hardships import HARDSHIPS, Capture
from harness import DATA, OPTIMISED, needs_data, run_json

SIDES = {"casia-hands": "left", "free-hands-a": "right", "free-hands-b": "right"}
ASTRAY = 12  # ROI pixels, half of the shift that the matcher searches
pytestmark = needs_data


def inspect(path):
    return run_json("inspect", path, binary=OPTIMISED, expect=None)


def frames(name):
    return sorted((DATA / name).glob("*/*/*"))


def outcome(capture, hardship, scratch):
    """How far the ROI's corners move, in its own pixels (infinity for advice), and whether the side is right."""
    frame, move = hardship(capture)
    cv2.imwrite(str(scratch), frame)
    found = inspect(scratch)
    if not found["acquired"]:
        return np.inf, True
    expected = np.array(capture.found["roi"]) @ move[:, :2].T + move[:, 2]
    is_mirrored = np.linalg.det(move[:, :2]) < 0
    corners = np.array(found["roi"])[[1, 0, 3, 2] if is_mirrored else [0, 1, 2, 3]]
    error = 128 * np.hypot(*(corners - expected).T).mean() / np.hypot(*(expected[1] - expected[0]))
    return error, found["hand"] != "unknown" and (found["hand"] == capture.found["hand"]) != is_mirrored


def survey(first, step):
    """For each hardship, the errors and the sides' correctness over every step-th frame."""
    outcomes = {name: [] for name in HARDSHIPS}
    paths = [path for name in SIDES for path in frames(name)]
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(first, len(paths), step):
            capture = Capture(cv2.imread(str(paths[seed]), cv2.IMREAD_GRAYSCALE), inspect(paths[seed]), seed)
            for name, hardship in HARDSHIPS.items():
                outcomes[name].append(outcome(capture, hardship, Path(folder) / "frame.pgm"))
    return {name: np.array(rows).T for name, rows in outcomes.items()}


@pytest.mark.parametrize("name", SIDES)
def test_every_real_hand_is_acquired_and_named(name):
    assert {(found["acquired"], found.get("hand")) for found in map(inspect, frames(name))} == {(True, SIDES[name])}


def test_hardships_leave_the_roi_where_it_was():
    allowed = {"glare": 2, "dim clutter": 2, "clutter as bright as the hand": 5}
    for name, (errors, sides) in survey(3, 40).items():
        assert ((errors > ASTRAY) | (sides == 0)).sum() <= allowed.get(name, 0), name


if __name__ == "__main__":
    print("| Hardship | Advice | Astray | Side missed | Median movement |\n|---|---|---|---|---|")
    for hardship_name, (moved, named) in survey(1, 3).items():
        astray = np.isfinite(moved) & (moved > ASTRAY)
        print(f"| {hardship_name} | {np.isinf(moved).sum()} | {astray.sum()} | {(named == 0).sum()} "
              f"| {np.median(moved):.1f} |")
    print(f"\n{len(moved)} frames")
