"""The camera drivers against fake hardware, and guided calls, through a running site."""
import contextlib
import json
import socket
import subprocess
import threading

import pytest

from api import Code, fails, pb, shown
from harness import OPTIMISED, run, tool
from servers import wait_for
from site_fixture import Site, eventually

SIZE = {"width": 400, "height": 300}
FORMATS = {"GREY": "GREY", "Y10": "Y10", "Y12": "Y12", "Y16": "Y16", "YUYV": "YUYV", "MJPEG": "MJPG"}
# Each device's driver, what its fake sees (tests/fakes), and its settings. "@" is the device's own folder.
LED = "lamp=@/brightness", {"light.ir": "led @"}
HARDWARE = {
    **{name.lower(): ("v4l2", f"format={code};{LED[0]}", {"format": name, **LED[1]}) for name, code in FORMATS.items()},
    "webcam": ("v4l2", "format=YUYV;gamma=0.45;emitter=1", {"light.ir": "v4l2 @/camera ir_emitter_level"}),
    "switched": ("v4l2", "room=1;lamp=@/brightness", {"light.ir": "gpio @/brightness 17"}),
    "alternating": ("v4l2", "room=1;alternate=1", {}),
    "both": ("v4l2", f"alternate=1;{LED[0]}", {"alternating": "yes", **LED[1]}),
    "unstamped": ("v4l2", "unstamped=1", {}),
    "damaged": ("v4l2", "damaged=1", {}),
    "mono8": ("aravis", f"room=1;{LED[0]}", {"fps": 50, "exposure_us": 2000, **SIZE, **LED[1]}),
    "mono16": ("aravis", "", {"format": "Mono16", "fps": 50, "exposure_us": 2000, **SIZE}),
    "frozen": ("v4l2", "", LED[1]),
    "required": ("v4l2", "", {"challenge": "required"}),
    "excused": ("v4l2", "", {"challenge": "off", **LED[1]}),
}
SIMULATED = {
    "desk": {"people": 3, "approach": "yes"},
    "screen": {"present": "screen"},
    "empty": {"present": "nothing", "wait": 0.1},
    "queue": {"people": "1, 1, 9, 2", "visits": 4, "linger": 4},
    "cut": {"people": "1, 2", "visits": 2, "linger": 12},
}


def plug_in(folder, name):
    script = f"person=1;{HARDWARE[name][1]}".rstrip(";")
    (folder / name / "camera").write_text(script.replace("@", str(folder / name)) + "\n")


@pytest.fixture(scope="module")
def site(tmp_path_factory, hands):
    folder = tmp_path_factory.mktemp("hardware")
    config = {f"device {name}": {"driver": "simulator", **SIZE, **settings} for name, settings in SIMULATED.items()}
    for name, (driver, _, settings) in HARDWARE.items():
        (folder / name).mkdir()
        (folder / name / "max_brightness").write_text("255\n")
        (folder / name / "brightness").write_text("0\n")
        plug_in(folder, name)
        settings = {"driver": driver, "camera": "@/camera", "wait": 30, **settings}
        config[f"device {name}"] = {key: str(value).replace("@", str(folder / name)) for key, value in settings.items()}
    run("simulate", folder / "old", "--first", 99, "--people", 1, "--probe", 0, binary=OPTIMISED)
    made = Site(folder / "site", "--no-lockout", config=config, binary=tool("veingate_faked")).start()
    made.hardware = folder
    for name, files in ("one", hands[0].enrol), ("two", hands[1].enrol), ("last", (folder / "old").glob("*/*/*.png")):
        assert made.admin.enrol(name, files).decision.accepted
    yield made
    made.stop()


def is_dark(site, name):
    return int((site.hardware / name / "brightness").read_text() or 1) == 0


@pytest.mark.parametrize("name", [name for name in HARDWARE if name not in ("frozen", "required")])
def test_each_camera_gives_an_accept_for_the_hand_that_is_there_now(site, name):
    """The V4L2 fake pads its rows, and its queue holds old frames of the subject "last"."""
    decision = site.admin.Identify(device=name).decision
    assert decision.accepted and decision.subject == "one" and decision.checks.device_capture
    lit = "light.ir" in HARDWARE[name][2] and name != "excused"
    assert decision.checks.challenge == (pb.CHALLENGE_PASSED if lit else pb.CHALLENGE_NOT_RUN)
    assert is_dark(site, name)


@pytest.mark.parametrize("name", ["grey", "mono8"])
def test_an_unplugged_camera_is_a_fault_until_it_is_back(site, name):
    (site.hardware / name / "camera").unlink()
    with fails(Code.UNAVAILABLE, "plugged in"):
        site.admin.Verify(subject="one", device=name)
    assert is_dark(site, name) and name in site.admin.events()[-1].detail
    plug_in(site.hardware, name)
    assert site.admin.Verify(subject="one", device=name).decision.accepted


@pytest.mark.parametrize("name", ["frozen", "screen"])
def test_a_picture_that_ignores_the_lights_is_a_spoof(site, name):
    decision = site.admin.Verify(subject="one", device=name).decision
    assert decision.reason == pb.REASON_SPOOF and decision.checks.challenge == pb.CHALLENGE_FAILED
    assert name == "screen" or decision.evidence.score > decision.evidence.threshold
    assert site.admin.events()[-1].checks.challenge == pb.CHALLENGE_FAILED


def test_a_failed_challenge_is_a_reject_even_without_a_pattern_to_match(site):
    """Some of the simulated screens are too striped to give a template."""
    decisions = [site.admin.Identify(device="screen").decision for _ in range(5)]
    assert {decision.reason for decision in decisions} == {pb.REASON_SPOOF}
    assert any(not decision.evidence.palms_searched for decision in decisions)
    assert site.admin.Enrol(subject="new", device="screen").decision.reason == pb.REASON_SPOOF


def test_the_challenge_is_not_claimed_where_it_cannot_run(site, hands):
    assert site.admin.verify("one", hands[0].probes[0]).checks.challenge == pb.CHALLENGE_NOT_RUN
    with fails(Code.UNAVAILABLE, "did not run the lighting challenge"):
        site.admin.Verify(subject="one", device="required")


def test_guided_enrolment_advises_and_counts(site):
    updates = list(site.admin.GuideEnrol(request={"subject": "three", "device": "desk", "sample_count": 2}))
    said = [(update.guidance.advice, update.guidance.samples_taken) for update in updates[:-1]]
    assert said[:4] == [(pb.ADVICE_TOO_FAR, 0), (pb.ADVICE_OFF_CENTRE, 0), (0, 1), (pb.ADVICE_REMOVE_HAND, 1)]
    assert said[-1] == (0, 2) and updates[0].guidance.samples_wanted == 2
    assert len(updates[-1].result.palm.samples) == 2
    done = site.run("verify", "three", "--device", "desk")
    assert "closer" in done.stderr and done.stdout.startswith("accept: three")


def test_cancelling_stores_nothing_and_frees_the_device(site):
    stream = site.admin.GuideEnrol(request={"subject": "gone", "device": "y10", "sample_count": 2})
    assert any(update.guidance.advice == pb.ADVICE_REMOVE_HAND for update in stream)
    stream.cancel()
    assert site.admin.Verify(subject="one", device="y10").decision.accepted
    assert is_dark(site, "y10")
    with fails(Code.NOT_FOUND):
        site.admin.GetSubject(subject="gone")


def test_waiting_ends_in_a_retry_and_one_caller_holds_a_device(site):
    assert site.admin.Verify(subject="one", device="empty").retry.advice == pb.ADVICE_NO_HAND
    stream = site.admin.GuideVerify(request={"subject": "one", "device": "empty"}, wait_seconds=3)
    assert next(stream).guidance.advice == pb.ADVICE_NO_HAND
    with fails(Code.RESOURCE_EXHAUSTED, "another caller"):
        site.admin.Verify(subject="one", device="empty")
    assert next(stream).result.retry.advice == pb.ADVICE_NO_HAND


def test_guided_calls_refuse_what_makes_no_sense(site, hands):
    with fails(Code.INVALID_ARGUMENT, "missing"):
        list(site.admin.GuideVerify())
    with fails(Code.INVALID_ARGUMENT, "takes no frames"):
        list(site.admin.GuideIdentify(request={"presentation": shown(hands[0].probes[0])}))
    with fails(Code.PERMISSION_DENIED, "its own device"):
        list(site.door("side", device="empty").GuideIdentify(request={"device": "grey"}, follow=True))
    keyed = {"subject": "one", "device": "grey", "request_key": "once"}
    assert list(site.admin.GuideVerify(request=keyed))[-1].result.decision.accepted
    with fails(Code.ALREADY_EXISTS):
        list(site.admin.GuideVerify(request=keyed))


def test_following_decides_once_for_each_hand(site):
    door = site.door("front", device="queue")
    stream, decisions = door.GuideIdentify(request={}, follow=True), []
    for update in stream:
        decisions += [update.result.decision] if update.HasField("result") else []
        if len(decisions) == 4 and update.guidance.advice == pb.ADVICE_NO_HAND:
            break
    assert [decision.subject for decision in decisions] == ["one", "one", "", "two"]
    site.admin.RevokeCertificate(serial=door.serial)
    with fails(Code.UNAUTHENTICATED):
        next(stream)


def test_following_outlasts_an_unplugged_camera(site):
    (site.hardware / "y16/camera").unlink()
    stream = site.admin.GuideIdentify(request={"device": "y16"}, follow=True)
    assert "plugged in" in next(stream).guidance.fault
    plug_in(site.hardware, "y16")
    assert any(update.result.decision.accepted for update in stream)
    stream.cancel()


class Cable:
    """Relays connections to an address. Cutting it closes the client's end, and leaves the site's open."""

    def __init__(self, address):
        self.listener, self.ends = socket.create_server(("127.0.0.1", 0)), []
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.accept, args=[address.split(":")], daemon=True).start()

    def accept(self, far):
        while True:
            ends = self.listener.accept()[0], socket.create_connection(tuple(far))
            self.ends.append(ends)
            for pair in ends, ends[::-1]:
                threading.Thread(target=self.relay, args=pair, daemon=True).start()

    def relay(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)

    def cut(self):
        self.ends[-1][0].shutdown(socket.SHUT_RDWR)


def test_the_follow_command_reconnects_and_does_not_decide_twice(site, tmp_path):
    cable = Cable(site.address)
    (tmp_path / "tls").symlink_to(site.folder / "tls")
    (tmp_path / "veingate.ini").write_text(f"[coordinator]\naddress = {cable.address}\n")
    command = [site.binary, "--site", tmp_path, "identify", "--device", "cut", "--follow", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as door:
        try:
            first = json.loads(door.stdout.readline())
            cable.cut()
            second = json.loads(door.stdout.readline())
        finally:
            door.terminate()
        assert "trying again" in door.stderr.read()
    assert (first["subject"], second["subject"]) == ("one", "two") and len(cable.ends) == 2
    assert sum("device cut" in event.detail for event in site.admin.events()) == 2


def test_the_doctor_asks_a_running_service_about_each_device(site):
    (site.hardware / "y12/camera").unlink()
    found = [json.loads(line) for line in site.run("doctor", "--json", expect=1).stdout.splitlines()]
    plug_in(site.hardware, "y12")

    def said(check, result):
        return " ".join(each["detail"] for each in found if (each["check"], each["result"]) == (check, result))
    assert {each["check"] for each in found if each["result"] == "problem"} == {"device y12", "device required"}
    assert "plugged in" in said("device y12", "problem") and said("service matcher", "ok")
    assert "Fake IR camera, 400x300 GREY" in said("device grey", "ok")
    assert "850 nm" in said("device grey light ir", "ok")
    assert "do not brighten" in said("device frozen", "warning") and "brighten" not in said("device grey", "warning")
    assert "only switch" in said("device switched", "ok") and "MJPEG" in said("device mjpeg", "warning")


def test_stopping_the_service_puts_the_lights_out(site):
    stream = site.admin.GuideIdentify(request={"device": "yuyv"}, follow=True)
    assert any(update.result.decision.accepted for update in stream)
    site.stop("capture")
    assert wait_for(lambda: is_dark(site, "yuyv"))
    stream.cancel()
    site.start("capture")
    assert eventually(lambda: site.admin.Verify(subject="one", device="yuyv")).decision.accepted
