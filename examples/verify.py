"""Enrols, verifies and follows events. README.md says how to generate the veingate.v1 modules."""
import argparse
import sys
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

import grpc

from veingate.v1 import access_pb2, access_pb2_grpc, common_pb2, decision_pb2
from veingate.v1 import event_pb2, event_pb2_grpc, subject_pb2, subject_pb2_grpc

ACCEPT, REJECT, FAULT, RETRY = range(4)
DEADLINE_SECONDS = 10


def connect(address: str, authorities: bytes, identity: bytes) -> grpc.Channel:
    """`identity` is a certificate and its key, in one PEM text."""
    credentials = grpc.ssl_channel_credentials(authorities, private_key=identity, certificate_chain=identity)
    return grpc.secure_channel(address, credentials, [
        # By default gRPC backs off for up to two minutes, long after a coordinator is back.
        ("grpc.max_reconnect_backoff_ms", 1000),
        # Without pings, a Watch cannot tell a cut connection from a quiet site.
        ("grpc.keepalive_time_ms", 10_000), ("grpc.http2.max_pings_without_data", 0)])


def presentation(image: Path) -> common_pb2.Presentation:
    return common_pb2.Presentation(frames=[common_pb2.Frame(file=image.read_bytes())])


def enrol(channel: grpc.Channel, subject: str, images: list[Path]) -> subject_pb2.EnrolResponse:
    request = subject_pb2.EnrolRequest(subject=subject, presentations=map(presentation, images),
                                       request_key=str(uuid.uuid4()))
    subjects = subject_pb2_grpc.SubjectServiceStub(channel)
    try:
        return subjects.Enrol(request, timeout=DEADLINE_SECONDS)
    except grpc.RpcError as error:
        if error.code() not in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED):
            raise
        # The samples may have been stored. With the same request key they are not stored twice.
        return subjects.Enrol(request, timeout=DEADLINE_SECONDS, wait_for_ready=True)


def verify(channel: grpc.Channel, subject: str, image: Path) -> access_pb2.VerifyResponse:
    request = access_pb2.VerifyRequest(subject=subject, presentation=presentation(image))
    return access_pb2_grpc.AccessServiceStub(channel).Verify(request, timeout=DEADLINE_SECONDS)


def report(answer: access_pb2.VerifyResponse | subject_pb2.EnrolResponse) -> int:
    """Tells a retry from a decision. The third kind of answer, a fault, is raised as grpc.RpcError."""
    if answer.HasField("retry"):
        print("retry:", answer.retry.message)
        return RETRY
    if answer.decision.accepted:
        print("accept:", answer.decision.subject)
        return ACCEPT
    print("reject:", decision_pb2.Reason.Name(answer.decision.reason))
    return REJECT


def follow(channel: grpc.Channel, cursor: str) -> Iterator[event_pb2.Event]:
    """Every event after the cursor, once and in order, through restarts of the coordinator."""
    events = event_pb2_grpc.EventServiceStub(channel)
    while True:
        try:
            for response in events.Watch(event_pb2.WatchRequest(after=cursor), wait_for_ready=True):
                cursor = response.event.id
                yield response.event
        except grpc.RpcError as error:
            if error.code() != grpc.StatusCode.UNAVAILABLE:
                raise
        time.sleep(0.2)


def print_events(channel: grpc.Channel, cursor_file: Path) -> None:
    """The cursor is saved after its event is dealt with, so a crash here may repeat one event but loses none."""
    draft = cursor_file.with_name(cursor_file.name + ".new")
    for event in follow(channel, cursor_file.read_text() if cursor_file.exists() else ""):
        print(event.id, event_pb2.EventKind.Name(event.kind), event.caller, event.subject, flush=True)
        draft.write_text(event.id)
        draft.replace(cursor_file)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address", help="the coordinator's HOST:PORT")
    parser.add_argument("authorities", type=Path, help="tls/ca.pem")
    parser.add_argument("identity", type=Path, help="tls/admin.pem or tls/identity.pem")
    commands = parser.add_subparsers(dest="command", required=True)
    enrolling, verifying = commands.add_parser("enrol"), commands.add_parser("verify")
    enrolling.add_argument("subject")
    enrolling.add_argument("images", type=Path, nargs="+")
    verifying.add_argument("subject")
    verifying.add_argument("image", type=Path)
    commands.add_parser("follow").add_argument("cursor_file", type=Path)
    return parser.parse_args()


def main() -> int:
    given = parse_arguments()
    with connect(given.address, given.authorities.read_bytes(), given.identity.read_bytes()) as channel:
        try:
            if given.command == "enrol":
                return report(enrol(channel, given.subject, given.images))
            if given.command == "verify":
                return report(verify(channel, given.subject, given.image))
            print_events(channel, given.cursor_file)
        except grpc.RpcError as error:
            print(f"fault: {error.code().name}: {error.details()}", file=sys.stderr)
    return FAULT


if __name__ == "__main__":
    sys.exit(main())
