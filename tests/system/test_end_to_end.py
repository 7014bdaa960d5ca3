"""Six processes and a real Redis, driven by an independent client over mutual TLS."""
import json
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from PIL import Image

from api import Code, fails, pb, shown
from conftest import palms_of
from harness import BINARY, DATA, OPTIMISED, needs_data, run
from image_files import grey_png
from servers import wait_for
from site_fixture import eventually


def check_every_pair(site, palms):
    """Enrols each palm, and verifies each probe as each palm. Returns the share of genuine probes accepted."""
    for palm in palms:
        assert site.admin.enrol(palm.name, palm.enrol).decision.accepted, palm.name

    def try_probe(owner, probe):
        presentation = shown(probe)
        for palm in palms:
            answer = site.admin.Verify(subject=palm.name, presentation=presentation)
            if palm is owner:
                accepted = answer.decision.accepted
            elif not answer.HasField("retry"):
                assert not answer.decision.accepted and answer.decision.reason == pb.REASON_NO_MATCH, (probe, palm.name)
        return accepted

    with ThreadPoolExecutor(4) as pool:
        genuine = list(pool.map(lambda pair: try_probe(*pair), [(p, f) for p in palms for f in p.probes]))
    print(f"{sum(genuine)} of {len(genuine)} accepted; none of {len(genuine) * (len(palms) - 1)} impostor claims")
    return sum(genuine) / len(genuine)


def test_synthetic_recordings(make_site, redis, hands):
    site = make_site("--no-lockout", "--redis", redis.address).start()
    assert check_every_pair(site, hands) >= 0.85
    assert len(redis.entries()) == len(hands)
    assert [site.admin.identify(palm.probes[0]).subject for palm in hands] == [palm.name for palm in hands]
    decisions = [event for event in site.admin.events() if event.kind == pb.EVENT_KIND_VERIFICATION]
    assert len(decisions) == 2 * len(hands) ** 2
    assert {event.checks.liveness for event in decisions} == {pb.LIVENESS_MODE_OFF}


@needs_data
def test_real_recordings(make_site, redis):
    site = make_site("--no-lockout", "--redis", redis.address, binary=OPTIMISED).start()
    assert check_every_pair(site, palms_of(DATA / "casia-hands")) >= 0.97


def test_a_stopped_worker_is_unavailable_and_never_an_accept(make_site, hands, liveness_model):
    camera = {"driver": "replay", "folder": hands[0].probes[0].parent}
    site = make_site(liveness=liveness_model, config={"device desk": camera}).start()
    assert site.admin.enrol("a", hands[0].enrol).decision.accepted

    def verify():
        return site.admin.Verify(subject="a", device="desk").decision

    for worker in "capture", "preprocess", "liveness", "feature", "matcher":
        assert eventually(verify).accepted
        site.kill(worker)
        with fails(Code.UNAVAILABLE):
            verify()
        site.start(worker)
    assert eventually(verify).accepted
    with site.frozen("liveness"), fails(Code.UNAVAILABLE, "liveness service did not answer"):
        verify()
    events = site.admin.events()
    assert sum(event.kind == pb.EVENT_KIND_VERIFICATION for event in events) == 6
    assert any(event.kind == pb.EVENT_KIND_DEVICE_FAULT and "desk" in event.detail for event in events)


def test_answers_do_not_depend_on_redis(make_site, redis, hands):
    site = make_site("--no-lockout", "--redis", redis.address).start()
    for palm in hands[:2]:
        site.admin.enrol(palm.name, palm.enrol)

    def answers():
        decisions = [site.admin.verify(claim.name, palm.probes[0]) for claim in hands[:2] for palm in hands[:2]]
        decisions.append(site.admin.identify(hands[1].probes[0]))
        return [(decision.accepted, decision.subject, decision.evidence.score) for decision in decisions]

    expected = answers()
    assert [accepted for accepted, _, _ in expected] == [True, False, False, True, True]
    (first, first_value), (second, second_value) = wait_for(
        lambda: answers() and len(redis.entries()) == 2 and redis.entries()
    ).items()
    redis.ask("hset", *first, last=second_value)
    redis.ask("hset", *second, last=first_value)
    assert answers() == expected, "with two subjects' entries swapped"
    redis.ask("hset", *first, "rubbish")
    redis.ask("set", second[0], "of the wrong type")
    assert answers() == expected, "with rubbish"
    redis.process.send_signal(signal.SIGSTOP)
    assert answers() == expected, "frozen"
    redis.stop()
    assert answers() == expected, "stopped"
    redis.start()
    wait_for(lambda: answers() == expected and len(redis.entries()) == 2)


def test_a_bad_image_is_named_and_changes_nothing(make_site, hands, simulate):
    site = make_site().start()
    site.admin.enrol("a", hands[0].enrol)
    before = site.admin.events()
    good = hands[0].probes[0].read_bytes()
    for image, cause in [
        (b"", "empty"),
        (good[: len(good) // 2], "truncated"),
        (grey_png(50000, 50000, bytes(100)), "too large"),
        (good + bytes(33 << 20), "too large"),
        (b"a note about a palm", "not a PNG"),
    ]:
        for call in (
            lambda: site.admin.verify("a", image),
            lambda: site.admin.identify(image),
            lambda: site.admin.enrol("b", [hands[1].enrol[0], image]),
        ):
            with fails(Code.INVALID_ARGUMENT, cause):
                call()
    with fails(Code.INVALID_ARGUMENT, "truncated"):
        site.admin.Verify(
            subject="a", presentation={"frames": [{"raw": {"width": 640, "height": 480, "pixels": b"x"}}]}
        )
    nothing = simulate("--people", 1, "--present", "nothing")[0].enrol[0]
    for _ in range(6):
        assert site.admin.Verify(subject="a", presentation=shown(nothing)).retry.advice == pb.ADVICE_NO_HAND
    retry = site.admin.enrol("b", [hands[1].enrol[0], nothing]).retry
    assert retry.presentation == 1 and "no hand" in retry.message
    assert site.admin.events() == before and site.admin.GetStatus().subjects == 1

    assert site.admin.Verify(subject="a", presentation=shown(nothing, good, nothing)).decision.accepted
    padded = np.pad(np.array(Image.open(hands[0].probes[0])), ((0, 0), (0, 24)))
    raw = {"width": 640, "height": 480, "stride": 664, "pixels": padded.tobytes()}
    from_raw = site.admin.Verify(subject="a", presentation={"frames": [{"raw": raw}]}).decision
    assert from_raw.evidence.score == site.admin.verify("a", good).evidence.score


def test_the_command_line_from_init_to_erase(make_site, hands, simulate):
    site = make_site(config={"device desk": {"driver": "simulator", "people": "2"}})
    assert "overwritten" in run("init", site.folder, expect=2).stderr
    assert "cannot reach" in site.run("status", expect=2).stderr
    up = subprocess.Popen([BINARY, "up", site.folder], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    try:
        assert up.stdout.readline() == "ready\n"
        assert "running already" in run("up", site.folder, expect=2).stderr
        assert "right hand, 2 samples" in site.run("enrol", "Zoë", *hands[0].enrol).stdout
        site.run("enrol", "second", "--device", "desk")
        assert site.run("verify", "Zoë", hands[0].probes[0]).stdout.startswith("accept: Zoë")
        assert site.json("verify", "Zoë", "--device", "desk", expect=1)["reason"] == "no_match"
        assert site.json("identify", hands[1].probes[0])["subject"] == "second"
        assert site.json("identify", hands[2].probes[0], expect=1)["subject"] is None
        nothing = simulate("--people", 1, "--present", "nothing")[0].enrol[0]
        assert site.json("verify", "Zoë", nothing, expect=3)["advice"] == "no_hand"
        assert "missing.png" in site.run("verify", "Zoë", "missing.png", expect=2).stderr
        last = json.loads(site.run("events", "--json").stdout.splitlines()[-1])
        site.run("erase", "Zoë")
        assert [
            json.loads(line)["kind"] for line in site.run("events", "--after", last["id"], "--json").stdout.splitlines()
        ] == ["subject_erased"]
        assert site.json("verify", "Zoë", hands[0].probes[0], expect=1)["reason"] == "unknown_subject"
    finally:
        up.terminate()
        errors = up.communicate(timeout=60)[1]
    assert up.returncode == 0 and "Sanitizer" not in errors and "runtime error" not in errors, errors


def test_a_site_without_a_liveness_model_refuses_and_says_what_to_run(make_site, hands, tmp_path):
    site = make_site(make=("init", tmp_path / "site0")).start("coordinator")
    with fails(Code.FAILED_PRECONDITION, "veingate train liveness"):
        site.admin.enrol("a", hands[0].enrol)


def test_the_demonstration_shows_each_outcome_and_cleans_up(tmp_path):
    shown_steps = run("demo", "--json", binary=OPTIMISED, env={"TMPDIR": str(tmp_path)}).stdout.splitlines()
    steps = [json.loads(line) for line in shown_steps][-4:]
    assert [(step["reason"], step["accepted"]) for step in steps] == [
        (None, True),
        ("no_match", False),
        ("spoof", False),
        (None, True),
    ]
    assert steps[-1]["subject"] == "person-2" and all(step["ms"] > 0 for step in steps)
    assert not list(tmp_path.iterdir())
