"""A site whose six services are separate processes, each of which a test can stop and start."""
import configparser
import contextlib
import os
import signal
import sqlite3
import subprocess

import grpc

from api import Api, pb
from harness import BINARY, run, run_json
from servers import free_port, psql, wait_for

SERVICES = ["coordinator", "capture", "preprocess", "liveness", "feature", "matcher"]


class Site:
    def __init__(self, folder, *options, liveness="off", store=None, config=None, binary=BINARY, make=("init",)):
        """`config` adds to veingate.ini, as {section: {key: value}}. `make` is the command that makes the folder."""
        self.folder, self.binary, self.store, self.processes = folder, binary, store, {}
        self.address = f"127.0.0.1:{free_port()}"
        making = [*make, folder, "--liveness", liveness] if make == ("init",) else [*make, "--site", folder]
        run(*making, "--listen", self.address, *(["--store", store] if store else []), *options, binary=binary)
        self.configure(config or {})
        self.admin = self.connect((folder / "tls/admin.pem").read_bytes())

    def configure(self, sections, file="veingate.ini"):
        config = configparser.ConfigParser(interpolation=None)
        config.read(self.folder / "veingate.ini")
        config.read_dict(sections)
        with open(self.folder / file, "w") as text:
            config.write(text)
        return config

    def connect(self, identity, address=None, service=None):
        return Api(address or self.address, identity, (self.folder / "tls/ca.pem").read_bytes(), service)

    def client(self, role, name, **fields):
        """A client with a new certificate."""
        made = self.admin.IssueCertificate(role=role, name=name, **fields).credentials
        api = self.connect((made.certificate_pem + made.private_key_pem).encode())
        api.serial = made.certificate.serial
        return api

    def door(self, name, **settings):
        """Makes a door that may submit images, and returns its client."""
        self.admin.PutDoor(door={"name": name, "allow_images": True, "everyone": "groups" not in settings, **settings})
        return self.client(pb.ROLE_DOOR, name)

    def spawn(self, name, role, config="veingate.ini", **variables):
        with open(self.folder / f"{name}.log", "ab") as log:
            self.processes[name] = subprocess.Popen(
                [self.binary, "serve", role, "--config", self.folder / config],
                stdout=subprocess.PIPE,
                stderr=log,
                env={**os.environ, **variables},
            )

    def await_ready(self, name):
        assert self.processes[name].stdout.readline() == b"ready\n", self.log(name)

    def start(self, *names):
        for name in names or SERVICES:
            self.spawn(name, name)
        for name in names or SERVICES:
            self.await_ready(name)
        if "coordinator" in self.processes:
            grpc.channel_ready_future(self.admin.channel).result(30)
        return self

    def add_replica(self):
        """Starts a second coordinator with a matcher of its own, and returns its administrator."""
        address = f"127.0.0.1:{free_port()}"
        self.configure(
            {"coordinator": {"listen": address}, "matcher": {"listen": f"127.0.0.1:{free_port()}"}}, "two.ini"
        )
        for role in "coordinator", "matcher":
            self.spawn(f"{role}-2", role, "two.ini")
            self.await_ready(f"{role}-2")
        return self.connect(self.admin.identity, address)

    def stop(self, *names):
        """Each must drain and exit cleanly, which under the sanitizers also means without a leak."""
        stopping = {name: self.processes.pop(name) for name in names or list(self.processes)}
        for process in stopping.values():
            # In this order: a late SIGCONT would cancel the stop that LeakSanitizer waits for at exit.
            process.send_signal(signal.SIGCONT)
            process.terminate()
        outcomes = {name: process.wait(60) for name, process in stopping.items()}
        for name, status in outcomes.items():
            assert status == 0, f"{name}: {self.log(name)}"

    def kill(self, name):
        process = self.processes.pop(name)
        process.kill()
        process.wait()

    @contextlib.contextmanager
    def frozen(self, name):
        self.processes[name].send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.processes[name].pid, os.WSTOPPED)
        try:
            yield
        finally:
            self.processes[name].send_signal(signal.SIGCONT)

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def run(self, *words, **options):
        return run("--site", self.folder, *words, binary=self.binary, **options)

    def json(self, *words, **options):
        return run_json("--site", self.folder, *words, binary=self.binary, **options)

    def sql(self, *queries):
        """Runs queries in one transaction behind the site's back, and returns their rows as lists of text."""
        if self.store:
            return [line.split("|") for line in psql(self.store, ";".join(["BEGIN", *queries, "COMMIT"])).splitlines()]
        with contextlib.closing(sqlite3.connect(self.folder / "store.db", timeout=30)) as database, database:
            return [
                [f"\\x{value.hex()}" if isinstance(value, bytes) else str(value) for value in row]
                for query in queries
                for row in database.execute(query)
            ]

    def blob(self, text):
        """A value that sql() returned, as a literal."""
        return f"'{text}'" if self.store else f"x'{text[2:]}'"


def eventually(call):
    """The call's result, once a service that is coming back has been found again."""

    def attempt():
        try:
            return [call()]
        except grpc.RpcError as error:
            assert error.code() == grpc.StatusCode.UNAVAILABLE, error

    return wait_for(attempt)[0]
