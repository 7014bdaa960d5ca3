"""Real Redis and PostgreSQL servers on loopback, for one test run."""
import glob
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=30):
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result


class Redis:
    def __init__(self, *settings, login=()):
        self.port, self.settings, self.login = free_port(), settings, login
        self.address = f"127.0.0.1:{self.port}"
        self.start()

    def start(self):
        self.process = subprocess.Popen(
            ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", "", *self.settings],
            stdout=subprocess.DEVNULL,
        )
        wait_for(lambda: self.ask("ping") == b"PONG")

    def stop(self):
        self.process.kill()
        self.process.wait()

    def ask(self, *words, last=None):
        """The raw reply. `last` is a final argument of any bytes."""
        command = ["redis-cli", "-p", str(self.port), "--no-auth-warning", *self.login, *(["-x"] if last else [])]
        return subprocess.run([*command, *words], input=last, capture_output=True).stdout.removesuffix(b"\n")

    def entries(self):
        """Every (key, field), with its value."""
        return {
            (key, field): self.ask("hget", key, field)
            for key in self.ask("keys", "*").split()
            for field in self.ask("hkeys", key).split()
        }


class PostgreSQL:
    def __init__(self):
        self.folder, self.port, self.databases = Path(tempfile.mkdtemp(prefix="veingate-pg-")), free_port(), 0
        self.programs = Path(max(glob.glob("/usr/lib/postgresql/*/bin")))
        # PostgreSQL refuses to run as root.
        self.owner = {"user": "postgres", "cwd": "/"} if os.geteuid() == 0 else {}
        if self.owner:
            os.chown(self.folder, pwd.getpwnam("postgres").pw_uid, -1)
        subprocess.run(
            [
                self.programs / "initdb",
                "-D",
                self.folder,
                "-U",
                "veingate",
                "-A",
                "trust",
                "-E",
                "UTF8",
                "--no-locale",
                "--no-sync",
            ],
            check=True,
            capture_output=True,
            **self.owner,
        )
        self.start()

    def start(self):
        self.process = subprocess.Popen(
            [self.programs / "postgres", "-D", self.folder, "-p", str(self.port), "-h", "127.0.0.1", "-k", ""],
            stderr=subprocess.DEVNULL,
            **self.owner,
        )
        wait_for(
            lambda: subprocess.run([self.programs / "pg_isready", "-q", "-d", self.url("postgres")]).returncode == 0
        )

    def stop(self, how=signal.SIGINT):
        self.process.send_signal(how)
        self.process.wait()

    def close(self):
        self.stop(signal.SIGQUIT)
        shutil.rmtree(self.folder)

    def url(self, database):
        return f"postgresql://veingate@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        self.databases += 1
        psql(self.url("postgres"), f"CREATE DATABASE site{self.databases}")
        return self.url(f"site{self.databases}")


def psql(url, query):
    done = subprocess.run(["psql", "-XAtq", "-v", "ON_ERROR_STOP=1", url], input=query, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout
