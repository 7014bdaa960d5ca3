"""Noise and stripes, bare and inside the outline of a hand: most give no template, and none matches anything."""
import csv

import cv2
import numpy as np
import pytest

from harness import OPTIMISED, run

EACH = 14
# These must give no template at all when bare. Blotches of a vein's size can pass for skin.
ALWAYS_REFUSED = ("stripes", "bars", "fine blotches", "compressed noise", "banded light")


class Junk:
    def __init__(self, side):
        self.random, self.side = np.random.default_rng(side), side
        self.y, self.x = np.mgrid[:side, :side] / side

    def between(self, low, high):
        return np.exp(self.random.uniform(np.log(low), np.log(high)))

    def noise(self, low, high, blur=0):
        values = self.random.normal(size=self.x.shape)
        values = cv2.GaussianBlur(values, (0, 0), blur) if blur else values
        return self.between(low, high) * values / values.std()

    def wave(self):
        angle = self.random.uniform(0, np.pi)
        return np.sin((self.x * np.cos(angle) + self.y * np.sin(angle)) * self.between(12, 250))

    def compressed(self, values, low=1, high=15):
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(self.between(low, high))]
        return cv2.imdecode(cv2.imencode(".jpg", np.clip(values, 0, 255).astype(np.uint8), quality)[1], 0)

    def kinds(self):
        lamp = 160 - self.between(10, 140) * ((self.x - self.between(0.3, 0.7)) ** 2 + (self.y - 0.5) ** 2)
        return {
            "stripes": 128 + self.between(10, 60) * self.wave() + self.noise(2, 30),
            "bars": 128 + self.noise(10, 40, 2)[0] + self.noise(2, 30),
            "fine blotches": 128 + self.noise(5, 40, self.between(0.5, 2.5)),
            "blotches": lamp + self.noise(5, 40, self.between(2.5, 10)) + self.noise(0.5, 5),
            "compressed noise": self.compressed(128 + self.noise(3, 40)),
            "compressed light": self.compressed(lamp + self.noise(1, 10)),
            "banded light": self.compressed(160 - 100 * ((self.x - 0.5) ** 2 + (self.y - 0.47) ** 2), 10, 30),
            "compressed stripes": self.compressed(128 + 40 * self.wave() + self.noise(2, 30)),
        }


def write(root, role, name, values):
    (root / role / name).mkdir(parents=True)
    cv2.imwrite(str(root / role / name / "1.pgm"), np.clip(values, 1, 255).astype(np.uint8))


@pytest.mark.parametrize("outlined", [False, True])
def test_junk_matches_neither_palms_nor_other_junk(tmp_path, outlined):
    run("simulate", tmp_path / "hands", "--people", 8, "--enrol", 1, "--probe", 1, "--size", "300x300",
        binary=OPTIMISED)
    hands = [cv2.imread(str(path), 0) for path in sorted(tmp_path.glob("hands/enrol/*/*"))]
    outline, root, junk = cv2.blur(hands[0], (3, 3)) > 60, tmp_path / "set", Junk(300 if outlined else 128)
    for role in ("enrol", "probe"):
        for number, hand in enumerate(hands):
            write(root, role, f"palm-{number}", hand if outlined else hand[130:210, 110:190])
        for number in range(EACH):
            for kind, values in junk.kinds().items():
                write(root, role, f"{kind}-{number}", np.where(outline, values, 8) if outlined else values)
    run("eval", "match", root, "--scores", tmp_path / "scores.csv", *([] if outlined else ["--roi"]), binary=OPTIMISED)

    with open(tmp_path / "scores.csv") as file:
        scored = [(row["probe"].split("/")[-2], row["palm"], row["accepted"])
                  for row in csv.DictReader(file) if row["score"]]
    accepted = [(probe, palm) for probe, palm, verdict in scored if verdict == "1"]
    assert accepted and all(probe == palm and palm.startswith("palm") for probe, palm in accepted)
    enrolled = [name.split("-")[0] for name in {palm for _, palm, _ in scored} if not name.startswith("palm")]
    assert len(enrolled) < 0.25 * EACH * len(junk.kinds())
    assert outlined or not set(enrolled) & set(ALWAYS_REFUSED)
