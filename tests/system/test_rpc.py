"""What every service gets from common/rpc: TLS, health, checks at the edge, bounded queues, deadlines, draining."""
import time

import grpc
import pytest

from api import Code, fails, field, pb, shown
from servers import wait_for
from site_fixture import Site

HEALTH = "/grpc.health.v1.Health/"
SERVING = b"\x08\x01"


@pytest.fixture(scope="module")
def coordinator(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site")).start("coordinator")
    yield site
    site.stop()


def test_only_certificates_of_the_site_get_in(coordinator, make_site):
    trusted = (coordinator.folder / "tls/ca.pem").read_bytes()
    for channel in (
        grpc.insecure_channel(coordinator.address),
        grpc.secure_channel(coordinator.address, grpc.ssl_channel_credentials(trusted)),
        coordinator.connect(make_site().admin.identity).channel,
    ):
        with fails(Code.UNAVAILABLE):
            channel.unary_unary(HEALTH + "Check")(b"", timeout=20)


def test_health_and_unknown_methods(coordinator):
    channel = coordinator.admin.channel
    check = channel.unary_unary(HEALTH + "Check")
    assert check(b"") == check(field(1, b"veingate.v1.AccessService")) == SERVING
    with fails(Code.NOT_FOUND):
        check(field(1, b"veingate.v1.MatcherService"))
    assert next(channel.unary_stream(HEALTH + "Watch")(b"")) == SERVING
    with fails(Code.UNIMPLEMENTED):
        channel.unary_unary("/veingate.v1.AccessService/OpenSesame")(b"")


@pytest.mark.parametrize("version", ["v1", "v1alpha"])
def test_reflection_lists_services_and_sends_files_with_their_imports(coordinator, version):
    reflect = coordinator.admin.channel.stream_stream(
        f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo"
    )
    questions = [field(7, b""), field(4, b"veingate.v1.AccessService.Verify"), field(3, b"no/such.proto")]
    services, files, missing = reflect(iter(questions))
    assert b"veingate.v1.SubjectService" in services and b"MatcherService" not in services
    assert b"VerifyRequest" in files and b"google/protobuf/timestamp.proto" in files and b"nanos" in files
    assert b"no such file" in missing


@pytest.mark.parametrize(
    "method, request_bytes, code, cause",
    [
        ("Erase", field(1, b"al\0ice"), Code.INVALID_ARGUMENT, "subject holds a NUL"),
        ("Erase", field(1, b"\xff\xfe"), Code.INVALID_ARGUMENT, "subject is not valid UTF-8"),
        ("Erase", field(1, b"x" * 20000), Code.INVALID_ARGUMENT, "subject is longer"),
        ("Erase", field(1, b"x" * 257), Code.INVALID_ARGUMENT, "longer than 256 characters"),
        ("Erase", b"\x0a\x7f", Code.INVALID_ARGUMENT, "not a valid"),
        ("DeletePalm", field(1, b"a") + b"\x10\x09", Code.INVALID_ARGUMENT, "hand has a value"),
        (
            "CreateSubject",
            field(1, field(6, b"\x08" + b"\xff" * 8 + b"\x7f")),
            Code.INVALID_ARGUMENT,
            "subject: valid_from",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_request_is_refused_at_the_edge(coordinator, method, request_bytes, code, cause):
    with fails(code, cause):
        coordinator.admin.channel.unary_unary(f"/veingate.v1.SubjectService/{method}")(request_bytes)


def test_a_full_queue_refuses_and_a_gone_caller_frees_its_place(make_site, hands):
    site = make_site(config={"coordinator": {"threads": 1, "queue": 1}}).start()
    site.admin.enrol("a", hands[0].enrol)
    request = pb.VerifyRequest(subject="a", presentation=shown(hands[0].probes[0]))
    before = site.admin.events()
    with site.frozen("matcher"):
        calls = [site.admin.method("Verify").future(request) for _ in range(5)]
        wait_for(lambda: sum(call.done() for call in calls) >= 3)
        assert [call.code() for call in calls if call.done()][:3] == [Code.RESOURCE_EXHAUSTED] * 3
        for call in calls:
            call.cancel()
        time.sleep(0.3)
        with fails(Code.DEADLINE_EXCEEDED):
            site.admin.method("Verify")(request, timeout=0.3)
        time.sleep(0.1)
    # Had the coordinator gone on waiting for the matcher, these would now be decided and logged.
    assert site.admin.events() == before
    assert site.admin.method("Verify")(request).decision.accepted


def test_sigterm_finishes_running_calls_and_ends_streams(make_site, hands):
    site = make_site().start()
    site.admin.enrol("a", hands[0].enrol)
    stream = site.admin.Watch()
    next(stream)
    with site.frozen("feature"):
        call = site.admin.method("Verify").future(pb.VerifyRequest(subject="a", presentation=shown(hands[0].probes[0])))
        time.sleep(0.4)
        site.processes["coordinator"].terminate()
        with fails(Code.UNAVAILABLE, "stopping"):
            list(stream)
    assert call.result().decision.accepted
    site.stop("coordinator")


def test_one_worker_cannot_pose_as_another(make_site, hands):
    site = make_site(config={"feature": {"identity": "tls/liveness.pem"}}).start()
    with fails(Code.UNAVAILABLE, "feature service"):
        site.admin.enrol("a", hands[0].enrol)


def test_missing_certificate_files_fail_the_start(make_site):
    site = make_site()
    pem = site.folder / "tls/feature.pem"
    serve = ["serve", "feature", "--config", site.folder / "veingate.ini"]
    pem.write_text(pem.read_text().split("-----BEGIN PRIVATE")[0])
    assert "does not hold the private key" in site.run(*serve, expect=2).stderr
    pem.unlink()
    assert "feature.pem" in site.run(*serve, expect=2).stderr


def test_one_client_cannot_take_every_place(coordinator):
    greedy, other = (coordinator.client(pb.ROLE_AUDITOR, name) for name in ("greedy", "other"))
    streams = [greedy.Watch() for _ in range(24)]
    assert all(next(stream).event.id for stream in streams)
    with fails(Code.RESOURCE_EXHAUSTED, "limit of 24"):
        greedy.GetStatus()
    assert other.GetStatus().version
    streams[0].cancel()
    wait_for(lambda: greedy.method("GetStatus").future(pb.GetStatusRequest()).code() == Code.OK)
