"""`veingate simulate` writes the documented layout, repeatably, and refuses bad options before writing."""
import pytest
from PIL import Image

from harness import run, run_json

SMALL = ("--size", "96x64", "--enrol", 1, "--probe", 0)


def test_layout(tmp_path):
    result = run_json("simulate", tmp_path, "--people", 2, "--first", 9, "--enrol", 2, "--probe", 1,
                      "--hand", "left", "--size", "96x64")
    assert result == {"folder": str(tmp_path), "people": 2, "images": 6}
    files = sorted(tmp_path.glob("*/*/*"))
    assert [str(file.relative_to(tmp_path)) for file in files] == [
        "enrol/0009l/01.png", "enrol/0009l/02.png", "enrol/0010l/01.png", "enrol/0010l/02.png",
        "probe/0009l/03.png", "probe/0010l/03.png"]
    assert {(image.size, image.mode) for image in map(Image.open, files)} == {((96, 64), "L")}
    assert len({file.read_bytes() for file in files}) == 6


def test_a_capture_depends_on_the_person_the_seed_and_the_medium_alone(tmp_path):
    def second_person(*options):
        folder = tmp_path / "".join(map(str, options))
        run("simulate", folder, *SMALL, *options)
        return (folder / "enrol/0002r/01.png").read_bytes()

    plain = second_person("--people", 2)
    assert second_person("--people", 1, "--first", 2) == plain
    assert second_person("--people", 2, "--seed", 1) != plain
    assert second_person("--people", 2, "--present", "laser") != plain


@pytest.mark.parametrize("option, value, words", [
    ("--people", 0, "--people"), ("--first", 2**31 - 1, "--first"), ("--enrol", -1, "--enrol"),
    ("--probe", 2**31 - 1, "--probe"), ("--seed", -1, "--seed"), ("--size", "640", "--size"),
    ("--size", "640x", "height"), ("--size", "8000x8000", "too large"), ("--hand", "both", "neither left nor right"),
    ("--present", "wax", "laser"),
])
def test_a_bad_option_is_named_and_nothing_is_written(tmp_path, option, value, words):
    assert words in run("simulate", tmp_path, option, value, expect=2).stderr
    assert not list(tmp_path.iterdir())
