"""What an integrator has: the commands of examples/README.md, and the Python modules that they generate."""
import importlib
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import ROOT

# Stands in for the repository's root, so that the commands write nothing into it.
_scratch = tempfile.TemporaryDirectory(prefix="veingate-examples-")
CHECKOUT = Path(_scratch.name)
for shared in "proto", "examples":
    (CHECKOUT / shared).symlink_to(ROOT / shared)


def run_readme(marker, address=""):
    """Runs the README's one block that holds `marker`, with `address` for the coordinator's. Returns its stdout."""
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "examples/README.md").read_text(), re.DOTALL)
    [commands] = [block.replace("localhost:7443", address) for block in blocks if marker in block]
    done = subprocess.run(["bash", "-ec", commands], cwd=CHECKOUT, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


run_readme("--python_out")
MODULES = CHECKOUT / "build/python"
sys.path += [str(MODULES), str(ROOT / "examples")]
example = importlib.import_module("verify")


def messages(proto):
    return importlib.import_module(f"veingate.v1.{proto}_pb2")


class Client:
    """The public RPCs as methods that take a request's fields, and wait for a coordinator that is restarting."""

    def __init__(self, address, authorities, identity):
        self.channel = example.connect(address, authorities, identity)
        for proto in "access", "certificate", "event", "maintenance", "site", "subject":
            [service] = messages(proto).DESCRIPTOR.services_by_name.values()
            stubs = importlib.import_module(f"veingate.v1.{proto}_pb2_grpc")
            stub = getattr(stubs, f"{service.name}Stub")(self.channel)
            for method in service.methods:
                request = getattr(messages(proto), method.input_type.name)
                setattr(self, method.name, self._bind(getattr(stub, method.name), request))

    @staticmethod
    def _bind(call, request):
        return lambda **fields: call(request(**fields), timeout=60, wait_for_ready=True)
