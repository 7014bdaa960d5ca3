"""A client that shares nothing with Veingate but its protos: Debian's python3-grpcio, over mutual TLS."""
import contextlib
import importlib
import subprocess
import sys
import tempfile
import types
from pathlib import Path

import grpc
import pytest

from harness import ROOT

Code = grpc.StatusCode


def compile_protos():
    """Every message and enum value under its own name, and every method under METHODS."""
    names = types.SimpleNamespace(METHODS={})
    protos = sorted((ROOT / "proto/veingate/v1").glob("*.proto"))
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["protoc", f"-I{ROOT / 'proto'}", f"--python_out={folder}", *protos], check=True)
        sys.path.insert(0, folder)
        for proto in protos:
            module = importlib.import_module(f"veingate.v1.{proto.stem}_pb2")
            vars(names).update({name: value for name, value in vars(module).items() if name[0].isupper()})
            for service in module.DESCRIPTOR.services_by_name.values():
                names.METHODS.update({method.name: method for method in service.methods})
        sys.path.remove(folder)
    return names


pb = compile_protos()
STREAMS = {
    name
    for proto in (ROOT / "proto/veingate/v1").glob("*.proto")
    for line in proto.read_text().splitlines()
    if "returns (stream " in line
    for name in [line.split()[1].split("(")[0]]
}


class Api:
    """api.Verify(subject=...) calls the RPC with those fields."""

    def __init__(self, address, identity, authorities, service=None):
        self.identity = identity
        credentials = grpc.ssl_channel_credentials(authorities, identity, identity)
        options = [
            ("grpc.enable_http_proxy", 0),
            ("grpc.max_reconnect_backoff_ms", 200),
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.dns_min_time_between_resolutions_ms", 100),
            ("grpc.use_local_subchannel_pool", 1),
        ]
        options += [("grpc.ssl_target_name_override", f"{service}.veingate")] if service else []
        self.channel = grpc.secure_channel(address, credentials, options)

    def method(self, name):
        method = pb.METHODS[name]
        kind = self.channel.unary_stream if name in STREAMS else self.channel.unary_unary
        return kind(
            f"/{method.containing_service.full_name}/{name}",
            lambda request: request.SerializeToString(),
            getattr(pb, method.output_type.name).FromString,
        )

    def __getattr__(self, name):
        request = getattr(pb, f"{name}Request")
        return lambda timeout=120, **fields: self.method(name)(request(**fields), timeout=timeout)

    def enrol(self, subject, files, **fields):
        return self.Enrol(subject=subject, presentations=[shown(file) for file in files], **fields)

    def verify(self, subject, file, **fields):
        return self.Verify(subject=subject, presentation=shown(file), **fields).decision

    def identify(self, file, **fields):
        return self.Identify(presentation=shown(file), **fields).decision

    def update(self, subject, **changes):
        return self.UpdateSubject(subject=subject, changes=changes, update_mask={"paths": list(changes)}).subject

    def events(self, after="", **wanted):
        found = []
        while True:
            page = self.ListEvents(after=after, filter=wanted, page_size=1000)
            found += page.events
            if not page.more:
                return found
            after = found[-1].id


def shown(*files):
    """A presentation of image files, or of their bytes."""
    return pb.Presentation(frames=[{"file": f.read_bytes() if isinstance(f, Path) else f} for f in files])


def field(number, content):
    """A length-delimited field, for messages that no protobuf library would write."""
    size, length = len(content), b""
    while size > 127:
        size, length = size >> 7, length + bytes([size & 127 | 128])
    return bytes([number << 3 | 2]) + length + bytes([size]) + content


@contextlib.contextmanager
def fails(code, words=""):
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert caught.value.code() == code and words in caught.value.details(), caught.value
