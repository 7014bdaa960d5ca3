"""Memory and descriptors stay flat under mixed requests. VEINGATE_SOAK_REQUESTS sets how many there are."""
import itertools
import os
import random
import re
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PIL import Image

from api import Code, fails, pb, shown
from harness import OPTIMISED
from image_files import saved

REQUESTS = int(os.environ.get("VEINGATE_SOAK_REQUESTS", 2000))
ROUNDS = 20
# The allocator and SQLite's page caches move by this much, however many requests there are.
MEMORY_SLACK_KIB = 4096
DESCRIPTOR_SLACK = 4


def half_an_image(kind):
    file = saved(Image.effect_noise((64, 64), 50), kind)
    return file[:len(file) // 2]


HALF_IMAGES = [half_an_image(kind) for kind in ("PNG", "JPEG", "TIFF", "BMP", "PPM")]


class Visitor:
    """One client, with a regular who stays enrolled and a guest who comes and goes. An act is one request."""

    def __init__(self, site, number, regular, guest):
        self.site, self.regular, self.guest, self.enrolled = site, regular, guest, False
        self.admin, self.door = site.connect(site.admin.identity), site.door(f"door {number}")
        self.random, self.keys = random.Random(number), (f"{number}-{key}" for key in itertools.count())
        self.earlier = self.latest = self.admin.enrol(regular.name, regular.enrol).decision.id

    def verify(self):
        decision = self.door.verify(self.regular.name, self.regular.probes[0], request_key=next(self.keys))
        assert decision.accepted
        self.earlier, self.latest = self.latest, decision.id

    def identify(self):
        assert self.door.identify(self.regular.probes[1]).subject == self.regular.name

    def claim_to_be_nobody(self):
        assert self.admin.verify(next(self.keys), self.regular.probes[0]).reason == pb.REASON_UNKNOWN_SUBJECT

    def enrol_or_erase(self):
        if self.enrolled:
            self.admin.Erase(subject=self.guest.name)
        else:
            assert self.admin.enrol(self.guest.name, self.guest.enrol).decision.accepted
        self.enrolled = not self.enrolled

    def update(self):
        self.admin.update(self.regular.name, groups=[next(self.keys)])

    def list_subjects(self):
        assert self.admin.ListSubjects().subjects

    def list_events(self):
        self.admin.ListEvents(after=self.earlier, page_size=10)

    def watch_and_leave(self):
        stream = self.admin.Watch()
        next(stream)
        stream.cancel()

    def export(self):
        assert list(self.admin.ExportSubjects())

    def connect_anew(self):
        client = self.site.connect(self.admin.identity)
        with client.channel:
            client.ListDoors()

    def send_half_an_image(self):
        with fails(Code.INVALID_ARGUMENT):
            self.admin.Identify(presentation=shown(self.random.choice(HALF_IMAGES)))

    def send_a_nul(self):
        with fails(Code.INVALID_ARGUMENT):
            self.admin.GetSubject(subject="a\0b")

    def overstep(self):
        with fails(Code.PERMISSION_DENIED):
            self.door.Erase(subject=self.regular.name)

    MIX = {
        verify: 12, identify: 5, claim_to_be_nobody: 2, enrol_or_erase: 3, update: 8, list_subjects: 15,
        list_events: 15, watch_and_leave: 5, export: 2, connect_anew: 1, send_half_an_image: 12, send_a_nul: 10,
        overstep: 10,
    }

    def act(self, times):
        for act in self.random.choices(list(self.MIX), list(self.MIX.values()), k=times):
            act(self)


def usage(process):
    folder = Path(f"/proc/{process.pid}")
    memory = int(re.search(r"RssAnon:\s*(\d+)", (folder / "status").read_text())[1])
    return memory, len(os.listdir(folder / "fd"))


def test_memory_and_descriptors_stay_flat(make_site, hands, liveness_model):
    site = make_site("--no-lockout", liveness=liveness_model, binary=OPTIMISED).start()
    site.admin.PutSensor(sensor="default", liveness=pb.LIVENESS_MODE_OBSERVE)
    visitors = [Visitor(site, number, *hands[2 * number:][:2]) for number in range(2)]
    history = {name: [] for name in site.processes}
    with ThreadPoolExecutor(len(visitors)) as pool:
        for done in range(1, ROUNDS + 1):
            list(pool.map(lambda visitor: visitor.act(REQUESTS // ROUNDS // len(visitors)), visitors))
            for name, process in site.processes.items():
                history[name].append(usage(process))
            print(REQUESTS * done // ROUNDS, {name: samples[-1] for name, samples in history.items()}, flush=True)

    # The first quarter warms up. The second is compared with the last.
    for name, samples in history.items():
        for series, slack in zip(zip(*samples), (MEMORY_SLACK_KIB, DESCRIPTOR_SLACK)):
            early, late = series[ROUNDS // 4:ROUNDS // 2], series[-ROUNDS // 4:]
            assert statistics.median(late) <= statistics.median(early) + slack, f"{name}: {series}"
