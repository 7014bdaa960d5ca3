"""The manual's commands run as typed, in a shell. Hands are simulated, and addresses are the test's own."""
import json
import os
import re
import shutil
import subprocess

import pytest
from PIL import Image

from harness import OPTIMISED, ROOT, run
from liveness_support import write_prints
from manual import PAGES, commands_in
from servers import free_port

CAMERAS = {"desk": "hand = left\npeople = 1", "lab-reader": "people = 1", "lobby": "people = 1"}


class Reader:
    """Types a page's commands in a folder of its own."""

    def __init__(self, folder):
        self.folder, self.sites = folder, []
        (folder / "build").mkdir()
        (folder / "build/veingate").symlink_to(OPTIMISED)
        self.environment = {**os.environ, "PATH": f"{folder}/build:{os.environ['PATH']}", "VEINGATE_DATA": "data"}

    def start(self, line):
        return subprocess.Popen(["bash", "-c", f"exec {line}"], cwd=self.folder, env=self.environment, text=True,
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE if " up " not in line else None)

    def type(self, line, statuses=(0,)):
        line = re.sub(r"\s+#.*", "", line)
        made = re.search(r"veingate init (\S+)", line)
        if " up " in line:
            self.sites.append(self.start(line.removesuffix("&")))
            assert self.sites[-1].stdout.readline() == "ready\n"
            return
        process = self.start(line + f" --listen 127.0.0.1:{free_port()}" * bool(made))
        if "--follow" in line:
            assert "accept" in process.stdout.readline(), line
            process.terminate()
        output = process.communicate(timeout=300)
        assert "--follow" in line or process.returncode in statuses, (line, output)
        if made:
            with open(self.folder / made[1] / "veingate.ini", "a") as config:
                config.writelines(f"[device {name}]\ndriver = simulator\n{keys}\n" for name, keys in CAMERAS.items())

    def follow(self, page, lines=slice(None), **replacements):
        for line in commands_in(ROOT / page)[lines]:
            for placeholder, value in replacements.items():
                line = line.replace(placeholder, value() if callable(value) and placeholder in line else str(value))
            # Whether this door opens depends on the day and hour of the run.
            self.type(line, (0, 1) if "lab-door identify" in line else (0,))

    def open_site(self):
        self.type("veingate init site --liveness off --no-lockout")
        self.type("veingate up site")

    def link(self, **links):
        for name, target in links.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).symlink_to(target)


@pytest.fixture(scope="module")
def person(simulate):
    palm = simulate("--people", 1, "--probe", 2)[0]
    return palm.enrol + palm.probes


@pytest.fixture(scope="module")
def crowd(simulate):
    """Small frames of enough people to train on."""
    return simulate("--first", 200, "--people", 31, "--enrol", 2, "--probe", 1, "--size", "320x240")


@pytest.fixture
def reader(tmp_path, person):
    made = Reader(tmp_path)
    made.link(**{f"{number}.png": file for number, file in enumerate(person, 1)})
    yield made
    for site in made.sites:
        site.terminate()
        assert site.wait() == 0


def test_no_page_with_commands_is_left_out():
    source = open(__file__).read()
    assert [page for page in PAGES if commands_in(page) and f'"{page.relative_to(ROOT)}"' not in source] == []


def test_the_readme_and_the_pages_that_go_on_with_its_site(reader, liveness_model):
    reader.link(**{"lobby.model": liveness_model})
    (reader.folder / "people.csv").write_text("name,groups\ne1043,staff\n")
    reader.follow("README.md")
    reader.type("veingate --site site erase e1042")
    reader.follow("docs/people-and-doors.md")

    def serial():
        listed = run("--site", reader.folder / "site", "certificate", "list", "--json").stdout.splitlines()
        return next(each["serial"] for each in map(json.loads, listed) if each["name"] == "compliance")
    reader.follow("docs/security.md", SERIAL=serial)


def test_first_steps(reader, simulate):
    for palm in simulate("--first", 300, "--people", 12, "--enrol", 2, "--probe", 0):
        reader.link(**{f"captures/{palm.name[:-1]}_r_940_{file.name}": file for file in palm.enrol})
    reader.follow("docs/first-steps.md")


def test_the_store(reader, crowd, postgresql):
    example = "postgresql://veingate@db.example/veingate"
    reader.follow("docs/store.md", slice(2), **{example: lambda: f"'{postgresql.new_database()}'"})
    reader.type("veingate up site")
    reader.type("veingate --site site sensor set default --liveness off")
    for palm in crowd:
        run("--site", reader.folder / "site", "enrol", palm.name, *palm.enrol, binary=OPTIMISED)
    reader.link(**{"journal-copy": "site/journal"})
    run("train", "projection", crowd[0].enrol[0].parents[2], "--dimensions", 16, "--out", reader.folder / "other.model",
        binary=OPTIMISED)
    reader.follow("docs/store.md", slice(2, None))


def test_devices_and_the_roi(reader, person):
    reader.open_site()
    reader.type("veingate --site site enrol bob 1.png 2.png")
    reader.type("veingate --site site door set lobby --everyone --device lobby")
    reader.type("veingate --site site certificate issue door lobby --out lobby")
    reader.follow("docs/devices.md", **{"--people 20": "--people 2"})
    Image.open(person[0]).save(reader.folder / "hand.jpg")
    reader.follow("docs/roi.md")


def test_building_a_reader(reader):
    reader.type("veingate init site --liveness off")
    # That option would broadcast on every network of this machine.
    reader.follow("docs/building-a-reader.md", **{" --genicam": ""})


def test_recordings(reader, liveness_model):
    reader.type("veingate init site --liveness off --no-lockout")
    reader.follow("docs/recordings.md", slice(1))
    config = reader.folder / "site/veingate.ini"
    config.write_text(config.read_text().replace("[device desk]", "[device desk]\npresent = inkjet"))
    reader.follow("docs/recordings.md", slice(1, 2))
    reader.type("veingate up site")
    reader.type(f"veingate --site site sensor set default --liveness {liveness_model}")
    scenario = re.search(r"```json\n(.*?)```", (ROOT / "docs/recordings.md").read_text(), re.S)[1]
    (reader.folder / "scenario.json").write_text(scenario)
    reader.follow("docs/recordings.md", slice(2, None))


def test_collecting_attacks(reader, crowd, person):
    reader.type("veingate init site --liveness off")
    reader.link(**{"live.png": person[0], "capture-of-the-print.png": person[1]})
    reader.follow("docs/collecting-attacks.md", slice(3))
    shutil.rmtree(reader.folder / "train")
    for half, palms in ("train", crowd[:4]), ("test", crowd[4:7]):
        reader.link(**{f"{half}/live/{palm.name}": palm.enrol[0].parent for palm in palms})
        run("spoof", reader.folder / half / "live", reader.folder / half / "spoof", binary=OPTIMISED)
        (reader.folder / half / "spoof/photocopy").rename(reader.folder / half / "spoof/glove")
    reader.follow("docs/collecting-attacks.md", slice(3, None))


def test_liveness(reader, crowd):
    for name, palms in ("seen", crowd[:4]), ("unseen", crowd[4:7]):
        reader.link(**{f"{name}/live/{palm.name}": palm.enrol[0].parent for palm in palms})
    materials = [f"Spoof/{name}" for name in ("EcoFlex", "Gelatin", "Latex", "Silgum", "WoodGlue")]
    for name in "recordings", "other-people", "train", "test":
        write_prints(reader.folder / name, seed=len(name))
    for name in "Testing/BiometrikaTest", "Training/BiometrikaTrain", "Training/ItaldataTrain":
        write_prints(reader.folder / name, "Live", materials, seed=len(name))
    reader.follow("docs/liveness.md")


def test_accuracy(reader, crowd):
    reader.link(**{"data/casia-hands": crowd[0].enrol[0].parents[2]})
    for palm in crowd:
        for file in palm.enrol:
            roi = reader.folder / "data/polyu-roi" / palm.name / file.name
            roi.parent.mkdir(parents=True, exist_ok=True)
            run("inspect", file, "--roi-out", roi, binary=OPTIMISED)
            if palm in crowd[:3]:
                reader.link(**{f"data/casia-roi-850/{palm.name}/{copy}{file.name}": roi for copy in "abc"})
    reader.follow("docs/accuracy.md")


def test_deployment(reader, liveness_model):
    """A site on this machine stands in for the cluster, which test_cluster.py runs."""
    reader.open_site()
    reader.link(**{"palm.model": liveness_model})
    for line in commands_in(ROOT / "docs/deployment.md"):
        if "kubernetes init" in line:
            shutil.rmtree(reader.folder / "cluster", ignore_errors=True)
        if re.search("kubernetes (init|secrets)", line):
            line = line.replace(" site ", " cluster ").split("|")[0]
        reader.type(line.replace("--people 24", "--people 1"))


def test_the_examples_site(reader):
    """test_examples.py runs the clients."""
    reader.follow("examples/README.md", slice(3))
    reader.type("veingate --site site enrol e1042 1.png")
    reader.follow("examples/README.md", slice(3, None))
