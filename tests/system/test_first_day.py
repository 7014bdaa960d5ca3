"""What a new user meets: files as they have them, slips of the keyboard, and long waits."""
import subprocess

import cv2
import numpy as np
import pytest
from PIL import Image

from api import pb
from harness import BINARY, run
from site_fixture import Site


@pytest.fixture(scope="module")
def enrolled(tmp_path_factory, hands):
    site = Site(tmp_path_factory.mktemp("site"), "--no-lockout").start()
    for name, palm in zip("ab", hands):
        site.admin.enrol(name, palm.enrol)
    yield site
    site.stop()


def save_every_way(file, folder):
    grey = Image.open(file)
    for mode in ("RGB", "RGBA", "P"):
        grey.convert(mode).save(folder / f"paume {mode}.PNG")
    for mode in ("L", "RGB"):
        grey.convert(mode).save(folder / f"{mode}.bmp")
    for bits in (10, 12, 16):
        for kind in ("png", "tif", "pgm"):
            cv2.imwrite(str(folder / f"{bits} bits.{kind}"), np.asarray(grey, np.uint16) << bits - 8)
    grey.save(folder / "comprimé.dat", "TIFF", compression="tiff_lzw")
    turned = Image.Exif()
    turned[274] = 6
    grey.transpose(Image.ROTATE_90).save(folder / "turned.JPG", quality=95, progressive=True, exif=turned)
    grey.convert("RGB").save(folder / "no extension", "JPEG", quality=95)
    return sorted(folder.iterdir())


def test_one_capture_gets_one_decision_however_it_is_saved(enrolled, hands, tmp_path):
    pixels = np.asarray(Image.open(hands[0].probes[0]))
    height, width = pixels.shape
    padded = np.pad(pixels, ((0, 0), (0, 13)), constant_values=255)
    frames = [{"file": file.read_bytes()} for file in save_every_way(hands[0].probes[0], tmp_path)]
    frames.append({"raw": {"pixels": padded.tobytes(), "width": width, "height": height, "stride": width + 13}})
    for frame in frames:
        owner, other = (enrolled.admin.Verify(subject=name, presentation={"frames": [frame]}) for name in "ab")
        assert owner.decision.accepted and other.decision.reason == pb.REASON_NO_MATCH


@pytest.mark.parametrize("good_files", [0, 2])
def test_enrol_names_the_file_that_it_cannot_read(enrolled, hands, tmp_path, good_files):
    (tmp_path / "notes.png").write_text("these are not the pixels of any image")
    done = enrolled.run("enrol", "c", *hands[2].enrol[:good_files], tmp_path / "notes.png", expect=2)
    assert f"{tmp_path}/notes.png: this is not a PNG" in done.stderr


@pytest.mark.parametrize("typed, meant", [("enroll", "enrol"), ("Verify", "verify"), ("idnetify", "identify"),
                                          ("subjects", "subject list"), ("import", "subject import")])
def test_a_mistyped_command_gets_a_suggestion(typed, meant):
    complaint = run(typed, expect=2).stderr
    assert f"\n  {meant}  " in complaint and "demo" not in complaint


def test_a_file_that_cannot_be_used_comes_with_a_remedy(tmp_path):
    assert "check the path" in run("inspect", tmp_path / "absent.png", expect=2).stderr
    assert "name a file" in run("inspect", tmp_path, expect=2).stderr


def test_a_long_wait_is_shown(enrolled, tmp_path):
    with enrolled.frozen("coordinator"):
        backup = subprocess.Popen([BINARY, "--site", enrolled.folder, "backup", tmp_path / "b"], text=True,
                                  stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        shown = backup.stderr.readline()
    assert shown.startswith("Writing: ") and shown.endswith(" s so far\n")
    assert "Wrote" in backup.communicate()[0] and backup.returncode == 0


def test_the_usual_slips_say_what_to_do(enrolled, make_site, tmp_path):
    assert "usage: veingate --site DIR status" in run("status", enrolled.folder, expect=2).stderr
    assert "veingate up" in make_site().run("status", expect=2).stderr
    Image.new("L", (128, 128), 90).save(tmp_path / "roi.png")
    assert "--roi" in run("compare", tmp_path / "roi.png", tmp_path / "roi.png", expect=3).stdout
    enrolled.run("backup", tmp_path / "b")
    assert "--keys" in run("--site", tmp_path / "new", "restore", tmp_path / "b", expect=2).stderr
    assert enrolled.address in enrolled.run("certificate", "issue", "door", "a", "--out", tmp_path / "a").stderr


def test_a_key_bundle_survives_being_pasted_from_a_vault(enrolled, tmp_path):
    enrolled.run("backup", tmp_path / "b")
    enrolled.run("key", "export", tmp_path / "keys")
    pasted = "\ufeff" + (tmp_path / "keys").read_text().replace("\n", " \t\r\n  \r\n")
    (tmp_path / "keys").write_text(pasted)
    done = run("--site", tmp_path / "new", "restore", tmp_path / "b", "--keys", tmp_path / "keys", "--no-journal")
    assert "2 subjects" in done.stdout
