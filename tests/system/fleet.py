"""A replicated site on loopback, laid out as in Kubernetes, and a steady load on it.

Each replica has its own address in 127.0.0.0/8, and is found through a DNS server that the test runs.
"""
import collections
import contextlib
import itertools
import os
import re
import threading
import time
import urllib.error
import urllib.request

import dnslib
import dnslib.server
import grpc

from api import pb, shown
from servers import free_port, wait_for

# Runs the full rounds, holds each measured figure to its bound, and prints it. It needs an idle machine.
FULL = bool(os.environ.get("VEINGATE_FULL_FAULTS"))
WORKERS = ["preprocess", "liveness", "feature", "matcher"]


def measured(what, value, least=0, most=float("inf")):
    if FULL:
        print(f"\n{what}: {value:.4g}", end="")
        assert least <= value <= most, what


def fetch(address, path):
    """The status and the text of a monitor's page."""
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            f"http://{address}{path}", None, 30
        ) as page:
            return page.status, page.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def metric(address, name, **labels):
    """The sum of the series that have these labels."""
    series = re.findall(rf"^{name}{{(.*)}} (\S+)$", fetch(address, "/metrics")[1], re.MULTILINE)
    return sum(float(value) for has, value in series if all(f'{k}="{v}"' in has for k, v in labels.items()))


class Dns:
    """Answers ROLE.test with the addresses in hosts[ROLE]."""

    def __init__(self):
        self.hosts, self.failing = collections.defaultdict(list), False
        quiet = dnslib.server.DNSLogger(logf=lambda _: None)
        self.server = dnslib.server.DNSServer(self, "127.0.0.1", 0, logger=quiet)
        self.address = f"127.0.0.1:{self.server.server.server_address[1]}"
        self.server.start_thread()

    def resolve(self, request, _):
        reply = request.reply()
        if self.failing:
            reply.header.rcode = dnslib.RCODE.SERVFAIL
        elif request.q.qtype == dnslib.QTYPE.A:
            for host in list(self.hosts[request.q.qname.label[0].decode()]):
                reply.add_answer(dnslib.RR(request.q.qname, rdata=dnslib.A(host)))
        return reply


class Fleet:
    """Two replicas of the coordinator and of each worker. A replica is named ROLE-N."""

    def __init__(self, site):
        self.site, self.dns, self.hosts, self.numbers = site, Dns(), {}, itertools.count(2)
        self.port, self.monitor_port = free_port(), free_port()
        site.configure({role: {"address": self.target(role)} for role in WORKERS})
        for role in 2 * (["coordinator"] + WORKERS):
            self.add(role)
        self.settle()
        self.admin = site.connect(site.admin.identity, self.target("coordinator"), "coordinator")

    def target(self, role):
        return f"dns://{self.dns.address}/{role}.test.:{self.port}"

    def names(self, role):
        return [name for name in self.site.processes if name.startswith(f"{role}-")]

    def add(self, role, **settings):
        number = next(self.numbers)
        name = f"{role}-{number}"
        host = self.hosts[name] = f"127.7.{number // 250}.{number % 250 + 1}"
        settings |= {"LISTEN": f"{host}:{self.port}", "MONITOR": f"{host}:{self.monitor_port}"}
        self.site.spawn(name, role, **{f"VEINGATE__{role.upper()}__{key}": v for key, v in settings.items()})
        self.site.await_ready(name)
        self.dns.hosts[role].append(host)
        return name

    def unlist(self, name):
        self.dns.hosts[name.split("-")[0]].remove(self.hosts[name])

    def remove(self, name):
        self.unlist(name)
        self.site.stop(name)

    def metric(self, replica, name, **labels):
        return metric(f"{self.hosts[replica]}:{self.monitor_port}", name, **labels)

    def settle(self):
        """Waits until every coordinator is in touch with every worker, and knows of no other."""

        def knows(coordinator, role):
            answering = self.metric(coordinator, "veingate_replicas", stage=role, state="answering")
            return answering == len(self.names(role)) == self.metric(coordinator, "veingate_replicas", stage=role)

        wait_for(lambda: all(knows(name, role) for name in self.names("coordinator") for role in WORKERS))

    def connect(self, coordinator):
        return self.site.connect(self.site.admin.identity, f"{self.hosts[coordinator]}:{self.port}", "coordinator")

    def coordinators(self):
        return [self.connect(name) for name in self.names("coordinator")]

    def close(self):
        self.site.stop()
        self.dns.server.stop()


Visit = collections.namedtuple("Visit", "claim owner began seconds errors decision")


class Load(contextlib.AbstractContextManager):
    """Doors at which owners and impostors take turns. After an error, a door tries its next coordinator.

    On leaving, it checks that each visit was answered, and rightly.
    """

    DOORS, PAUSE_SECONDS, PATIENCE_SECONDS = 4, 0.04, 60

    def __init__(self, coordinators, palms, timeout=20):
        self.coordinators, self.timeout, self.visits, self.stopping = coordinators, timeout, [], threading.Event()
        self.pairs = [(claim.name, owner.name, shown(owner.probes[0])) for claim in palms for owner in palms]
        self.errors = []
        self.doors = [threading.Thread(target=self.run_door, args=(door,)) for door in range(self.DOORS)]

    def run_door(self, door):
        turn = door
        for claim, owner, presentation in itertools.cycle(self.pairs[door:] + self.pairs[:door]):
            began, errors, decision = time.monotonic(), 0, None
            while decision is None and time.monotonic() < began + self.PATIENCE_SECONDS:
                api = self.coordinators[turn % len(self.coordinators)]
                try:
                    decision = api.Verify(subject=claim, presentation=presentation, timeout=self.timeout).decision
                except grpc.RpcError as error:
                    self.errors.append((error.code(), error.details()))
                    turn, errors = turn + 1, errors + 1
                    time.sleep(self.PAUSE_SECONDS)
            self.visits.append(Visit(claim, owner, began, time.monotonic() - began, errors, decision))
            if self.stopping.wait(self.PAUSE_SECONDS):
                return

    def await_visits(self, count=12):
        """Waits for the visits in progress, and for this many more."""
        now = time.monotonic()
        wait_for(lambda: sum(visit.began > now for visit in self.visits) >= count, self.PATIENCE_SECONDS)

    def slowest(self):
        return max(visit.seconds for visit in self.visits)

    def accepts(self):
        return {visit.decision.id for visit in self.visits if visit.decision.accepted}

    def __enter__(self):
        for door in self.doors:
            door.start()
        self.await_visits(self.DOORS)
        return self

    def __exit__(self, failure, *_):
        self.stopping.set()
        for door in self.doors:
            door.join()
        for visit in [] if failure else self.visits:
            assert visit.decision is not None, self.errors[-1]
            assert visit.decision.reason == (0 if visit.claim == visit.owner else pb.REASON_NO_MATCH), visit
            assert visit.decision.accepted == (visit.claim == visit.owner), visit
