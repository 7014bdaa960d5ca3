"""The manual's commands run, and every command, option and link in it exists."""
import re
import shlex
import shutil
import subprocess

import pytest

from harness import OPTIMISED, ROOT, run
from servers import free_port

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "examples/README.md"]


def commands_in(page):
    """Each veingate command in the page's shell blocks, as its words."""
    blocks = re.findall(r"^```(?:sh|bash)?\n(.*?)^```", page.read_text(), re.M | re.S)
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if re.match(r"(build/)?veingate ", line)]


@pytest.fixture(scope="module")
def helps():
    """Each command's name, with its --help."""
    names = re.findall(r"^  (\S+(?: \S+)?)  ", run("--help").stdout, re.M)
    return {name: run(*name.split(), "--help", binary=OPTIMISED).stdout for name in names}


def test_every_command_has_help_and_json_and_is_in_the_manual(helps):
    manual = (ROOT / "docs/commands.md").read_text()
    assert len(helps) > 50
    for name, text in helps.items():
        assert "--json" in text and all(re.search(rf"\b{word}\b", manual) for word in name.split()), name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_options_and_links_exist(page, helps):
    for words in commands_in(page):
        words = words[2:] if words[0] == "--site" else words
        text = helps.get(" ".join(words[:2])) or helps[words[0]]
        for word in words[: words.index("|")] if "|" in words else words:
            assert not word.startswith("--") or re.search(rf"{word.split('=')[0]}[= ]", text), (words, word)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], anchor


def test_the_site_pages_run_as_typed(tmp_path, simulate, liveness_model):
    """One site goes through the pages in order. Addresses are this test's own, and files are made for it."""
    palm = simulate("--people", 1, "--probe", 2)[0]
    for number, file in enumerate(palm.enrol + palm.probes, 1):
        shutil.copy(file, tmp_path / f"{number}.png")
    shutil.copy(liveness_model, tmp_path / "lobby.model")
    (tmp_path / "people.csv").write_text("name,groups\ne1043,staff\n")
    (tmp_path / "journal-copy").symlink_to("site/journal")
    devices = {
        f"device {name}": f"driver = simulator\npeople = 1\nhand = {hand}\n"
        for name, hand in (("desk", "left"), ("lab-reader", "right"))
    }
    up = None

    def follow(page, skipped=()):
        nonlocal up
        for words in commands_in(ROOT / page):
            if any(word in words for word in skipped):
                continue
            if words[0] == "up":
                with open(tmp_path / "site/veingate.ini", "a") as config:
                    config.writelines(f"[{name}]\n{keys}" for name, keys in devices.items())
                up = subprocess.Popen([OPTIMISED, *words[:2]], cwd=tmp_path, stdout=subprocess.PIPE)
                assert up.stdout.readline() == b"ready\n"
            elif ">>" in words:
                (tmp_path / words[-1]).write_text(run(*words[:-2], cwd=tmp_path, binary=OPTIMISED).stdout)
            else:
                words += ["--listen", f"127.0.0.1:{free_port()}"] if words[0] == "init" else []
                # Whether a door opens depends on the day and hour of this run.
                done = run(*words, cwd=tmp_path, binary=OPTIMISED, expect=None)
                assert done.returncode == 0 or (done.returncode == 1 and "lab-door" in words), (words, done)

    try:
        follow("README.md")
        run("--site", tmp_path / "site", "erase", "e1042")
        follow("docs/people-and-doors.md")
        follow("docs/security.md", skipped=["SERIAL", "compliance"])
        follow("docs/store.md", skipped=["init", "move", "model"])
    finally:
        if up:
            up.terminate()
            up.wait()
