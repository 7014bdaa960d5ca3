"""Error rates and latency of the capture loop, on simulated hands. docs/devices.md quotes them.

VEINGATE_TRIES sets the number of captures in each condition.
"""
import os
import statistics
import time

import pytest

from api import pb
from harness import OPTIMISED
from site_fixture import Site

PEOPLE = 20
TRIES = int(os.environ.get("VEINGATE_TRIES", 120))
HELD = {"driver": "simulator", "people": ",".join(str(1 + i) for i in range(PEOPLE)), "tremor": 0.3, "seed": 5}
ROOM = {**HELD, "room_light": 1, "flicker": 0.03}
CONDITIONS = {"dark": HELD, "room": ROOM, "unsubtracted": {**ROOM, "light": "none"}}


@pytest.fixture(scope="module")
def site(tmp_path_factory, simulate):
    config = {f"device {name}": settings for name, settings in CONDITIONS.items()}
    config["device paced"] = {"driver": "simulator", "fps": 30, "width": 1280, "height": 960}
    made = Site(tmp_path_factory.mktemp("rates") / "site", "--no-lockout", config=config, binary=OPTIMISED).start()
    for number, palm in enumerate(simulate("--people", PEOPLE, "--probe", 0)):
        assert made.admin.enrol(str(number), palm.enrol).decision.accepted
    yield made
    made.stop()


@pytest.fixture
def show(capsys):
    def printed(text):
        with capsys.disabled():
            print(text)
    return printed


def measure(site, device, show):
    """How many tries were not accepted, retries included, and how many failed the challenge."""
    decisions = [site.admin.Verify(subject=str(i % PEOPLE), device=device).decision for i in range(TRIES)]
    refused = sum(not decision.accepted for decision in decisions)
    results = [decision.checks.challenge for decision in decisions]
    failed, passed = results.count(pb.CHALLENGE_FAILED), results.count(pb.CHALLENGE_PASSED)
    show(f"{device}: {refused} of {TRIES} not accepted, {sum(not d.id for d in decisions)} of them retries; "
         f"{failed} of {failed + passed} failed the challenge; "
         f"median score {statistics.median(d.evidence.score for d in decisions):.1f}")
    return refused, failed, passed


def test_room_light_costs_under_a_point_and_live_hands_pass_the_challenge(site, show):
    dark, room = measure(site, "dark", show), measure(site, "room", show)
    assert dark[0] < TRIES / 20 and room[0] - dark[0] <= TRIES / 100
    for _, failed, passed in dark, room:
        assert failed < passed / 100
    if "VEINGATE_TRIES" in os.environ:
        measure(site, "unsubtracted", show)


def test_a_still_hand_is_decided_at_30_frames_a_second(site, show):
    """The times are shown and not asserted, since they follow the machine's load."""
    times = []
    for number in range(100 if "VEINGATE_TRIES" in os.environ else 3):
        time.sleep(number * 0.007 % 0.033)
        start = time.monotonic()
        decision = site.admin.Verify(subject="0", device="paced").decision
        times.append(1000 * (time.monotonic() - start))
        assert decision.checks.challenge == pb.CHALLENGE_PASSED
    show(f"{sum(each < 350 for each in times)} of {len(times)} within 350 ms: "
         f"least {min(times):.0f}, median {statistics.median(times):.0f}, most {max(times):.0f}")
