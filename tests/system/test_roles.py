"""Who may do what, and the life of a certificate."""
import subprocess

import grpc
import pytest

from api import STREAMS, Code, fails, pb, shown
from harness import run, run_json
from servers import wait_for
from site_fixture import SERVICES, Site

A, E, D, U, C = "administrator", "enroller", "door", "auditor", "coordinator"

# An RPC that is missing here must be denied to every role.
ALLOWED = {
    "Verify": {A, D},
    "Identify": {A, D},
    "GuideVerify": {A, D},
    "GuideIdentify": {A, D},
    "CheckLiveness": {A, E, D},
    "CreateSubject": {A},
    "GetSubject": {A, E, U},
    "UpdateSubject": {A},
    "ListSubjects": {A, E, U},
    "ImportSubjects": {A},
    "ExportSubjects": {A},
    "Enrol": {A, E},
    "GuideEnrol": {A, E},
    "DeletePalm": {A, E},
    "Erase": {A},
    "ClearLockout": {A},
    "PutDoor": {A},
    "GetDoor": {A, U, D},
    "ListDoors": {A, U},
    "DeleteDoor": {A},
    "PutSensor": {A},
    "ListSensors": {A, E, U},
    "ListEvents": {A, U},
    "Watch": {A, U},
    "VerifyLog": {A, U},
    "ExportCheckpoint": {A, U},
    "IssueCertificate": {A},
    "RenewCertificate": {A, E, D, U},
    "RevokeCertificate": {A},
    "ListCertificates": {A, U},
    "RollAuthority": {A},
    "GetStatus": {A, U},
    "RotateKeys": {A},
    "Backup": {A},
    "UpgradeModel": {A},
    "RollBackModel": {A},
    "Capture": {C},
    "Examine": {C},
    "Preprocess": {C},
    "Recut": {C},
    "Detect": {C},
    "Extract": {C},
    "Train": {C},
    "Compare": {C},
    "Search": {C},
    "Vet": {C},
    "Sync": {C},
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    devices = {f"device {name}": {"driver": "simulator", "people": "1"} for name in ("front", "back")}
    made = Site(tmp_path_factory.mktemp("site"), config=devices).start()
    yield made
    made.stop()


def is_denied(api, name):
    try:
        answer = getattr(api, name)()
        if name in STREAMS:
            next(answer, None)
            answer.cancel()
    except grpc.RpcError as error:
        assert error.code() not in (Code.UNAVAILABLE, Code.UNIMPLEMENTED, Code.UNAUTHENTICATED, Code.INTERNAL), error
        return error.code() == Code.PERMISSION_DENIED
    return False


def test_every_rpc_under_every_role(make_site):
    site = make_site().start()
    identities = {
        A: site.admin.identity,
        E: site.client(pb.ROLE_ENROLLER, "desk").identity,
        D: site.door("lobby").identity,
        U: site.client(pb.ROLE_AUDITOR, "compliance").identity,
        "an administrator named coordinator": site.client(pb.ROLE_ADMINISTRATOR, C).identity,
        **{name: (site.folder / f"tls/{name}.pem").read_bytes() for name in SERVICES},
    }
    config = site.configure({})
    for role, identity in identities.items():
        apis = {name: site.connect(identity, config[name]["listen"], name) for name in SERVICES}
        for name, method in pb.METHODS.items():
            host = method.containing_service.name.removesuffix("Service").lower()
            allowed = (A if role.startswith("an ") else role) in ALLOWED.get(name, ())
            assert is_denied(apis.get(host, apis[C]), name) != allowed, (role, name)
    assert set(ALLOWED) <= set(pb.METHODS)


def test_a_door_keeps_to_itself_and_learns_nothing(site, hands):
    site.admin.enrol("a", hands[0].enrol)
    site.admin.CreateSubject(subject={"name": "no palms"})
    site.door("other")
    door = site.door("front door", device="front", allow_images=False)
    assert door.GetDoor().door.name == "front door"
    for refused in (
        lambda: door.GetDoor(door="other"),
        lambda: door.Verify(subject="a", door="other"),
        lambda: door.Verify(subject="a", device="back"),
        lambda: door.Verify(subject="a", sensor="default"),
        lambda: door.verify("a", hands[0].probes[0]),
        lambda: door.identify(hands[0].probes[0]),
        lambda: door.CheckLiveness(presentation=shown(hands[0].probes[0])),
    ):
        with fails(Code.PERMISSION_DENIED):
            refused()
    accept = door.Verify(subject="a").decision
    assert accept.accepted and accept.subject == "a" and accept.door == "front door" and accept.checks.device_capture
    assert not accept.HasField("evidence")

    site.admin.enrol("b", hands[1].enrol)
    answers = []
    for claim in "b", "no palms", "nobody":
        decisions = [door.Verify(subject=claim).decision for _ in range(6)]
        for decision in decisions:
            for unique in "id", "time", "locked_until":
                decision.ClearField(unique)
        answers.append(decisions)
    assert answers[0] == answers[1] == answers[2] and not answers[0][0].subject_id
    assert [decision.reason for decision in answers[0]] == [pb.REASON_NO_MATCH] * 5 + [pb.REASON_LOCKED_OUT]
    logged = {event.reason for event in site.admin.events(door="front door") if event.caller == "door/front door"}
    assert {pb.REASON_UNKNOWN_SUBJECT, pb.REASON_NOT_ENROLLED} <= logged

    site.admin.DeleteDoor(door="front door")
    with fails(Code.NOT_FOUND, "no door"):
        door.Verify(subject="a")


def test_an_enroller_cannot_override_or_choose_the_sensor(site, hands):
    enroller = site.client(pb.ROLE_ENROLLER, "desk")
    for privilege in {"allow_duplicate": True}, {"sensor": "default"}:
        with fails(Code.PERMISSION_DENIED):
            enroller.enrol("c", hands[2].enrol, **privilege)
    assert enroller.enrol("c", hands[2].enrol).decision.accepted


def test_revocation_reaches_open_connections_streams_and_renewals(site):
    auditor = site.client(pb.ROLE_AUDITOR, "Prüfer, 1/2", days=30)
    made = auditor.RenewCertificate().credentials
    assert made.certificate.name == "Prüfer, 1/2" and made.certificate.role == pb.ROLE_AUDITOR
    renewed = site.connect((made.certificate_pem + made.private_key_pem).encode())
    stream = renewed.Watch()
    next(stream)
    site.admin.RevokeCertificate(serial=auditor.serial)
    for call in auditor.GetStatus, renewed.GetStatus, renewed.RenewCertificate, lambda: list(stream):
        with fails(Code.UNAUTHENTICATED, "revoked"):
            call()
    by_name = {certificate.name: certificate for certificate in site.admin.ListCertificates().certificates}
    assert by_name["Prüfer, 1/2"].revoked
    for name, why in ("admin", "your own"), ("matcher", "ca roll"):
        with fails(Code.FAILED_PRECONDITION, why):
            site.admin.RevokeCertificate(serial=by_name[name].serial)


def test_a_holder_can_keep_its_key_to_itself(site, tmp_path):
    request = subprocess.run(
        [
            "openssl",
            "req",
            "-new",
            "-newkey",
            "ec",
            "-pkeyopt",
            "ec_paramgen_curve:P-256",
            "-nodes",
            "-keyout",
            tmp_path / "key",
            "-subj",
            "/CN=admin/OU=administrator",
        ],
        check=True,
        capture_output=True,
        text=True,
    ).stdout
    ask = {"role": pb.ROLE_AUDITOR, "name": "own key", "request_pem": request, "request_key": "once"}
    made = site.admin.IssueCertificate(**ask).credentials
    assert not made.private_key_pem and site.admin.IssueCertificate(**ask).credentials == made
    holder = site.connect(made.certificate_pem.encode() + (tmp_path / "key").read_bytes())
    assert holder.GetStatus().version
    with fails(Code.PERMISSION_DENIED):
        holder.Erase(subject="a")
    with fails(Code.INVALID_ARGUMENT, "not a host name"):
        site.admin.IssueCertificate(role=pb.ROLE_SERVICE, name=C, hosts=["a,URI:veingate:administrator/x"])


def test_rolling_the_authority_restarts_nothing_and_outlasts_a_restore(make_site, hands, tmp_path):
    site = make_site().start()
    site.run("enrol", "a", *hands[0].enrol)
    site.run("door", "set", "lobby", "--everyone", "--allow-images", "yes")
    site.run("certificate", "issue", "door", "lobby", "--out", tmp_path / "door")
    old_door = site.connect((tmp_path / "door/tls/identity.pem").read_bytes())
    site.run("backup", tmp_path / "backup")
    assert site.json("ca", "roll")["waiting_for"] == ["door/lobby"]
    assert old_door.verify("a", hands[0].probes[0]).accepted
    assert "door/lobby" in site.run("ca", "retire", expect=2).stderr
    run("--site", tmp_path / "door", "certificate", "renew")
    site.run("ca", "retire")
    assert (site.folder / "tls/ca.pem").read_text().count("BEGIN") == 1
    with fails(Code.UNAUTHENTICATED):
        old_door.verify("a", hands[0].probes[0])
    site.stop("matcher")
    site.start("matcher")
    verify = ["--site", tmp_path / "door", "verify", "a", hands[0].probes[0]]
    wait_for(lambda: run(*verify, expect=None).returncode == 0)
    assert "evidence" not in run_json(*verify)

    site.run("restore", tmp_path / "backup", "--replace")
    with fails(Code.UNAUTHENTICATED):
        old_door.verify("a", hands[0].probes[0])
    wait_for(lambda: site.run("verify", "a", hands[0].probes[0], expect=None).returncode == 0)


def test_a_lost_administrator_certificate_is_reset_from_the_store(make_site):
    site = make_site().start("coordinator")
    (site.folder / "tls/admin.pem").unlink()
    site.run("status", expect=2)
    site.run("certificate", "reset")
    assert site.json("status")["subjects"] == 0
