"""Liveness in a running site: profiles, enrolment, CheckLiveness and both modalities."""
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from api import Code, fails, pb, shown
from conftest import palms_of
from harness import DATA, OPTIMISED, needs_data, run


def test_a_profile_goes_from_off_to_observing_to_enforcing_with_no_restart(make_site, simulate, hands, liveness_model):
    site = make_site("--no-lockout").start()
    admin, live = site.admin, hands[0].probes[0]
    prints = simulate("--people", 2, "--present", "inkjet", "--enrol", 2, "--probe", 1)
    fake = prints[0].probes[0]
    admin.enrol("a", hands[0].enrol)
    assert admin.verify("a", fake).accepted
    with fails(Code.FAILED_PRECONDITION, "off"):
        admin.CheckLiveness(presentation=shown(live))

    site.run("sensor", "set", "default", "--liveness", liveness_model, "--observe")
    decision = admin.verify("a", fake)
    assert (
        decision.accepted
        and decision.checks.liveness == pb.LIVENESS_MODE_OBSERVE
        and not decision.evidence.liveness.live
    )
    assert "would have refused" in site.run("events").stdout.splitlines()[-1]
    assert not site.json("check", "liveness", fake, expect=1)["live"] and site.json("check", "liveness", live)["live"]

    site.run("sensor", "set", "default", "--liveness", "enforce")
    assert admin.verify("a", fake).reason == admin.identify(fake).reason == pb.REASON_SPOOF
    decision = admin.verify("a", live)
    assert decision.accepted and decision.checks.simulated_attacks and decision.evidence.liveness.live
    assert admin.enrol("b", [hands[1].enrol[0], prints[1].enrol[0]]).decision.reason == pb.REASON_SPOOF
    # A live hand in one frame must not vouch for a print in another.
    for frames in (fake, hands[1].probes[0]), (hands[1].probes[0], fake):
        assert not admin.Verify(subject="a", presentation=shown(*frames)).decision.accepted
    check = site.door("lobby").CheckLiveness(presentation=shown(live)).check
    assert check.live and not check.HasField("evidence")


def test_a_wrong_model_is_refused_and_the_old_one_stays(make_site, hands, liveness_model, tmp_path):
    site = make_site(liveness=liveness_model).start()
    whole = liveness_model.read_bytes()
    with fails(Code.INVALID_ARGUMENT, "checksum"):
        site.admin.PutSensor(model_file=whole[:-1])
    with fails(Code.INVALID_ARGUMENT, "a projection model is needed"):
        site.admin.UpgradeModel(model_file=whole)
    run(
        "train",
        "liveness",
        liveness_model.parent,
        "--preset",
        "quick",
        "--sensor",
        "lobby",
        "--out",
        tmp_path / "lobby",
        binary=OPTIMISED,
    )
    assert (
        'trained for the sensor "lobby"'
        in site.run("sensor", "set", "yard", "--liveness", tmp_path / "lobby", expect=2).stderr
    )
    site.run("sensor", "set", "lobby", "--liveness", tmp_path / "lobby")
    assert site.json("check", "liveness", hands[0].probes[0], "--sensor", "lobby")["evidence"]["sensor"] == "lobby"
    Image.open(hands[0].probes[0]).resize((800, 600)).save(tmp_path / "other.png")
    assert "800x600" in site.run("check", "liveness", tmp_path / "other.png", expect=2).stderr
    assert site.admin.enrol("a", hands[0].enrol).decision.accepted


@needs_data
def test_fingerprints_have_a_liveness_check_and_no_more(make_site, tmp_path):
    prints = DATA / "livdet-biometrika"
    run("train", "liveness", prints / "train", "--preset", "quick", "--out", tmp_path / "model", binary=OPTIMISED)
    site = make_site(liveness=tmp_path / "model").start()
    for kind in "live", "spoof":
        files = sorted((prints / "test" / kind).iterdir())[::10]
        right = sum(site.admin.CheckLiveness(presentation=shown(file)).check.live == (kind == "live") for file in files)
        assert right >= 0.8 * len(files)
    with fails(Code.FAILED_PRECONDITION, "fingerprints"):
        site.admin.verify("a", files[0])


@needs_data
def test_real_palms_of_unseen_people_pass_and_their_simulated_prints_do_not(make_site, tmp_path):
    palms = palms_of(DATA / "casia-hands")
    seen, unseen = palms[::2], palms[1::2]
    for folder, files in ("recordings/live", [f for p in seen for f in p.enrol + p.probes]), (
        "probes",
        [p.probes[0] for p in unseen],
    ):
        for file in files:
            (tmp_path / folder / file.parent.name).mkdir(parents=True, exist_ok=True)
            (tmp_path / folder / file.parent.name / file.name).symlink_to(file)
    run("train", "liveness", tmp_path / "recordings", "--out", tmp_path / "model", binary=OPTIMISED)
    run("spoof", tmp_path / "probes", tmp_path / "prints", "--seed", 7, "--jpeg", 90, binary=OPTIMISED)
    genuine, prints = [probe for palm in unseen for probe in palm.probes], sorted((tmp_path / "prints").glob("*/*/*"))

    def decide(files):
        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(lambda file: site.admin.verify(file.parent.name, file), files))

    site = make_site("--no-lockout", binary=OPTIMISED).start()
    for palm in unseen:
        assert site.admin.enrol(palm.name, palm.enrol).decision.accepted
    without = sum(decision.accepted for decision in decide(genuine))
    matching = [file for file, decision in zip(prints, decide(prints)) if decision.accepted]
    site.run("sensor", "set", "default", "--liveness", tmp_path / "model")
    with_model = sum(decision.accepted for decision in decide(genuine))
    stopped = sum(decision.reason == pb.REASON_SPOOF for decision in decide(matching))
    print(f"genuine accepts: {without}, then {with_model} of {len(genuine)}")
    print(f"{len(matching)} of {len(prints)} prints match, and {stopped} of those are stopped")
    assert without - with_model <= 0.01 * len(genuine)
    assert len(matching) > len(prints) / 2 and stopped == pytest.approx(len(matching), rel=0.01)
