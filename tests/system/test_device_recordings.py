"""`record`, `replay`, the replay camera and `doctor`."""
import json
import shutil
from xml.etree import ElementTree

import pytest

from api import pb
from harness import OPTIMISED, run, run_json
from site_fixture import Site

SIZE = {"driver": "simulator", "width": 400, "height": 300}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A running site, with a recording of two live palms and a print of the first."""
    folder = tmp_path_factory.mktemp("a [site]")
    made = Site(folder / "site", "--no-lockout", config={
        "device one": {**SIZE, "people": 1, "room_light": 0.5}, "device two": {**SIZE, "people": 2},
        "device print": {**SIZE, "present": "inkjet"}, "device empty": {**SIZE, "present": "nothing"}})
    made.recording = folder / "recording"
    made.run("record", made.recording, "Zoë", "--device", "one", "--count", 3)
    made.run("record", made.recording, "two", "--device", "two", "--count", 2)
    made.run("record", made.recording, "Zoë", "--device", "print", "--count", 1, "--attack", "inkjet")
    for name in "max_brightness", "brightness":
        (folder / name).write_text("255")
    made.configure({"device tape": {"driver": "replay", "folder": made.recording},
                    "device injected": {"driver": "replay", "folder": made.recording, "raw": "yes",
                                        "light.ir": f"led '{folder}'"}})
    yield made.start()
    made.stop()


def scenario(site, *steps, **top):
    path = site.recording.parent / "scenario.json"
    path.write_text("\ufeff" + json.dumps({"version": 1, "steps": steps, **top}))
    return path


ENROL = {"call": "enrol", "subject": "Zoë", "captures": ["recording/live/Zoë/000[12].png"], "replace": True,
         "expect": "accept"}


def test_a_recording_keeps_frames_levels_and_timing(site):
    assert json.loads((site.recording / "recording.json").read_text()) == {"format": "veingate-recording", "version": 1}
    raw = site.recording / "frames/live/Zoë/0002"
    about = json.loads((raw / "capture.json").read_text())
    assert about["palm"] == "Zoë" and about["attack"] is None and about["simulated"] and about["subtracted"]
    assert sorted(round(6 * frame["light"]) for frame in about["frames"]) == list(range(7))
    assert len(list(raw.glob("*.png"))) == 7
    offsets = [frame["offset_us"] for frame in about["frames"]]
    assert offsets[0] == 0 and offsets == sorted(set(offsets))
    assert (site.recording / "spoof/inkjet/.simulated").exists() and site.recording.stat().st_mode & 0o077 == 0


def test_train_and_eval_read_a_recording(site, tmp_path, simulate):
    assert run_json("eval", "match", site.recording, binary=OPTIMISED)["palms"] == 2
    larger = shutil.copytree(site.recording, tmp_path / "larger")
    for palm in simulate("--first", 100, "--people", 10, "--enrol", 2, "--probe", 0, "--size", "400x300"):
        shutil.copytree(palm.enrol[0].parent, larger / "live" / palm.name)
    run("spoof", larger / "live", larger / "spoof", "--kind", "laser", binary=OPTIMISED)
    run("train", "liveness", larger, "--preset", "quick", "--out", tmp_path / "model", binary=OPTIMISED)
    assert "inkjet" in run("eval", "liveness", site.recording, "--model", tmp_path / "model", binary=OPTIMISED).stdout


def test_record_refuses_what_it_should(site, tmp_path):
    for words, complaint in [((tmp_path / "r", "../up", "--device", "one"), "no slash"),
                             ((site.folder, "a", "--device", "one"), "neither empty nor a recording"),
                             ((tmp_path / "r", "a", "--device", "none"), "no [device none]")]:
        assert complaint in site.run("record", *words, expect=2).stderr
    waited = site.run("record", tmp_path / "r", "a", "--device", "empty", "--wait", 1, expect=3)
    assert "0 of 6 were saved" in waited.stderr
    (tmp_path / "r/recording.json").write_text('{"format": "veingate-recording", "version": 2}')
    assert "version 2" in site.run("record", tmp_path / "r", "a", "--device", "one", expect=2).stderr


def test_replay_checks_each_decision_and_writes_junit(site, tmp_path):
    good = [ENROL,
            {"call": "identify", "subject": "Zoë", "captures": "recording/live/Zoë/0003.png", "expect": "accept"},
            {"call": "verify", "subject": "Zoë", "captures": ["recording/live/two/*"], "expect": "reject",
             "reason": "no_match"}]
    assert site.run("replay", scenario(site, *good)).stdout.count("passed") == 4
    wrong = [{**good[1], "subject": "two", "name": 'a <b> & "c"\x01'}, {**good[2], "reason": "spoof"}]
    site.run("replay", scenario(site, *good, *wrong), "--junit", tmp_path / "out.xml", expect=1)
    suite = ElementTree.parse(tmp_path / "out.xml").getroot()
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["7", "3", "0"]
    assert suite[4].get("name").startswith('a <b> & "c"')
    assert "expected accept: two; got accept: Zoë" in suite[4][0].get("message")
    site.run("replay", scenario(site, {**good[1], "door": "none"}), "--junit", tmp_path / "out.xml", expect=2)
    assert ElementTree.parse(tmp_path / "out.xml").find("testcase/error") is not None


def test_a_faulty_scenario_runs_no_step(site):
    before = len(site.admin.events())
    for change, complaint in [({"expect": "yes"}, "expect must be"), ({"captures": ["x*"]}, "no file matches"),
                              ({"subjcet": "a"}, "subjcet"), ({"captures": [1]}, "list of paths"),
                              ({"device": "one"}, "either captures or a device"), ({"call": "erase"}, "call must be")]:
        failure = site.run("replay", scenario(site, ENROL, {**ENROL, **change}), expect=2).stderr
        assert "step 2" in failure and complaint in failure
    assert "version" in site.run("replay", scenario(site, ENROL, version=2), expect=2).stderr
    assert len(site.admin.events()) == before


def test_the_replay_camera_plays_a_recording_and_fails_a_challenge(site):
    site.run("replay", scenario(site, ENROL))
    played = [site.admin.Verify(subject="Zoë", device="tape").decision for _ in range(5)]
    assert [decision.accepted for decision in played] == [True] * 3 + [False] * 2
    answers = [site.admin.Verify(subject="Zoë", device="injected").decision for _ in range(3)]
    # One pattern in 5,040 is the recorded one.
    assert sum(each.checks.challenge == pb.CHALLENGE_FAILED and not each.accepted for each in answers) >= 2


def findings(folder, expect):
    lines = run("doctor", folder, "--json", expect=expect).stdout.splitlines()
    return {(each["check"], each["result"]): each["detail"] for each in map(json.loads, lines)}


def test_the_doctor_says_what_to_fix(make_site, redis):
    site = make_site("--redis", redis.address, config={"device desk": SIZE})
    found = findings(site.folder, 0)
    assert {("store", "ok"), ("projection", "ok"), ("redis", "ok"), ("device desk light lamp", "ok")} <= set(found)
    assert "veingate up" in found["services", "warning"] and "train liveness" in found["sensor default", "warning"]

    redis.stop()
    shutil.copy(site.folder / "tls/feature.pem", site.folder / "tls/matcher.pem")
    (site.folder / "keys/coordinator.keys").chmod(0o644)
    site.configure({"device desk": {"sensor": "other"}, "device typo": {**SIZE, "peopel": 1},
                    "device usb": {"driver": "v4l2", "camera": site.folder / "video"}})
    found = findings(site.folder, 1)
    for key, words in {("redis", "warning"): "start it", ("certificate matcher", "problem"): "certificate reset",
                       ("keys", "warning"): "chmod", ("device desk", "problem"): "sensor set",
                       ("device typo", "problem"): "peopel", ("device usb", "problem"): "plugged in"}.items():
        assert words in found[key]

    (site.folder / "store.db").unlink()
    assert ("store", "problem") in findings(site.folder, 1) and not (site.folder / "store.db").exists()
    site.configure({"device desk": {"challenge": "maybe"}})
    assert "auto, required or off" in findings(site.folder, 1)["configuration", "problem"]
