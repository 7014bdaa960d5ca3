"""Subjects, enrolment, doors, lockout and request keys, on both stores and across two coordinators."""
import datetime
import time
import zoneinfo
from concurrent.futures import ThreadPoolExecutor

import pytest

from api import Code, fails, pb, shown
from servers import wait_for

BADGE = {"format": "H10301", "facility_code": 12, "number": 3456}


@pytest.fixture(scope="module")
def left(simulate):
    """The other hand of person 1."""
    return simulate("--people", 1, "--hand", "left", "--enrol", 2, "--probe", 1)[0]


def in_seconds(seconds):
    return {"seconds": int(time.time()) + seconds}


def samples_of(admin, name):
    return {palm.hand: len(palm.samples) for palm in admin.GetSubject(subject=name).subject.palms}


def in_parallel(site, count, call):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(lambda i: call((site.admin, site.replica)[i % 2], i), range(count)))


def test_names_are_any_text_and_pages_hold_everyone_once(shared_site):
    admin = shared_site.admin
    names = ["Robert'); DROP TABLE subjects;--", "$1 %s \\", "line\nbreak\x1b[2J", "渡辺 🖐", "a", "A", " a", "é" * 256]
    for number, name in enumerate(names):
        admin.CreateSubject(subject={"name": name, "groups": [name, "odd" if number % 2 else "even"]})
    assert admin.GetSubject(subject="e\u0301" * 256).subject.name == "é" * 256
    with fails(Code.ALREADY_EXISTS):
        admin.CreateSubject(subject={"name": "a"})
    listed, token = [], ""
    while not listed or token:
        page = shared_site.replica.ListSubjects(page_size=3, page_token=token)
        listed, token = listed + [subject.name for subject in page.subjects], page.next_page_token
    assert listed == names
    assert [subject.name for subject in admin.ListSubjects(group="odd").subjects] == names[1::2]
    printed = shared_site.run("subject", "list").stdout
    assert len(printed.splitlines()) == len(names) and "\x1b" not in printed


def test_updates_change_what_is_named_and_badges_have_one_owner(shared_site):
    admin = shared_site.admin
    first = admin.CreateSubject(
        subject={
            "name": "a",
            "display_name": "First",
            "badges": [BADGE, {"number": 2**64 - 1}],
            "consent_time": in_seconds(0),
            "consent_note": "form 7",
        }
    ).subject
    admin.CreateSubject(subject={"name": "b"})
    with fails(Code.ALREADY_EXISTS, "belongs to another"):
        admin.update("b", badges=[BADGE], display_name="Second")
    assert not admin.GetSubject(subject="b").subject.display_name
    renamed = admin.update("a", name="c", badges=[{"number": 2**64 - 1}])
    assert (renamed.id, renamed.display_name, renamed.consent_note) == (first.id, "First", "form 7")
    admin.update("b", badges=[BADGE])
    assert (
        admin.GetSubject(badge=BADGE).subject.name == "b" and admin.GetSubject(subject_id=first.id).subject.name == "c"
    )
    with fails(Code.NOT_FOUND):
        admin.GetSubject(subject="a")
    with fails(Code.INVALID_ARGUMENT, "palms"):
        admin.update("c", palms=[])
    with fails(Code.INVALID_ARGUMENT, "erase_after"):
        admin.update("c", erase_after={"seconds": 0})
    assert admin.events(subject="c")[-1].detail == "name, badges"
    admin.update("c", erase_after=in_seconds(1))
    wait_for(lambda: admin.GetStatus().subjects == 1)
    assert admin.CreateSubject(subject={"name": "c"}).subject.id != first.id


def test_each_hand_is_added_to_replaced_and_deleted_alone(shared_site, hands, left):
    admin, right, other = shared_site.admin, hands[0], hands[1]
    for files in right.enrol, left.enrol, right.probes[1:]:
        assert admin.enrol("a", files).decision.accepted
    assert samples_of(admin, "a") == {pb.HAND_LEFT: 2, pb.HAND_RIGHT: 3}
    decisions = [shared_site.replica.verify("a", palm.probes[0]) for palm in (left, right)]
    assert [(d.accepted, d.evidence.hand) for d in decisions] == [(True, pb.HAND_LEFT), (True, pb.HAND_RIGHT)]
    assert decisions[0].evidence.threshold == pytest.approx(5.301, abs=0.001)
    assert admin.identify(left.probes[0]).subject == "a"

    assert admin.enrol("a", other.enrol).decision.reason == pb.REASON_MIXED_PALMS
    assert admin.enrol("b", other.enrol + hands[2].enrol).decision.reason == pb.REASON_MIXED_PALMS
    with fails(Code.FAILED_PRECONDITION, "as its right hand"):
        admin.enrol("a", right.enrol, hand=pb.HAND_LEFT, replace=True)
    assert admin.GetStatus().subjects == 1
    assert admin.enrol("a", other.enrol, replace=True).decision.accepted
    admin.DeletePalm(subject="a", hand=pb.HAND_LEFT)
    assert [shared_site.replica.verify("a", p.probes[0]).accepted for p in (right, left, other)] == [False, False, True]


def test_a_palm_with_many_samples_still_tells_strangers_apart(shared_site, hands):
    for _ in range(2):
        assert shared_site.admin.enrol("a", hands[0].enrol * 5).decision.accepted
    assert [shared_site.admin.verify("a", palm.probes[0]).accepted for palm in hands[:2]] == [True, False]
    with fails(Code.INVALID_ARGUMENT, "limit is 16"):
        shared_site.admin.enrol("a", hands[0].enrol * 9)


def test_of_racing_enrolments_of_one_palm_one_wins(shared_site, hands):
    admin = shared_site.admin
    decisions = in_parallel(shared_site, 6, lambda api, i: api.enrol(f"racer {i}", hands[0].enrol).decision)
    (winner,) = [decision for decision in decisions if decision.accepted]
    assert {(d.reason, d.evidence.duplicate_of) for d in decisions if d is not winner} == {
        (pb.REASON_DUPLICATE, winner.subject_id)
    }
    assert admin.GetStatus().subjects == 1
    assert all(
        in_parallel(shared_site, 4, lambda api, i: api.enrol(f"other {i}", hands[i + 1].enrol).decision.accepted)
    )

    assert admin.enrol("twin", hands[0].enrol, allow_duplicate=True).decision.accepted
    event = admin.events(subject="twin")[-1]
    assert "overridden" in event.detail and event.evidence.duplicate_of == winner.subject_id
    assert admin.identify(hands[0].probes[0]).reason == pb.REASON_AMBIGUOUS


def window(zone, start_minutes, end_minutes):
    now = datetime.datetime.now(zoneinfo.ZoneInfo(zone))
    start, end = (now + datetime.timedelta(minutes=minutes) for minutes in (start_minutes, end_minutes))
    return f"{start:%a %H:%M}-{end:%H:%M}"


def test_policy_decides_after_the_match(shared_site, hands):
    admin, probe = shared_site.admin, hands[0].probes[0]
    admin.enrol("a", hands[0].enrol)
    door = shared_site.door(
        "lab", groups=["lab"], schedule=[window("Asia/Kathmandu", -5, 10)], time_zone="Asia/Kathmandu"
    )
    good = {"groups": ["lab"], "suspended": False, "valid_from": in_seconds(-60), "valid_until": in_seconds(600)}
    for change, reason in [
        ({"groups": ["staff"]}, pb.REASON_NOT_ALLOWED),
        ({"suspended": True}, pb.REASON_SUSPENDED),
        ({"valid_from": in_seconds(300)}, pb.REASON_NOT_VALID),
        ({"valid_until": in_seconds(-1)}, pb.REASON_NOT_VALID),
    ]:
        admin.update("a", **{**good, **change})
        assert door.verify("a", probe).reason == reason
        assert door.verify("a", hands[1].probes[0]).reason == pb.REASON_NO_MATCH
        admin.update("a", **good)
        assert door.verify("a", probe).accepted
    shared_site.run("door", "set", "lab", "--time-zone", "America/Lima")
    assert door.verify("a", probe).reason == pb.REASON_OUTSIDE_SCHEDULE
    for wrong, cause in [
        ({}, "who may pass"),
        ({"everyone": True, "schedule": ["mon 08:00-09:00"]}, "time zone"),
        ({"everyone": True, "device": "nowhere"}, "nowhere"),
    ]:
        with fails(Code.NOT_FOUND if "device" in wrong else Code.INVALID_ARGUMENT, cause):
            admin.PutDoor(door={"name": "wrong", **wrong})


def test_badges_stand_for_subjects_and_reach_the_controller(shared_site, hands):
    admin, probe = shared_site.admin, hands[0].probes[0]
    admin.enrol("a", hands[0].enrol)
    admin.update("a", badges=[{"number": 7}, BADGE])
    lobby = shared_site.door("lobby", badge_format="H10301", device="reader")
    vault = shared_site.door("vault", mode=pb.DOOR_MODE_BADGE_AND_PALM)
    assert lobby.Identify().decision.badge == pb.Badge(**BADGE)
    assert vault.verify("a", probe).reason == vault.identify(probe).reason == pb.REASON_BADGE_REQUIRED
    decision = vault.Verify(badge={"number": 7}, presentation=shown(probe)).decision
    assert (decision.accepted, decision.subject, decision.badge.number) == (True, "a", 7)
    assert (
        vault.Verify(badge={**BADGE, "facility_code": 13}, presentation=shown(probe)).decision.reason
        == pb.REASON_NO_MATCH
    )


def test_identification_searches_only_those_allowed(shared_site, hands):
    admin = shared_site.admin
    for name, palm, groups in ("in", hands[0], ["x", "y"]), ("out", hands[1], ["z"]), ("twin", hands[0], []):
        admin.enrol(name, palm.enrol, allow_duplicate=True)
        admin.update(name, groups=groups)
    shared_site.door("wing", groups=["x", "y"])
    decision = shared_site.replica.identify(hands[0].probes[0], door="wing")
    assert (decision.subject, decision.evidence.palms_searched) == ("in", 1)
    assert admin.identify(hands[1].probes[0], door="wing").reason == pb.REASON_NO_MATCH
    admin.update("out", groups=["y"])
    assert shared_site.replica.identify(hands[1].probes[0], door="wing").subject == "out"


def test_lockout_is_exact_shared_and_growing(make_site, store, hands):
    site = make_site(store=store).start()
    site.replica, admin, own, wrong = site.add_replica(), site.admin, hands[0].probes[0], hands[1].probes[0]
    admin.enrol("a", hands[0].enrol)
    site.door("gate")

    def attack():
        decisions = in_parallel(site, 12, lambda api, _: api.verify("a", wrong))
        assert sorted(d.reason for d in decisions) == [pb.REASON_NO_MATCH] * 5 + [pb.REASON_LOCKED_OUT] * 7
        began = [event for event in admin.events(subject="a") if event.kind == pb.EVENT_KIND_LOCKOUT][-1]
        return round((max(d.locked_until.ToMilliseconds() for d in decisions) - began.time.ToMilliseconds()) / 1000)

    for _ in range(4):
        admin.verify("a", wrong)
    assert admin.verify("a", own).accepted
    assert attack() == 30
    site.stop("coordinator")
    site.start("coordinator")
    assert admin.verify("a", own).reason == admin.identify(own).reason == pb.REASON_LOCKED_OUT
    assert admin.verify("a", own, door="gate").accepted
    site.sql("UPDATE lockouts SET until = 0")
    assert attack() == 60
    site.run("lockout", "clear", "a")
    assert site.replica.verify("a", own).accepted


def test_failed_identifications_slow_the_door_and_lock_nobody_out(shared_site, hands):
    shared_site.admin.enrol("a", hands[0].enrol)
    door = shared_site.door("yard")
    decisions = [door.identify(hands[1].probes[0]) for _ in range(7)]
    assert {decision.reason for decision in decisions} == {pb.REASON_NO_MATCH}
    assert decisions[6].time.ToMilliseconds() - decisions[4].time.ToMilliseconds() >= 990
    assert sum(event.kind == pb.EVENT_KIND_DOOR_SLOWED for event in shared_site.admin.events(door="yard")) == 1
    assert door.identify(hands[0].probes[0]).accepted


def test_a_request_key_makes_a_write_happen_once_and_repeats_no_accept(shared_site, hands):
    admin = shared_site.admin
    answers = in_parallel(shared_site, 4, lambda api, _: api.enrol("a", hands[0].enrol, request_key="enrol"))
    assert answers == [answers[0]] * 4 and samples_of(admin, "a") == {pb.HAND_RIGHT: 2}
    with fails(Code.INVALID_ARGUMENT, "different request"):
        admin.enrol("b", hands[1].enrol, request_key="enrol")

    rejects = [admin.verify("a", hands[1].probes[0], request_key="reject") for _ in range(6)]
    assert rejects == [rejects[0]] * 6
    assert admin.verify("a", hands[0].probes[0], request_key="accept").accepted
    with fails(Code.ALREADY_EXISTS):
        shared_site.replica.verify("a", hands[0].probes[0], request_key="accept")

    assert admin.Erase(subject="a", request_key="erase") == admin.Erase(subject="a", request_key="erase")
    with fails(Code.ALREADY_EXISTS):
        admin.enrol("a", hands[0].enrol, request_key="enrol")
    assert admin.GetStatus().subjects == 0
