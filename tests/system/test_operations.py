"""Settings from the environment, probes, metrics, logs, and certificates that change under a running service."""
import json
import os
import re
import socket
import ssl
import subprocess

import grpc
import pytest

from api import Code, fails, pb, shown
from fleet import fetch, metric
from harness import ROOT, run
from servers import free_port, wait_for
from site_fixture import SERVICES, Site

MONITORING = ROOT / "deploy/monitoring"
TRACE, SPAN = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
NAME = "Zoë Quillfeather"


@pytest.fixture(scope="module")
def monitors():
    return {service: f"127.0.0.1:{free_port()}" for service in SERVICES}


@pytest.fixture(scope="module")
def site(tmp_path_factory, monitors, liveness_model, hands):
    config = {service: {"monitor": address} for service, address in monitors.items()}
    config["device desk"] = {"driver": "replay", "folder": hands[0].probes[0].parent}
    config["device attic"] = {"address": f"127.0.0.1:{free_port()}"}
    config["redis"] = {"address": f"127.0.0.1:{free_port()}"}
    made = Site(tmp_path_factory.mktemp("site"), liveness=liveness_model, config=config).start()
    assert made.admin.enrol(NAME, hands[0].enrol).decision.accepted
    for name, device in ("front", "desk"), ("top", "attic"), ("side", ""):
        made.admin.PutDoor(door={"name": name, "device": device, "everyone": True})
    yield made
    made.stop()


def entries(site, service):
    return [json.loads(line) for line in site.log(service).splitlines()]


@pytest.mark.parametrize(
    "variable, value, complaint",
    [
        ("VEINGATE__COORDINATOR__STROE", "x", 'VEINGATE__COORDINATOR__STROE: there is no setting "stroe"'),
        ("VEINGATE__COORDINATR__STORE", "x", "VEINGATE__COORDINATR__STORE: there is no setting"),
        ("VEINGATE__STORE", "x", "VEINGATE__STORE: a setting's variable is named"),
        ("VEINGATE__FEATURE__THREADS", "many", "VEINGATE__FEATURE__THREADS: threads must be a whole number"),
        ("VEINGATE__LOG__CALLS", "some", "traced or all"),
        ("VEINGATE__FEATURE__MONITOR", "9464", "is not HOST:PORT"),
    ],
)
def test_a_bad_variable_is_named(site, variable, value, complaint):
    done = run(
        "serve", "feature", "--config", site.folder / "veingate.ini", expect=2, env={**os.environ, variable: value}
    )
    assert complaint in done.stderr


def test_a_workers_address_of_the_wrong_form_stops_the_start(site):
    variables = {**os.environ, "VEINGATE__LIVENESS__ADDRESS": "dns:///no-port", "VEINGATE__COORDINATOR__MONITOR": ""}
    done = run("serve", "coordinator", "--config", site.folder / "veingate.ini", expect=2, env=variables)
    assert "[liveness] address" in done.stderr


def test_variables_override_the_file_and_a_drain_is_announced(make_site, hands):
    site = make_site(config={"device front-door": {"driver": "replay", "folder": "missing"}})
    monitor = f"127.0.0.1:{free_port()}"
    variables = {
        "VEINGATE__DEVICE_FRONT_DOOR__FOLDER": str(hands[0].probes[0].parent),
        "VEINGATE__COORDINATOR__MONITOR": monitor,
        "VEINGATE__COORDINATOR__DRAIN_DELAY_SECONDS": "600",
        "VEINGATE__LOG__CALLS": "all",
        "VEINGATE_COORDINATOR_PORT": "tcp://as-kubernetes-sets-it",
    }
    for service in "capture", "coordinator":
        site.spawn(service, service, **variables)
        site.await_ready(service)
    assert fetch(monitor, "/readyz")[0] == 200 and fetch(monitor, "/elsewhere")[0] == 404
    site.processes["coordinator"].terminate()
    wait_for(lambda: fetch(monitor, "/readyz")[0] == 503)
    assert fetch(monitor, "/healthz")[0] == 200 and site.admin.GetStatus().subjects == 0
    with fails(Code.NOT_FOUND, NAME):
        site.admin.GetSubject(subject=NAME)
    assert [entry["code"] for entry in entries(site, "coordinator") if "code" in entry] == ["OK", "NOT_FOUND"]
    assert "Quillfeather" not in site.log("coordinator")


def test_a_service_that_is_starting_is_alive_and_not_ready(make_site):
    site, monitor = make_site(), f"127.0.0.1:{free_port()}"
    keys = site.folder / "keys/matcher.keys"
    # Opening a pipe waits for its writer, which holds the start up.
    os.mkfifo(site.folder / "pipe")
    site.spawn("matcher", "matcher", VEINGATE__MATCHER__MONITOR=monitor, VEINGATE__MATCHER__KEYS="pipe")
    wait_for(lambda: is_listening(monitor))
    assert (fetch(monitor, "/healthz")[0], fetch(monitor, "/readyz")[0]) == (200, 503)
    (site.folder / "pipe").write_bytes(keys.read_bytes())
    site.await_ready("matcher")
    assert fetch(monitor, "/readyz")[0] == 200


def test_health_is_answered_while_every_thread_is_busy(make_site, hands):
    """Otherwise a reader that is waiting for a hand would count as offline."""
    monitor = f"127.0.0.1:{free_port()}"
    site = make_site(config={"coordinator": {"threads": 1, "queue": 0, "monitor": monitor}})
    site.start("coordinator", "preprocess")
    with site.frozen("preprocess"):
        request = pb.VerifyRequest(subject="a", presentation=shown(hands[0].probes[0]))
        held_up = site.admin.method("Verify").future(request)
        wait_for(lambda: metric(monitor, "veingate_calls_running") == 1)
        assert site.admin.channel.unary_unary("/grpc.health.v1.Health/Check")(b"") == b"\x08\x01"
        held_up.cancel()


def is_listening(address):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(address.split(":")[1]))) == 0


def test_metrics(site, monitors, hands, simulate):
    def count(name, **labels):
        return metric(monitors["coordinator"], f"veingate_{name}", **labels)

    accepts = count("decisions_total", kind="verification", reason="accepted")
    assert site.admin.Verify(subject=NAME, door="front").decision.accepted
    assert not site.admin.verify(NAME, hands[1].probes[0]).accepted
    site.admin.verify(NAME, simulate("--people", 1, "--present", "nothing")[0].enrol[0])
    with fails(Code.INVALID_ARGUMENT):
        site.admin.verify(NAME, b"not an image")

    assert count("decisions_total", kind="verification", reason="accepted") == accepts + 1
    assert count("decisions_total", reason="no_match") == count("retries_total", advice="no_hand") == 1
    assert count("calls_total", method="Verify", code="INVALID_ARGUMENT") == 1
    assert count("call_seconds_count", method="Verify") == count("calls_total", method="Verify")
    assert all(count("stage_seconds_sum", stage=stage) > 0 for stage in SERVICES[1:])
    assert count("store_seconds_count", access="write") and count("calls_waiting") == 0
    assert metric(monitors["matcher"], "veingate_cache_reads_total", result="miss") >= 2
    wait_for(lambda: count("doors_offline") == 1 and count("device_up", device="desk") == count("device_up") == 1)
    (own,) = [one for one in site.admin.ListCertificates().certificates if one.name == "coordinator"]
    assert count("certificate_expiry_timestamp_seconds") == own.expires.seconds
    assert count("issued_certificate_expiry_timestamp_seconds", role="service") == pytest.approx(
        own.expires.seconds, abs=1
    )

    for address in monitors.values():
        text = fetch(address, "/metrics")[1]
        assert "Quillfeather" not in text
        checked = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True, text=True)
        assert checked.returncode == 0, checked.stderr


def test_alerts_and_the_dashboard(tmp_path):
    panels = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    queries = [target["expr"].replace("$__rate_interval", "5m") for panel in panels for target in panel["targets"]]
    rules = [{"record": f"panel_{number}", "expr": query} for number, query in enumerate(queries)]
    (tmp_path / "panels.yml").write_text(json.dumps({"groups": [{"name": "panels", "rules": rules}]}))
    subprocess.run(["promtool", "check", "rules", MONITORING / "alerts.yml", tmp_path / "panels.yml"], check=True)
    subprocess.run(["promtool", "test", "rules", ROOT / "tests/system/alerts_test.yml"], check=True)

    def names(text):
        return {name.removesuffix("_bucket") for name in re.findall(r"\b(?:veingate|process)_\w+", text)}

    alerts, manual = (MONITORING / "alerts.yml").read_text(), (ROOT / "docs/operations.md").read_text()
    assert names(alerts + str(queries)) <= names((ROOT / "common/metrics/metrics.c").read_text()) == names(manual)
    assert all(alert in manual for alert in re.findall(r"alert: (\w+)", alerts))


def verify_traced(site, traceparent):
    request = pb.VerifyRequest(subject=NAME, device="desk")
    metadata = [("traceparent", traceparent), ("tracestate", "vendor=1")]
    answer, call = site.admin.method("Verify").with_call(request, metadata=metadata)
    assert answer.decision.accepted
    return dict(call.initial_metadata())["x-request-id"]


def test_one_request_id_is_in_every_log(site):
    assert verify_traced(site, f"00-{TRACE}-{SPAN}-01") == TRACE
    lines = [entry for service in SERVICES for entry in entries(site, service) if entry.get("request_id") == TRACE]
    assert {line["service"] for line in lines} == set(SERVICES) and {line["code"] for line in lines} == {"OK"}
    assert len({line["span_id"] for line in lines} - {SPAN}) == len(lines)
    assert all("Quillfeather" not in site.log(service) for service in SERVICES)


def test_an_invalid_traceparent_starts_a_new_trace(site):
    valid = f"00-{TRACE}-{SPAN}-00"
    for bad in valid.upper(), valid[:-1], valid + "-x", "ff" + valid[2:], valid.replace(SPAN, "0" * 16), "":
        fresh = verify_traced(site, bad)
        assert re.fullmatch("[0-9a-f]{32}", fresh) and fresh != TRACE
    assert verify_traced(site, "01" + valid[2:] + "-x") == TRACE


def test_a_fault_is_logged_under_the_id_that_the_caller_got(site):
    with pytest.raises(grpc.RpcError) as caught:
        site.admin.Verify(subject=NAME, device="attic")
    request = dict(caught.value.initial_metadata())["x-request-id"]
    (line,) = [entry for entry in entries(site, "coordinator") if entry.get("request_id") == request]
    assert (line["level"], line["code"]) == ("error", "UNAVAILABLE") and "attic" in line["message"]


def test_a_certificate_is_reloaded_without_a_restart(site, monitors, hands):
    def served():
        context = ssl.create_default_context(cafile=site.folder / "tls/ca.pem")
        context.load_cert_chain(site.folder / "tls/admin.pem")
        context.set_alpn_protocols(["h2"])
        with socket.create_connection(site.address.split(":")) as plain:
            with context.wrap_socket(plain, server_hostname="coordinator.veingate") as connection:
                return int(connection.getpeercert()["serialNumber"], 16)

    for service in "liveness", "coordinator":
        made = site.admin.IssueCertificate(role=pb.ROLE_SERVICE, name=service, days=7).credentials
        (site.folder / "new.pem").write_text(made.certificate_pem + made.private_key_pem)
        (site.folder / "new.pem").replace(site.folder / f"tls/{service}.pem")
        expiry = metric(monitors[service], "veingate_certificate_expiry_timestamp_seconds")
        assert expiry == made.certificate.expires.seconds
    wait_for(lambda: served() == int(made.certificate.serial, 16))
    for client in site.admin, site.connect(site.admin.identity, service="coordinator"):
        assert client.Verify(subject=NAME, presentation=shown(hands[0].probes[0])).decision.accepted
