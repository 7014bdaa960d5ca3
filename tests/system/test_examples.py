"""The examples work as their README says, and grpcurl needs no proto files."""
import contextlib
import json
import re
import shutil
import subprocess
import sys

import pytest

from harness import BINARY, BUILD, ROOT
from integrator import CHECKOUT, MODULES, run_readme
from servers import wait_for
from site_fixture import Site

needs_grpcurl = pytest.mark.skipif(not shutil.which("grpcurl"), reason="grpcurl is not on PATH: run ./run tools")
VERIFY_PY = [sys.executable, ROOT / "examples/verify.py"]
WITH_MODULES = {"PYTHONPATH": MODULES}


@pytest.fixture(scope="module")
def site():
    """The README's site, once its Python and C sections have been followed."""
    (CHECKOUT / "build/veingate").symlink_to(BINARY)
    site = Site(CHECKOUT / "site").start()
    try:
        run_readme("--c_out")
        site.run("simulate", CHECKOUT / "hands", "--people", 2, "--enrol", 3, "--probe", 2)
        site.run("simulate", CHECKOUT / "empty", "--people", 1, "--enrol", 1, "--probe", 1, "--present", "nothing")
        assert run_readme("enrol e1042", site.address) == "accept: e1042\n" * 2
        assert run_readme("door set lobby", site.address).endswith("\naccept: e1042\n")
        yield site
    finally:
        site.stop()


def as_admin(site):
    return [site.address, site.folder / "tls/ca.pem", site.folder / "tls/admin.pem"]


@pytest.mark.parametrize("language", ["python", "c"])
@pytest.mark.parametrize("image, status, output", [
    ("hands/probe/0001r/04.png", 0, "accept: e1042\n"),
    ("hands/probe/0002r/04.png", 1, "reject: REASON_NO_MATCH\n"),
    ("examples/README.md", 2, "fault: (INVALID_ARGUMENT|status 3): .+\n"),
    ("empty/enrol/0001r/01.png", 3, "retry: .+\n")])
def test_a_door_tells_the_answers_apart(site, language, image, status, output):
    door = [site.address, "lobby/tls/ca.pem", "lobby/tls/identity.pem"]
    command = {"python": [*VERIFY_PY, *door, "verify", "e1042"],
               "c": [BUILD / "examples/example_verify", *door, "H10301", "12", "3456"]}[language]
    done = subprocess.run([*command, image], cwd=CHECKOUT, env=WITH_MODULES, capture_output=True, text=True, timeout=60)
    assert done.returncode == status and re.fullmatch(output, done.stdout + done.stderr), done


@contextlib.contextmanager
def following(site, cursor):
    command = [*VERIFY_PY, *as_admin(site), "follow", cursor]
    with subprocess.Popen(command, env=WITH_MODULES, stdout=subprocess.PIPE, text=True) as follower:
        try:
            yield follower.stdout
        finally:
            follower.kill()


def test_python_follows_events_from_its_saved_cursor(site, tmp_path):
    cursor, seen = tmp_path / "cursor.txt", []
    for newcomer in "e3001", "e3002":
        site.run("subject", "add", newcomer)
        stored = [json.loads(line)["id"] for line in site.run("events", "--json").stdout.splitlines()]
        with following(site, cursor) as lines:
            wait_for(lambda: cursor.exists() and cursor.read_text() == stored[-1])
            seen += [lines.readline().split() for _ in stored[len(seen):]]
        assert [words[0] for words in seen] == stored
        assert seen[-1][1:] == ["EVENT_KIND_SUBJECT_CREATED", "administrator/admin", newcomer]


@needs_grpcurl
def test_the_grpcurl_script(site):
    output = run_readme("examples/grpcurl.sh", site.address)
    created, enrolled, verified, listed = map(json.loads, re.findall(r"^{$.*?^}$", output, re.DOTALL | re.MULTILINE))
    assert enrolled["decision"]["accepted"] and verified["decision"]["accepted"]
    assert verified["decision"]["subjectId"] == created["subject"]["id"]
    assert [event["id"] for event in listed["events"][1:]] == [enrolled["decision"]["id"], verified["decision"]["id"]]


@needs_grpcurl
def test_reflection_describes_every_service(site, tmp_path):
    address, authorities, identity = as_admin(site)

    def grpcurl(*words):
        return subprocess.check_output(["grpcurl", "-cacert", authorities, "-cert", identity, "-key", identity,
                                        address, *words], cwd=tmp_path, text=True, timeout=60)

    public = dict(re.findall(r"^\| `(\w+Service)` \| `(\w+\.proto)`", (ROOT / "docs/api.md").read_text(), re.MULTILINE))
    described = {name: set(re.findall(r"^ *rpc (\w+)", grpcurl("describe", name), re.MULTILINE))
                 for name in grpcurl("list").split()}
    assert "Check" in described["grpc.health.v1.Health"] and all(described.values())
    assert {name: rpcs for name, rpcs in described.items() if not name.startswith("grpc.")} == {
        f"veingate.v1.{service}": set(re.findall(r"rpc (\w+)\(", (ROOT / "proto/veingate/v1" / file).read_text()))
        for service, file in public.items()}
    assert "Open the door if, and only if" in grpcurl("describe", "veingate.v1.Decision")
