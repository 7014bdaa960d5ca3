"""The liveness targets on real prints, and on real palms under simulated attack."""
import cv2
import numpy as np
import pytest

from harness import DATA, OPTIMISED, needs_data, run, run_json
from liveness_support import PRINTS, link

pytestmark = needs_data
KINDS = ("laser", "inkjet", "photocopy", "screen")


def evaluate(*words):
    return run_json("eval", "liveness", *words, binary=OPTIMISED)


@pytest.fixture(scope="module")
def print_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("prints") / "model"
    run("train", "liveness", PRINTS / "train", "--out", path, binary=OPTIMISED)
    return path


def test_real_fake_fingers(print_model):
    result = evaluate(PRINTS / "test", "--model", print_model)
    assert result["ace_pct"] <= 1.7 and result["live"]["judged"] == result["attacks"]["judged"] == 100


def test_real_fake_fingers_with_the_halves_exchanged():
    result = evaluate(PRINTS / "train", "--train", PRINTS / "test")
    assert result["ace_pct"] <= 6 and result["live"]["judged"] == result["attacks"]["judged"] == 200


def test_patterns_that_resemble_neither_class_do_not_pass(print_model, tmp_path):
    link([min((PRINTS / "train/live").iterdir())], tmp_path / "live")
    (tmp_path / "spoof").mkdir()
    y, x = np.mgrid[:372, :312]
    noise = np.random.default_rng(0).integers(0, 255, x.shape)
    patterns = (noise, x % 8 // 4 * 200, (x + y) % 2 * 255, 120 + 60 * np.sin(0.7 * np.hypot(x - 150, y - 180)))
    for i, pattern in enumerate(patterns):
        cv2.imwrite(str(tmp_path / f"spoof/{i}.png"), pattern.astype(np.uint8))
    attacks = evaluate(tmp_path, "--model", print_model)["attacks"]
    assert (attacks["errors"], attacks["judged"]) == (0, 4)


@pytest.fixture(scope="module")
def palms(tmp_path_factory):
    """Half the people's first visit to train on; all captures of the others, and attacks made from one of each."""
    root, hands = tmp_path_factory.mktemp("palms"), DATA / "casia-hands"
    people = sorted(path.name for path in (hands / "enrol").iterdir())
    for person in people[:35]:
        link(hands.glob(f"enrol/{person}/*"), root / "seen/live" / person)
        link(sorted(hands.glob(f"enrol/{person}/*"))[:1], root / "few/live" / person)
    for person in people[35:]:
        link(hands.glob(f"*/{person}/*"), root / "unseen/live" / person, lambda file: file.parts[-3] + file.name)
        link(sorted(hands.glob(f"enrol/{person}/*")), root / "match/enrol" / person)
        link(sorted(hands.glob(f"probe/{person}/*"))[:1], root / "stolen" / person)
    run("spoof", root / "stolen", root / "unseen/spoof", "--jpeg", 80, binary=OPTIMISED)
    run("train", "liveness", root / "seen", "--out", root / "model", binary=OPTIMISED)
    return root


def test_unseen_people_pass_and_their_attacks_do_not(palms):
    result = evaluate(palms / "unseen", "--model", palms / "model")
    assert result["live"]["judged"] >= 200 and result["attacks"]["judged"] >= 130
    assert result["bpcer_pct"] <= 1 and result["apcer_pct"] <= 1


@pytest.mark.parametrize("kind", KINDS)
def test_a_kind_left_out_of_training(palms, kind):
    others = ",".join(other for other in KINDS if other != kind)
    result = evaluate(palms / "unseen", "--train", palms / "few", "--preset", "quick", "--train-attacks", others,
                      "--attacks", kind)
    assert not result["kinds"][kind]["seen_in_training"]
    assert result["bpcer_pct"] <= 1 and result["apcer_pct"] <= 5


def test_the_attacks_would_open_a_door_without_liveness(palms):
    for kind in KINDS:
        link((palms / "unseen/spoof" / kind).glob("*/*"), palms / "match/probe",
             lambda file: f"{file.parent.name}/{file.parts[-3]}.jpg")
    result = run_json("eval", "match", palms / "match", binary=OPTIMISED)
    assert result["probes"] == 140 and result["false_rejects"] <= 35


def test_another_simulator_is_caught_and_file_handling_is_not(palms):
    random = np.random.default_rng(0)
    y, x = np.mgrid[:576, :768].astype(np.float32)
    dots = 0.5 + 0.25 * (np.cos(1.2 * (x + y)) + np.cos(1.2 * (x - y)))
    turn = cv2.getRotationMatrix2D((384, 288), 2, 1.02)
    changes = {
        "spoof/dots": lambda frame: cv2.GaussianBlur(np.float32(255) * (frame / 255 > dots), (0, 0), 1.5),
        "spoof/lines": lambda frame: cv2.GaussianBlur(frame, (0, 0), 0.8) * (1 - 0.08 * (y % 3 == 0)),
        "spoof/grain": lambda frame: 15 + 0.85 * cv2.blur(frame, (3, 3)) + random.normal(0, 4, x.shape),
        "live": lambda frame: cv2.warpAffine(frame, turn, (768, 576), borderMode=cv2.BORDER_REPLICATE),
    }
    for folder, change in changes.items():
        (palms / "other" / folder).mkdir(parents=True)
        for i, path in enumerate(sorted(palms.glob("stolen/*/*"))[::3]):
            frame = change(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE).astype(np.float32))
            frame = (frame + random.normal(0, 1, x.shape)).round().clip(0, 255).astype(np.uint8)
            name = palms / "other" / folder / f"{i}.{'jpg' if i % 2 else 'pgm'}"
            cv2.imwrite(str(name), frame, [cv2.IMWRITE_JPEG_QUALITY, 85] * (i % 2))
    result = evaluate(palms / "other", "--model", palms / "model")
    assert result["attacks"]["judged"] >= 24 and result["live"]["judged"] == 12 and result["ace_pct"] == 0
