"""The store restarts, goes back in time or runs out of space, and its writer is killed."""
import contextlib
import itertools
import random
import resource
import shutil
import subprocess
import threading
import time

import grpc
import pytest

from api import Code, fails, pb, shown
from fleet import FULL, Fleet, Load, measured
from harness import OPTIMISED
from servers import Redis, psql, wait_for
from site_fixture import Site, eventually


@pytest.fixture(scope="module")
def fleet(tmp_path_factory, postgresql, hands):
    redis, store = Redis(), postgresql.new_database()
    folder = tmp_path_factory.mktemp("site")
    made = Fleet(Site(folder, "--no-lockout", "--redis", redis.address, store=store, binary=OPTIMISED))
    for palm in hands[:2]:
        assert made.admin.enrol(palm.name, palm.enrol).decision.accepted
    yield made
    made.close()
    redis.stop()


def await_outage(load):
    before = len(load.errors)
    wait_for(lambda: len(load.errors) >= before + 2 * load.DOORS)


def check_outage(load, admin):
    """Each error named the store, and each accept has its event."""
    assert all(code == Code.UNAVAILABLE and "the store" in details for code, details in load.errors), set(load.errors)
    assert load.accepts() <= {event.id for event in admin.events() if event.accepted}
    assert admin.VerifyLog().events


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_postgresql_is_restarted(fleet, postgresql, hands, mode):
    with Load(fleet.coordinators(), hands[:2]) as load:
        command = [postgresql.programs / "pg_ctl", "stop", "-W", "-D", postgresql.folder, "-m", mode]
        subprocess.run(command, check=True, capture_output=True, **postgresql.owner)
        postgresql.process.wait()
        await_outage(load)
        postgresql.start()
        back = time.monotonic()
        load.await_visits(1)
        measured(f"seconds to recover from a stop of PostgreSQL ({mode})", time.monotonic() - back, most=2)
        load.await_visits()
    check_outage(load, fleet.admin)


def test_the_disk_of_postgresql_is_full(fleet, postgresql, hands):
    """A file size limit of 0 fails each write, as a full disk does. PostgreSQL then shuts itself down."""
    with Load(fleet.coordinators(), hands[:2]) as load:
        for pid in [postgresql.process.pid, *psql(fleet.site.store, "SELECT pid FROM pg_stat_activity").split()]:
            subprocess.run(
                ["prlimit", "--pid", str(pid), "--fsize=0", "--core=0"], capture_output=True, **postgresql.owner
            )
        await_outage(load)
        postgresql.stop()
        postgresql.start()
        load.await_visits()
    check_outage(load, fleet.admin)


def test_postgresql_is_put_back_to_an_earlier_state(fleet, postgresql, hands):
    erased, lost = hands[2:4]
    fleet.admin.enrol(erased.name, erased.enrol)
    earlier = postgresql.folder.with_name(postgresql.folder.name + "-earlier")
    with Load(fleet.coordinators(), hands[:2]) as load:
        postgresql.stop()
        subprocess.run(["cp", "-a", postgresql.folder, earlier], check=True)
        postgresql.start()
        eventually(lambda: fleet.admin.Erase(subject=erased.name))
        fleet.admin.enrol(lost.name, lost.enrol)
        for coordinator in 2 * fleet.coordinators():
            assert coordinator.verify(lost.name, lost.probes[0]).accepted

        postgresql.stop()
        await_outage(load)
        shutil.rmtree(postgresql.folder)
        earlier.rename(postgresql.folder)
        load.visits.clear()
        postgresql.start()
        for coordinator, palm in itertools.product(2 * fleet.coordinators(), (erased, lost)):
            assert eventually(lambda: coordinator.verify(palm.name, palm.probes[0])).reason == pb.REASON_UNKNOWN_SUBJECT
            assert not eventually(lambda: coordinator.identify(palm.probes[0])).accepted
        load.await_visits()
    check_outage(load, fleet.admin)
    assert sum(fleet.metric(name, "veingate_store_rewinds_total") for name in fleet.names("coordinator")) == 1
    assert fleet.admin.enrol(lost.name, lost.enrol).decision.accepted
    assert all(coordinator.identify(lost.probes[0]).subject == lost.name for coordinator in 2 * fleet.coordinators())


def test_the_disk_of_sqlite_is_full(make_site, hands):
    site = make_site("--no-lockout", binary=OPTIMISED).start()
    for palm in hands[:2]:
        site.admin.enrol(palm.name, palm.enrol)
    coordinator = site.processes["coordinator"].pid
    with Load([site.admin], hands[:2]) as load:
        limits = resource.prlimit(coordinator, resource.RLIMIT_FSIZE)
        resource.prlimit(coordinator, resource.RLIMIT_FSIZE, (0, limits[1]))
        await_outage(load)
        with fails(Code.UNAVAILABLE, "is the disk full"):
            site.admin.enrol(hands[2].name, hands[2].enrol)
        with fails(Code.FAILED_PRECONDITION, "cannot write"):
            site.admin.Erase(subject=hands[0].name)
        resource.prlimit(coordinator, resource.RLIMIT_FSIZE, limits)
        load.await_visits()
    check_outage(load, site.admin)
    assert site.admin.GetStatus().subjects == 2


class Clerk:
    """Enrols and erases people in turn until a call fails, and remembers what was acknowledged."""

    def __init__(self, site, palms):
        self.site, self.palms, self.enrolled, self.in_doubt = site, {palm.name: palm for palm in palms}, set(), None
        self.samples = {palm.name: [shown(file) for file in palm.enrol] for palm in palms}
        self.random, self.writes, self.landed = random.Random(1), 0, 0

    def work(self):
        with contextlib.suppress(grpc.RpcError):
            while True:
                name = self.in_doubt = self.random.choice(sorted(self.palms))
                if name in self.enrolled:
                    self.site.admin.Erase(subject=name)
                else:
                    assert self.site.admin.Enrol(subject=name, presentations=self.samples[name]).decision.accepted
                self.enrolled ^= {name}
                self.writes += 1

    def check(self):
        admin = self.site.admin
        found = {subject.name for subject in eventually(admin.ListSubjects).subjects}
        assert found ^ self.enrolled <= {self.in_doubt}
        self.landed += found != self.enrolled
        self.enrolled = found
        for name, palm in self.palms.items():
            assert eventually(lambda: admin.verify(name, palm.probes[0])).accepted == (name in found)
        tables = "subjects", "palms", "vectors", "templates", "samples"
        rows = self.site.sql("SELECT " + ", ".join(f"(SELECT COUNT(*) FROM {table})" for table in tables))
        assert rows == [[str(each * len(found)) for each in (1, 1, 1, 1, 2)]]
        assert admin.VerifyLog().events


def test_kill_during_enrolment_and_erasure(make_site, store, hands):
    site = make_site("--no-lockout", store=store, binary=OPTIMISED).start()
    clerk, moments = Clerk(site, hands[:3]), random.Random(2)
    for number in range(200 if FULL else 6):
        writer = threading.Thread(target=clerk.work)
        acknowledged = clerk.writes
        writer.start()
        wait_for(lambda: clerk.writes > acknowledged)
        time.sleep(moments.uniform(0, 0.05))
        victims = ["coordinator", "matcher"] if number % 3 == 2 else ["coordinator"]
        for name in victims:
            site.kill(name)
        writer.join()
        site.start(*victims)
        clerk.check()
    kinds = [event.kind for event in site.admin.events() if event.accepted or event.kind != pb.EVENT_KIND_ENROLMENT]
    recorded = kinds.count(pb.EVENT_KIND_ENROLMENT) + kinds.count(pb.EVENT_KIND_SUBJECT_ERASED)
    assert recorded == clerk.writes + clerk.landed
    measured("acknowledged writes", clerk.writes)
    measured("writes that took effect unacknowledged", clerk.landed)
