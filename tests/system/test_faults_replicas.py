"""Replicas come, go, die and freeze under load, as does Redis. docs/operations.md has the measured times."""
import contextlib
import os
import signal
import socket
import subprocess
import threading
import time

import pytest

from api import Code, fails, pb, shown
from fleet import FULL, WORKERS, Fleet, Load, measured
from harness import OPTIMISED
from servers import Redis, psql, wait_for
from site_fixture import Site, eventually


@pytest.fixture(scope="module")
def redis():
    server = Redis()
    yield server
    server.stop()


@pytest.fixture(scope="module")
def palms(hands):
    return hands[:2]


@pytest.fixture(scope="module")
def fleet(tmp_path_factory, postgresql, redis, liveness_model, palms):
    options = {"liveness": liveness_model, "store": postgresql.new_database(), "binary": OPTIMISED}
    options["config"] = {"coordinator": {"drain_delay_seconds": 2}}
    made = Fleet(Site(tmp_path_factory.mktemp("site"), "--no-lockout", "--redis", redis.address, **options))
    for palm in palms:
        assert made.admin.enrol(palm.name, palm.enrol).decision.accepted
    yield made
    made.close()


def shares(fleet, load, replicas):
    """What part of the next calls each liveness worker gets."""

    def counts():
        return [fleet.metric(name, "veingate_calls_total", method="Detect") for name in replicas]

    before = counts()
    load.await_visits(30)
    calls = [now - then for now, then in zip(counts(), before)]
    return [count / sum(calls) for count in calls]


def test_liveness_workers_go_from_one_to_three_to_one(fleet, palms):
    first, second = fleet.names("liveness")
    fleet.remove(second)
    with Load(fleet.coordinators(), palms) as load:
        added = [fleet.add("liveness") for _ in range(2)]
        began = time.monotonic()
        wait_for(lambda: min(shares(fleet, load, [first, *added])) > 0.2)
        measured("seconds until new workers had their share", time.monotonic() - began, most=10)
        for name in first, added[0]:
            fleet.remove(name)
        load.await_visits()
    assert not load.errors
    fleet.add("liveness")
    fleet.settle()


def test_workers_are_kept_while_dns_fails(fleet, palms):
    with Load(fleet.coordinators(), palms) as load:
        fleet.dns.failing = True
        wait_for(lambda: "cannot look for liveness replicas" in fleet.site.log(fleet.names("coordinator")[0]))
        load.await_visits()
        fleet.dns.failing = False
    assert not load.errors


def test_each_service_is_replaced_in_turn(fleet, palms):
    """The doors know only the coordinators' name, and never call twice."""
    with Load([fleet.admin], palms) as load:
        for _ in range(20 if FULL else 2):
            for role in "coordinator", *WORKERS:
                old = fleet.names(role)[0]
                fleet.add(role)
                fleet.remove(old)
            fleet.settle()
        load.await_visits()
    measured("calls during replacement", len(load.visits))
    assert not load.errors


@pytest.mark.parametrize("role", [*WORKERS, "coordinator"])
def test_a_replica_is_frozen_and_then_killed(fleet, palms, role):
    victim = fleet.names(role)[1]
    timeout = 0.5 if role == "coordinator" else 20
    with Load(fleet.coordinators(), palms, timeout) as frozen, fleet.site.frozen(victim):
        frozen.await_visits(20)
        frozen.stopping.set()
        wait_for(lambda: not any(door.is_alive() for door in frozen.doors))
    fleet.settle()
    with Load(fleet.coordinators(), palms, timeout) as killed:
        fleet.site.kill(victim)
        killed.await_visits()
    fleet.unlist(victim)
    fleet.add(role)
    fleet.settle()
    measured(f"longest visit with a frozen {role}, seconds", frozen.slowest(), most=2)
    measured(f"longest visit with a killed {role}, seconds", killed.slowest(), most=2)
    assert role == "coordinator" or not frozen.errors + killed.errors


def test_a_worker_that_has_stopped_reading_holds_up_neither_calls_nor_a_stop(make_site):
    """A frame overfills the socket, and gRPC ends no call, deadline or not, while its write is stuck."""
    site = make_site().start("coordinator", "preprocess")
    blank = {"frames": [{"raw": {"width": 1280, "height": 960, "pixels": bytes(1280 * 960)}}]}
    request = pb.VerifyRequest(subject="a", presentation=blank)
    verify = site.admin.method("Verify")
    for _ in range(5):
        assert verify(request).HasField("retry")
    with site.frozen("preprocess"):
        for call in [verify.future(request, timeout=60) for _ in range(32)]:
            with fails(Code.UNAVAILABLE, "preprocess service"):
                call.result()
        with fails(Code.UNAVAILABLE, "has stopped reading"):
            verify(request)
        site.stop("coordinator")


def test_a_frozen_coordinator_loses_the_write_lock(fleet, palms):
    def sessions(condition):
        return psql(fleet.site.store, f"SELECT pid FROM pg_stat_activity WHERE {condition}").split()

    victim, other = fleet.names("coordinator")
    # Holding up its insert keeps it inside its transaction until it is frozen.
    blocker = subprocess.Popen(["psql", "-XAtq", fleet.site.store], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    blocker.stdin.write(b"BEGIN; LOCK events IN EXCLUSIVE MODE; SELECT 1;\n")
    blocker.stdin.flush()
    blocker.stdout.readline()
    request = pb.VerifyRequest(subject=palms[0].name, presentation=shown(palms[0].probes[0]))
    held_up = fleet.connect(victim).method("Verify").future(request)
    (holder,) = wait_for(lambda: sessions("wait_event = 'relation'"))
    with fleet.site.frozen(victim):
        blocker.communicate()
        with Load([fleet.connect(other)], palms) as load:
            assert not sessions(f"pid = {holder}")
    measured("longest visit behind a frozen holder of the write lock, seconds", load.slowest(), most=2)
    assert not load.errors
    with fails(Code.UNAVAILABLE, "the store failed"):
        held_up.result()
    assert fleet.connect(victim).verify(palms[0].name, palms[0].probes[0]).accepted
    assert fleet.admin.VerifyLog().events


@contextlib.contextmanager
def dripping(port):
    """In Redis's place, a server that takes the login and then sends a reply without end, a byte at a time."""

    def drip(connection):
        with connection, contextlib.suppress(OSError):
            connection.recv(4096)
            connection.sendall(b"+PONG\r\n")
            connection.recv(4096)
            connection.sendall(b"$100000\r\n")
            dripped.set()
            while not over.wait(0.01):
                connection.sendall(b"x")

    def accept():
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=drip, args=(listener.accept()[0],), daemon=True).start()

    dripped, over = threading.Event(), threading.Event()
    with socket.create_server(("127.0.0.1", port)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        try:
            yield dripped
        finally:
            over.set()
            listener.shutdown(socket.SHUT_RDWR)


def test_redis_is_flushed_spoilt_frozen_and_killed(fleet, redis, palms):
    def await_hits():
        def hits():
            return [fleet.metric(name, "veingate_cache_reads_total", result="hit") for name in fleet.names("matcher")]

        before = hits()
        wait_for(lambda: len(redis.entries()) == 2 and all(now > then for now, then in zip(hits(), before)))

    def comparisons(within):
        bucket = {"name": "veingate_call_seconds_bucket", "method": "Compare", "le": within}
        return sum(fleet.metric(name, **bucket) for name in fleet.names("matcher"))

    all_before, quick_before = comparisons("+Inf"), comparisons("0.1")
    with Load(fleet.coordinators(), palms) as load:
        await_hits()
        redis.ask("flushall")
        await_hits()
        first, second = redis.entries()
        redis.ask("hset", *first, last=os.urandom(1 << 20))
        redis.ask("set", second[0], "of the wrong type")
        await_hits()
        redis.process.send_signal(signal.SIGSTOP)
        load.await_visits()
        redis.process.send_signal(signal.SIGCONT)
        await_hits()
        redis.stop()
        load.await_visits()
        with dripping(redis.port) as dripped:
            assert dripped.wait(30)
            load.await_visits()
        redis.start()
        await_hits()
    assert not load.errors
    assert len({(visit.claim, visit.owner, visit.decision.evidence.score) for visit in load.visits}) == 4
    measured("comparisons through the faults of Redis", made := comparisons("+Inf") - all_before)
    measured("those over 100 ms", made - (comparisons("0.1") - quick_before), most=0)


def offer(verify, request, per_second, seconds):
    """Sends at a fixed rate, whatever comes back. Returns each call's status, and when it began and ended."""
    results, calls, began = [], [], time.monotonic()

    def send():
        sent = time.monotonic() - began
        calls.append(verify.future(request, timeout=2))
        calls[-1].add_done_callback(lambda call: results.append((call.code(), sent, time.monotonic() - began)))

    for number in range(int(10 * per_second * seconds)):
        if (early := began + number / per_second - time.monotonic()) > 0:
            time.sleep(early)
        send()
        if time.monotonic() > began + seconds and any(code != Code.OK for code, _, _ in results):
            break
    wait_for(lambda: len(results) == len(calls))
    return results


def peak_rate(verify, request, seconds):
    def call_until(end):
        while time.monotonic() < end:
            answered.append(verify(request, timeout=60))

    answered, began = [], time.monotonic()
    callers = [threading.Thread(target=call_until, args=(began + seconds,)) for _ in range(8)]
    for caller in callers:
        caller.start()
    for caller in callers:
        caller.join()
    return len(answered) / (time.monotonic() - began)


def test_five_times_the_load_that_it_can_carry(fleet, palms):
    """The services share one processor, so that making the load takes nothing from them."""
    coordinator = fleet.add("coordinator", DRAIN_DELAY_SECONDS="0")
    for process in fleet.site.processes.values():
        subprocess.run(["taskset", "-apc", str(max(os.sched_getaffinity(0))), str(process.pid)], capture_output=True)
    verify = fleet.connect(coordinator).channel.unary_unary("/veingate.v1.AccessService/Verify")
    request = pb.VerifyRequest(subject=palms[0].name, presentation=shown(palms[0].probes[0])).SerializeToString()
    seconds = 20 if FULL else 3
    peak = peak_rate(verify, request, seconds / 3)
    results = offer(verify, request, 5 * peak, seconds)

    sending = max(sent for _, sent, _ in results)
    useful = sum(code == Code.OK and ended <= sending for code, _, ended in results) / sending
    refusals = sorted(ended - sent for code, sent, ended in results if code == Code.RESOURCE_EXHAUSTED)
    late = sum(code not in (Code.OK, Code.RESOURCE_EXHAUSTED) for code, _, _ in results)
    status = open(f"/proc/{fleet.site.processes[coordinator].pid}/status").read()
    megabytes = int(status.split("VmHWM:")[1].split()[0]) / 1024
    assert refusals and useful and megabytes < 500
    measured("peak, calls a second", peak)
    measured("offered, as a multiple of the peak", len(results) / sending / peak, least=4.9)
    measured("calls neither answered nor refused", late)
    measured("the coordinator's most memory, MB", megabytes)
    measured("useful throughput, as a part of the peak", useful / peak, least=0.8)
    measured("median refusal, seconds", refusals[len(refusals) // 2], most=0.1)
    assert eventually(lambda: fleet.admin.verify(palms[0].name, palms[0].probes[0])).accepted
