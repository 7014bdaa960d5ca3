"""The audit log: searching, watching, the chain and its pruning."""
import itertools
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

from api import Code, fails, pb
from harness import BINARY
from servers import wait_for


def test_a_decision_is_logged_whole_and_found_by_person_door_and_time(shared_site, hands):
    admin = shared_site.admin
    for palm in hands[:2]:
        admin.enrol(palm.name, palm.enrol)
    north, south = shared_site.door("north"), shared_site.door("south")
    decisions = [door.verify(palm.name, hands[0].probes[0]) for door in (north, south) for palm in hands[:2]]

    def found(**wanted):
        return [event.id for event in shared_site.replica.events(**wanted) if event.kind == pb.EVENT_KIND_VERIFICATION]

    ids = [decision.id for decision in decisions]
    assert found(subject=hands[1].name) == ids[1::2] and found(door="south") == ids[2:]
    assert found(subject=hands[0].name, door="south") == [ids[2]]
    assert found(since=decisions[1].time, until=decisions[3].time) == ids[1:3] and found(after=ids[2]) == ids[3:]
    event = admin.events(after=ids[0])[0]
    assert (event.caller, event.subject, event.reason) == ("door/north", hands[1].name, pb.REASON_NO_MATCH)
    assert event.evidence.model == admin.GetStatus().model and event.evidence.threshold == 5

    erased = admin.Erase(subject=hands[1].name).subject_id
    assert found(subject_id=erased) == ids[1::2] and not any(event.subject for event in admin.events(subject_id=erased))
    assert admin.VerifyLog().events == len(admin.events())


def test_watchers_get_both_coordinators_events_in_order_despite_a_stalled_one(shared_site):
    admin = shared_site.admin
    start = admin.events()[-1].id
    streams, stalled = [api.Watch(after=start) for api in (admin, shared_site.replica)], admin.Watch(after=start)
    groups = [f"{number:0200}" for number in range(40)]

    def write(number):
        (admin, shared_site.replica)[number % 2].PutDoor(door={"name": f"door {number}", "groups": groups})

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(120)))
    expected = admin.events(after=start)
    assert len(expected) == 120
    for stream in *streams, stalled:
        assert [answer.event for answer in itertools.islice(stream, 120)] == expected
        stream.cancel()


def test_follow_goes_on_through_a_restart(make_site):
    site = make_site().start("coordinator")
    last = site.admin.events()[-1].id
    with subprocess.Popen(
        [BINARY, "--site", site.folder, "events", "--follow", "--after", last, "--json"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as follower:
        try:
            for name in "before", "after":
                site.admin.CreateSubject(subject={"name": name})
                assert json.loads(follower.stdout.readline())["subject"] == name
                site.stop()
                site.start("coordinator")
        finally:
            follower.kill()


def test_tampering_is_found(make_site, store, tmp_path):
    site = make_site(store=store).start("coordinator")
    for name in "abc":
        site.admin.CreateSubject(subject={"name": name})
    (tmp_path / "checkpoints").write_text(site.run("log", "checkpoint").stdout)
    last = site.json("log", "verify", tmp_path / "checkpoints")["events"]
    site.sql("CREATE TABLE kept AS SELECT * FROM events")
    for damage, finding in [
        ("UPDATE events SET door = 'x' WHERE sequence = 4", "event 4 was changed"),
        (
            "UPDATE events SET body = (SELECT body FROM kept WHERE sequence = 2) WHERE sequence = 3",
            "event 3 was changed",
        ),
        ("DELETE FROM events WHERE sequence = 5", "event 5 is missing"),
        ("DELETE FROM events WHERE sequence = 1", "event 1 is missing"),
    ]:
        site.sql(damage)
        with fails(Code.DATA_LOSS, finding):
            site.admin.VerifyLog()
        site.stop()
        site.sql("DELETE FROM events")
        site.sql("INSERT INTO events SELECT * FROM kept")
        site.start("coordinator")
    site.stop()
    site.sql(f"DELETE FROM events WHERE sequence = {last}")
    site.start("coordinator")
    site.admin.CreateSubject(subject={"name": "written over the cut"})
    site.run("log", "verify")
    assert "tail was cut off" in site.run("log", "verify", tmp_path / "checkpoints", expect=2).stderr
    site.sql(
        "UPDATE site SET pruned_id = (SELECT id FROM events WHERE sequence = 2)",
        "UPDATE site SET pruned_mac = (SELECT mac FROM events WHERE sequence = 2)",
    )
    site.sql("DELETE FROM events WHERE sequence <= 2")
    with fails(Code.DATA_LOSS, "not by pruning"):
        site.admin.VerifyLog()


def test_pruned_and_foreign_cursors_are_errors(make_site, store):
    site = make_site(store=store).start("coordinator")
    old, checkpoint = site.admin.events(), site.admin.ExportCheckpoint().checkpoint
    foreign = make_site().start("coordinator").admin
    for cursor, code in (foreign.events()[3].id, Code.FAILED_PRECONDITION), ("17", Code.INVALID_ARGUMENT):
        with fails(code, "cursor"):
            next(site.admin.Watch(after=cursor))
    with fails(Code.INVALID_ARGUMENT, "another site"):
        foreign.VerifyLog(checkpoints=[checkpoint])

    site.stop()
    site.configure({"events": {"retention_days": 1e-6}})
    site.start("coordinator")
    wait_for(lambda: site.admin.events()[-1].kind == pb.EVENT_KIND_LOG_PRUNED)
    with fails(Code.OUT_OF_RANGE, "pruned"):
        site.admin.ListEvents(after=old[0].id)
    assert 1 <= site.admin.VerifyLog(checkpoints=[checkpoint]).events <= 2
