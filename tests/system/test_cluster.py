"""Both overlays: admitted by a real API server, then run as local processes from what it stored."""

import contextlib
import json
import os
import shutil
import subprocess

import pytest

from api_server import PROGRAMS, ApiServer
from harness import BINARY, OPTIMISED, ROOT, run, run_json
from pods import COMPONENT, Node, of_kind, selects, workloads
from servers import PostgreSQL, Redis, psql, wait_for

pytestmark = pytest.mark.skipif(not all(map(shutil.which, PROGRAMS)), reason=f"needs {PROGRAMS}: run ./run tools")

OVERLAYS = ["trial", "production"]
WORKERS = ["preprocess", "liveness", "feature", "matcher"]
only_trial = pytest.mark.parametrize("cluster", ["trial"], indirect=True)
only_production = pytest.mark.parametrize("cluster", ["production"], indirect=True)


class Cluster:
    """Follows docs/deployment.md, with a node of local processes."""

    def __init__(self, overlay, api, stack, model, palm):
        self.overlay, self.api, self.site, self.palm = overlay, api, api.folder / "site", palm
        if overlay == "trial":
            run("kubernetes", "init", self.site, "--trial", "--liveness", "off")
        else:
            run("kubernetes", "init", self.site, *self.own_servers(stack), "--liveness", "off")
            settings = self.site / "veingate.ini"
            settings.write_text(settings.read_text().replace("password = \n", "password = r3d\n"))
        self.api.await_ready()
        self.api.kubectl("apply", "-k", ROOT / "k8s/overlays" / overlay)
        self.node = stack.enter_context(Node(self.send_secrets()))
        if overlay == "trial":
            self.node.start("postgresql", "redis")
        self.start()
        if overlay == "trial":
            self.run("sensor", "set", "default", "--liveness", model)

    def own_servers(self, stack):
        database, redis = PostgreSQL(), Redis("--requirepass", "r3d", login=("-a", "r3d"))
        stack.callback(database.close)
        stack.callback(redis.stop)
        # As on a hosted server, the administrator is no superuser. The server's own has the name that we need.
        psql(database.url("postgres"), "CREATE ROLE root SUPERUSER LOGIN; CREATE ROLE dba CREATEROLE CREATEDB LOGIN")
        server = f"127.0.0.1:{database.port}"
        psql(f"postgresql://root@{server}/postgres", "ALTER ROLE veingate RENAME TO first")
        subprocess.run(
            ["psql", "-Xq", f"postgresql://dba@{server}/postgres", "-f", ROOT / "k8s/overlays/trial/servers/roles.sql"],
            env={**os.environ, "COORDINATOR_PASSWORD": "one", "MATCHER_PASSWORD": "two"},
            check=True,
        )
        return [
            f"--store=postgresql://veingate:one@{server}/veingate",
            f"--matcher-store=postgresql://veingate_matcher:two@{server}/veingate",
            f"--redis={redis.address}",
        ]

    def send_secrets(self):
        secrets = run("--site", self.site, "kubernetes", "secrets").stdout
        self.api.kubectl("apply", "--server-side", "-f", "-", text=secrets)
        return self.api.objects()

    def update_secrets(self):
        self.node.objects = self.send_secrets()
        for pod in self.node.having("coordinator", *WORKERS):
            pod.mount()

    def start(self):
        self.node.start("coordinator", "preprocess", "liveness", "feature")
        # Started earlier it would fail, for want of a site, until the kubelet tried again.
        self.node.start("matcher")
        wait_for(lambda: self.run("verify", "nobody", self.palm, expect=None).returncode < 2)

    def setting(self, role, name):
        pod = self.node.having(role)[0]
        return pod.environment(pod.container)[f"VEINGATE__{name}"]

    def run(self, *words, coordinator=0, **options):
        forwarded = {
            "VEINGATE__COORDINATOR__ADDRESS": f"{self.node.having('coordinator')[coordinator].address}:7443",
            "VEINGATE__COORDINATOR__STORE": self.setting("coordinator", "COORDINATOR__STORE"),
        }
        binary = BINARY if words[0] == "kubernetes" else OPTIMISED
        return run("--site", self.site, *words, binary=binary, env={**os.environ, **forwarded}, **options)


@pytest.fixture(scope="module")
def clusters(tmp_path_factory, liveness_model, hands):
    with contextlib.ExitStack() as stack:
        apis = {name: stack.enter_context(ApiServer(tmp_path_factory.mktemp(name))) for name in OVERLAYS}
        yield {name: Cluster(name, api, stack, liveness_model, hands[0].enrol[0]) for name, api in apis.items()}


@pytest.fixture(params=OVERLAYS)
def cluster(request, clusters):
    return clusters[request.param]


def test_a_palm_is_verified_through_the_pods(cluster, hands):
    cluster.run("enrol", "ada", *hands[0].enrol)
    decision = json.loads(cluster.run("verify", "ada", hands[0].enrol[0], "--json", coordinator=-1).stdout)
    assert decision["accepted"] and (decision["checks"]["liveness"] == "off") == (cluster.overlay == "production")
    cluster.run("verify", "ada", hands[1].enrol[0], expect=1)
    host, port = cluster.setting("matcher", "REDIS__ADDRESS").split(":")
    login = {**os.environ, "REDISCLI_AUTH": cluster.setting("matcher", "REDIS__PASSWORD")}
    assert b"veingate:" in subprocess.check_output(["redis-cli", "-h", host, "-p", port, "keys", "*"], env=login)


@only_production
def test_of_two_coordinators_that_start_together_one_loads_the_seed(cluster):
    assert sorted("Loaded the site" in pod.log() for pod in cluster.node.having("coordinator")) == [False, True]


@only_trial
def test_a_camera_serves_under_a_certificate_of_its_own(cluster):
    assert 'not "Lobby_1"' in cluster.run("kubernetes", "certify", "Lobby_1", expect=2).stderr
    cluster.run("kubernetes", "certify", "lobby")
    cluster.update_secrets()
    cluster.node.start("capture")
    wait_for(lambda: cluster.run("enrol", "bo", "--device", "lobby", expect=None).returncode == 0)
    cluster.run("verify", "bo", "--device", "lobby")
    assert cluster.node.having("capture")[0].spec["nodeSelector"] == {"veingate.io/camera": "lobby"}


@only_production
def test_a_real_cameras_pod_starts_and_says_that_it_is_not_plugged_in(cluster):
    cluster.run("kubernetes", "certify", "lobby")
    cluster.update_secrets()
    cluster.node.start("capture")
    wait_for(lambda: "devices/video0" in cluster.run("enrol", "bo", "--device", "lobby", expect=2).stderr)


def test_each_pod_gets_only_its_own_secrets(cluster):
    def last_line(file):
        return (cluster.site / file).read_text().strip().splitlines()[-2 if file.endswith(".pem") else -1]

    owners = {last_line(f"tls/{role}.pem"): {role} for role in ["coordinator", *WORKERS]} | {
        last_line("tls/admin.pem"): set(),
        last_line("tls/capture.pem"): set(),
        last_line("keys/coordinator.keys"): {"coordinator"},
        last_line("keys/matcher.keys"): {"matcher"},
        cluster.setting("coordinator", "COORDINATOR__STORE"): {"coordinator"},
        cluster.setting("matcher", "MATCHER__STORE"): {"matcher"},
    }
    known = {pod.role: f"{pod.files()}{pod.environment(pod.container)}" for pod in cluster.node.pods if pod.process}
    for secret, expected in owners.items():
        assert {role for role, text in known.items() if secret in text} == expected
    assert not any(pod.spec["automountServiceAccountToken"] for pod in cluster.node.pods)


def test_the_matchers_role_cannot_write(cluster):
    for change in "DELETE FROM events", "CREATE TABLE mine (id INT)":
        with pytest.raises(AssertionError, match="permission denied"):
            psql(cluster.setting("matcher", "MATCHER__STORE"), change)


def allowed(objects, direction, end, peer, port):
    """Whether the policies let `end` talk with `peer`. Each is (namespace, its labels, the pod's labels)."""

    def matches(wanted):
        if "ipBlock" in wanted:
            return wanted["ipBlock"]["cidr"] == peer[2].get("address")
        near = selects(wanted["namespaceSelector"], peer[1]) if "namespaceSelector" in wanted else peer[0] == end[0]
        return peer[0] and near and selects(wanted.get("podSelector", {}), peer[2])

    peers = {"Ingress": "from", "Egress": "to"}[direction]
    policies = [each["spec"] for each in of_kind(objects, "NetworkPolicy") if each["metadata"]["namespace"] == end[0]]
    policies = [each for each in policies if direction in each["policyTypes"] and selects(each["podSelector"], end[2])]
    return not policies or any(
        (peers not in rule or any(map(matches, rule[peers])))
        and ("ports" not in rule or port in [each["port"] for each in rule["ports"]])
        for policy in policies
        for rule in policy.get(direction.lower(), [])
    )


def test_network_policies_allow_only_what_the_services_need(cluster):
    objects = cluster.node.objects
    ours = {
        pod.role: (pod.namespace, objects["Namespace", None, pod.namespace]["metadata"]["labels"], pod.labels)
        for pod in cluster.node.pods
    }
    ends = {
        "door": (None, {}, {}),
        "postgresql": (None, {}, {"address": "192.0.2.10/32"}),
        "redis": (None, {}, {"address": "192.0.2.11/32"}),
        "dns": ("kube-system", {"kubernetes.io/metadata.name": "kube-system"}, {"k8s-app": "kube-dns"}),
        "prometheus": ("monitoring", {"veingate.io/monitoring": "true"}, {}),
        "impostor": ("default", {}, ours["coordinator"][2]),
    } | ours
    arrows = {
        (source, target, port)
        for source in ends
        for target in ends
        for port in (53, 5432, 6379, 7443, 9464)
        if source in ours or target in ours
        if allowed(objects, "Egress", ends[source], ends[target], port)
        and allowed(objects, "Ingress", ends[target], ends[source], port)
    }
    assert arrows == {
        *((client, "coordinator", 7443) for client in ends if client not in ours),
        *(("coordinator", worker, 7443) for worker in ["capture", *WORKERS]),
        *((user, "postgresql", 5432) for user in ("coordinator", "matcher")),
        *((user, "dns", 53) for user in ("coordinator", "matcher")),
        ("matcher", "redis", 6379),
        *(("prometheus", role, 9464) for role in ours),
    }


def test_every_workload_is_bounded_and_every_service_has_a_budget(cluster):
    objects = cluster.node.objects
    budgets = [each["spec"]["selector"] for each in of_kind(objects, "PodDisruptionBudget")]
    for workload in workloads(objects):
        pod = workload["spec"]["template"]
        role = pod["metadata"]["labels"][COMPONENT]
        for container in pod["spec"]["containers"] + pod["spec"].get("initContainers", []):
            assert [*container["resources"]["requests"]] == [*container["resources"]["limits"]] == ["cpu", "memory"]
        assert sum(selects(each, pod["metadata"]["labels"]) for each in budgets) == (role in ["coordinator", *WORKERS])
    headless = {
        each["spec"]["selector"][COMPONENT]
        for each in of_kind(objects, "Service")
        if each["spec"]["clusterIP"] == "None"
    }
    assert headless == set(WORKERS)


def test_only_a_camera_with_device_files_escapes_the_restricted_profile(cluster):
    def admits_root(namespace):
        workload = ["create", "deployment", "root", "--image=debian", f"--namespace={namespace}", "--dry-run=server"]
        done = cluster.api.kubectl(*workload, check=False)
        assert done.returncode == 0 or "restricted" in done.stderr, done.stderr
        return done.returncode == 0

    assert not admits_root("veingate")
    assert admits_root("veingate-cameras") == (cluster.overlay == "production")


def test_a_second_camera_gets_its_own_node_secret_and_service(tmp_path):
    overlay = shutil.copytree(ROOT / "k8s", tmp_path / "k8s") / "overlays/production"
    (overlay / "gate").mkdir()
    lobby = (overlay / "lobby/kustomization.yaml").read_text()
    (overlay / "gate/kustomization.yaml").write_text(lobby.replace("lobby", "gate").replace("LOBBY", "GATE"))
    listing = overlay / "kustomization.yaml"
    listing.write_text(listing.read_text().replace("  - lobby\n", "  - lobby\n  - gate\n"))
    rendered = subprocess.check_output(["kustomize", "build", overlay], text=True).split("\n---\n")
    for name, other in ("lobby", "gate"), ("gate", "lobby"):
        own = [each for each in rendered if f"veingate.io/camera: {name}" in each]
        assert len(own) == 4 and not any(f"-{other}" in each for each in own)
        assert "\n".join([*own, ""]).count(f"name: veingate-capture-{name}\n") == 3


@only_trial
def test_a_lost_database_is_not_seeded_again_and_a_restore_keeps_erasures(cluster, hands, tmp_path):
    cluster.run("enrol", "kept", *hands[2].enrol)
    cluster.run("enrol", "erased", *hands[3].enrol)
    cluster.run("backup", tmp_path / "backup")
    cluster.run("erase", "erased")
    cluster.node.stop("coordinator", "postgresql", *WORKERS)
    shutil.rmtree(cluster.node.having("postgresql")[0].folder)
    cluster.node.start("postgresql")
    (coordinator,) = cluster.node.having("coordinator")
    assert not coordinator.initialise() and "has served before" in coordinator.log()

    cluster.run("restore", tmp_path / "backup")
    cluster.start()
    cluster.run("verify", "kept", hands[2].enrol[0])
    cluster.run("verify", "erased", hands[3].enrol[0], expect=1)


@only_production
def test_keys_and_the_authority_are_replaced_through_the_secrets(cluster, hands):
    def once_seen(*words):
        wait_for(lambda: cluster.run(*words, expect=None).returncode == 0)

    cluster.run("enrol", "cy", *hands[4].enrol)
    cluster.run("key", "add")
    cluster.run("ca", "step", "add")
    cluster.update_secrets()
    cluster.run("key", "rotate", "--added")
    cluster.run("ca", "step", "switch")
    cluster.run("certificate", "renew")
    once_seen("kubernetes", "certify")
    cluster.update_secrets()
    cluster.node.stop("coordinator", *WORKERS)
    cluster.start()
    cluster.run("ca", "step", "retire")
    once_seen("verify", "cy", hands[4].enrol[0])


@pytest.mark.parametrize(
    "options, complaint",
    [
        ([], "either --trial"),
        (["--trial", "--redis=cache:6379"], "either --trial"),
        (["--store=a.db", "--matcher-store=a.db"], "cannot share SQLite"),
        (["--store=postgresql://a:1@db/v", "--matcher-store=postgresql://a:2@db/v"], "read-only role"),
        (["--trial", "--address=nowhere"], "HOST:PORT"),
        (["--trial", "--liveness=a.model"], "sensor set"),
    ],
)
def test_a_bad_site_is_refused_and_leaves_nothing(tmp_path, options, complaint):
    assert complaint in run_json("kubernetes", "init", tmp_path / "site", *options, expect=2)["error"]
    assert not (tmp_path / "site").exists()


def test_a_site_that_exists_needs_no_seed(tmp_path, postgresql):
    def command(*words, **options):
        return run_json("--site", tmp_path / "site", *words, **options)

    run("init", tmp_path / "site", "--liveness", "off")
    assert "store move" in command("kubernetes", "secrets", expect=2)["error"]
    command("store", "move", postgresql.new_database())
    assert "read-only role" in command("kubernetes", "secrets", expect=2)["error"]
    secrets = command("kubernetes", "secrets", env={"VEINGATE__MATCHER__STORE": "postgresql://reader@db/site"})["items"]
    assert [each["metadata"]["name"] for each in secrets if not each["data"]] == ["veingate-seed"]
    empty = {"VEINGATE__COORDINATOR__STORE": postgresql.new_database()}
    assert "no seed" in command("kubernetes", "seed", env=empty, expect=2)["error"]
    assert command("kubernetes", "seed") == {"loaded": False}
