"""The Debian package, unpacked outside the checkout, its systemd units, and the Compose file."""

import contextlib
import os
import re
import shlex
import shutil
import subprocess

import pytest
import yaml

from harness import OPTIMISED, ROOT, run
from servers import free_port, wait_for

SERVICES = {"coordinator", "capture", "preprocess", "liveness", "feature", "matcher"}


def output(*words, **options):
    done = subprocess.run(words, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    output("cpack", "--config", OPTIMISED.parent / "CPackConfig.cmake", cwd=folder)
    (file,) = folder.glob("*.deb")
    output("dpkg-deb", "--raw-extract", file, folder / "root")
    return folder / "root"


@pytest.fixture(scope="module")
def commands():
    listed = run("--help", binary=OPTIMISED).stdout.splitlines()
    return [line[2:22].strip() for line in listed if line.startswith("  ")]


def test_the_unpacked_binary_needs_nothing_of_the_checkout(package, tmp_path):
    binary = package / "usr/bin/veingate"
    assert str(ROOT) not in output("ldd", binary).stdout
    run("init", "site", "--liveness", "off", binary=binary, cwd=tmp_path)
    depends = re.search("^Depends: (.*)", (package / "DEBIAN/control").read_text(), re.M)[1]
    assert "libgrpc" in depends and "libopenblas0-pthread" in depends and "-dev" not in depends


def test_the_man_page_has_every_command_and_its_options(package, commands):
    source = output("zcat", package / "usr/share/man/man1/veingate.1.gz").stdout
    page = output("groff", "-man", "-k", "-ww", "-Tascii", "-P-cbou", input=source)
    assert not page.stderr
    assert len(commands) > 40 and all(f"\n   {command}\n" in page.stdout for command in commands)
    assert re.search(r"--config=FILE\s+The site's veingate.ini", page.stdout)


def complete(package, *words):
    script = """source "$1"; COMP_WORDS=("${@:2}"); COMP_CWORD=$(($# - 2))
                _veingate "$2" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    completion = package / "usr/share/bash-completion/completions/veingate"
    return output(
        "bash", "-c", script, "-", completion, package / "usr/bin/veingate", *words, cwd=package
    ).stdout.split()


def test_completion_knows_every_command(package, commands):
    assert complete(package, "") == sorted({command.split()[0] for command in commands})


@pytest.mark.parametrize(
    "words, expected",
    [
        (["--site", "us"], ["usr"]),
        (["--site", "door", "door", "s"], ["set", "show"]),
        (["--site", "=", "site", "--json", "kub"], ["kubernetes"]),
        (["door", "set", "lobby", "--time"], ["--time-zone"]),
        (["serve", "matcher", "--c"], ["--config"]),
        (["verify", "ada", ""], []),
        (["nonsense", ""], []),
    ],
)
def test_completion(package, words, expected):
    assert complete(package, *words) == expected


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_systemd_accepts_the_units(package, tmp_path):
    units = shutil.copytree(package / "usr/lib/systemd/system", tmp_path / "units")
    for unit in units.glob("*.service"):
        unit.write_text(unit.read_text().replace("/usr/bin/", f"{package}/usr/bin/"))
    assert set(re.findall(r"veingate@(\w+)", (units / "veingate.target").read_text())) == SERVICES
    names = ["veingate.target", "veingate-capture.service", *(f"veingate@{name}.service" for name in SERVICES)]
    environment = {**os.environ, "SYSTEMD_UNIT_PATH": f"{units}:"}
    assert "veingate" not in output("systemd-analyze", "verify", "--man=no", *names, env=environment).stderr


@contextlib.contextmanager
def serving(commands):
    """Runs each (arguments, environment) of veingate's, and waits until all are ready."""
    started = [
        subprocess.Popen([OPTIMISED, *shlex.split(words)], env=environment, stdout=subprocess.PIPE)
        for words, environment in commands
    ]
    try:
        assert all(process.stdout.readline() == b"ready\n" for process in started)
        yield
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_the_units_commands_verify_a_palm_from_a_camera_at_the_door(tmp_path):
    def unit(name, instance=""):
        text = (ROOT / "deploy/systemd" / name).read_text()
        text = text.replace("/var/lib/veingate", str(tmp_path)).replace("%i", instance)
        environment = dict(re.findall("^Environment=(.*?)=(.*)", text, re.M))
        return re.search("^ExecStart=/usr/bin/veingate (.*)", text, re.M)[1], environment

    def cli(*words, **options):
        return run("--site", "site", *words, binary=OPTIMISED, cwd=tmp_path, **options)

    def add_settings(folder, text):
        with open(tmp_path / folder / "veingate.ini", "a") as settings:
            settings.write(text)

    door = f"127.0.0.1:{free_port()}"
    cli("init", "site", "--liveness", "off", "--listen", f"127.0.0.1:{free_port()}")
    add_settings("site", f"[device lobby]\naddress = {door}\n")
    with serving(unit("veingate@.service", name) for name in SERVICES):
        cli("certificate", "issue", "service", "device/lobby", "--out", "camera")
        add_settings("camera", f"[capture]\nlisten = {door}\n[device lobby]\ndriver = simulator\n")
        with serving([unit("veingate-capture.service")]):
            wait_for(lambda: cli("enrol", "ada", "--device", "lobby", expect=None).returncode == 0)
            cli("verify", "ada", "--device", "lobby")


def test_the_compose_files_commands_and_settings_verify_a_palm(tmp_path, hands):
    services = yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())["services"]
    ports = {name: free_port() for name in services}

    def local(name, text):
        text = text.replace("/var/lib/veingate", str(tmp_path)).replace("0.0.0.0:", f"{name}:")
        return re.sub(r"(\w+):7443", lambda match: f"127.0.0.1:{ports[match[1]]}", text)

    def environment(name):
        return {key: local(name, value) for key, value in services[name]["environment"].items()}

    def cli(*words, **options):
        leading = [local("cli", word) for word in services["cli"]["entrypoint"][1:]]
        return run(*leading, *words, binary=OPTIMISED, env=environment("cli"), cwd=tmp_path, **options)

    cli("init", "site", "--liveness", "off")
    with serving((local(name, services[name]["command"]), environment(name)) for name in SERVICES):
        wait_for(lambda: cli("enrol", "ada", *hands[0].enrol, expect=None).returncode == 0)
        cli("verify", "ada", hands[0].probes[0])
