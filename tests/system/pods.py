"""Runs Kubernetes workloads as local processes, each pod on a loopback address of its own.

Arguments, environment, ConfigMaps, Secrets and probes are the manifests' own. Three things are rewritten in them: a
mount's path, the wildcard address, and a Service's name, which becomes the pods that its selector picks.
"""

import base64
import glob
import os
import random
import re
import shutil
import socket
import subprocess
import tempfile
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import BINARY, OPTIMISED
from servers import wait_for

COMPONENT = "app.kubernetes.io/component"


def of_kind(objects, *kinds):
    return [item for (kind, _, _), item in objects.items() if kind in kinds]


def workloads(objects):
    return of_kind(objects, "Deployment", "DaemonSet", "StatefulSet")


def selects(selector, labels):
    assert all(term["operator"] == "In" for term in selector.get("matchExpressions", []))
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        labels.get(term["key"]) in term["values"] for term in selector.get("matchExpressions", [])
    )


class Pod:
    def __init__(self, node, workload, address):
        self.node, self.address, self.process = node, address, None
        self.namespace, self.spec = workload["metadata"]["namespace"], workload["spec"]["template"]["spec"]
        self.labels = workload["spec"]["template"]["metadata"]["labels"]
        self.role, self.folder = self.labels[COMPONENT], node.folder / address
        (self.container,) = self.spec["containers"]

    def secret(self, name):
        data = self.node.objects["Secret", self.namespace, name].get("data", {})
        return {key: base64.b64decode(value) for key, value in data.items()}

    def config_map(self, name):
        data = self.node.objects["ConfigMap", self.namespace, name].get("data", {})
        return {key: self.rewrite(value).encode() for key, value in data.items()}

    def volume(self, name):
        """A claim is one folder for all who mount it."""
        claim = next((each for each in self.spec["volumes"] if each["name"] == name), {}).get("persistentVolumeClaim")
        if not claim:
            return self.folder / name
        assert ("PersistentVolumeClaim", self.namespace, claim["claimName"]) in self.node.objects
        return self.node.folder / claim["claimName"]

    def rewrite(self, text, container=None):
        for mount in (container or self.container).get("volumeMounts", []):
            text = text.replace(mount["mountPath"], str(self.volume(mount["name"])))
        text = re.sub(r"\b0\.0\.0\.0\b(?!/)", self.address, text)
        return re.sub(r"\b(veingate-[a-z-]+)(?:\.([a-z-]+))?:(\d+)", self.resolve, text)

    def resolve(self, match):
        return self.node.endpoints(match[2] or self.namespace, match[1], int(match[3]))

    def files(self):
        """What ConfigMaps and Secrets put into its volumes, by path."""
        found = {}
        for volume in self.spec.get("volumes", []):
            for source in volume.get("projected", {"sources": [volume]})["sources"]:
                for kind, read in ("configMap", self.config_map), ("secret", self.secret):
                    if kind in source:
                        found |= {self.volume(volume["name"]) / k: v for k, v in read(source[kind]["name"]).items()}
        return found

    def environment(self, container):
        values = {}
        for source in container.get("envFrom", []):
            read = self.secret if "secretRef" in source else self.config_map
            values |= read((source.get("secretRef") or source["configMapRef"])["name"])
        for variable in container.get("env", []):
            key = variable.get("valueFrom", {}).get("secretKeyRef")
            values[variable["name"]] = self.secret(key["name"])[key["key"]] if key else variable["value"].encode()
        return {name: self.rewrite(value.decode(), container) for name, value in values.items()}

    def mount(self):
        self.folder.mkdir(exist_ok=True)
        folders = [self.volume(mount["name"]) for mount in self.container.get("volumeMounts", [])]
        for folder in folders:
            folder.mkdir(exist_ok=True)
            if self.owner():
                shutil.chown(folder, self.owner())
        for path, content in self.files().items():
            path.with_name("incoming").write_bytes(content)
            path.with_name("incoming").replace(path)

    def owner(self):
        """PostgreSQL refuses to run as root."""
        return "postgres" if self.role == "postgresql" and os.geteuid() == 0 else None

    def spawn(self, container, words=None):
        if not words:
            # Other tests run the services under the sanitizers.
            binary = OPTIMISED if container is self.container else BINARY
            words = container.get("command", [str(binary)]) + container.get("args", [])
            words = [self.rewrite(word, container) for word in words]
        path = f"{max(glob.glob('/usr/lib/postgresql/*/bin'))}:{os.environ['PATH']}"
        with open(self.folder / "log", "ab") as log:
            environment = {"PATH": path, **self.environment(container)}
            return subprocess.Popen(words, env=environment, stdout=log, stderr=log, cwd=self.folder, user=self.owner())

    def log(self):
        return (self.folder / "log").read_text()

    def passes(self, kind):
        assert self.process.poll() is None, self.log()
        probe = self.container[kind]
        if "exec" in probe:
            return self.spawn(self.container, probe["exec"]["command"]).wait() == 0
        target = probe.get("httpGet") or probe["tcpSocket"]
        (port,) = (port["containerPort"] for port in self.container["ports"] if port["name"] == target["port"])
        try:
            if "httpGet" in probe:
                direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                direct.open(f"http://{self.address}:{port}{target['path']}", timeout=5).close()
            else:
                socket.create_connection((self.address, port), 5).close()
        except OSError:
            return False
        return True

    def initialise(self):
        """Whether its init containers succeed."""
        self.mount()
        return all(self.spawn(container).wait(120) == 0 for container in self.spec.get("initContainers", []))

    def start(self):
        assert self.initialise(), self.log()
        self.process = self.spawn(self.container)
        for probe in "startupProbe", "readinessProbe", "livenessProbe":
            wait_for(lambda: self.passes(probe), 120)

    def stop(self):
        # SIGTERM would make Veingate sit out its drain delay, and SIGKILL would orphan PostgreSQL's children.
        if self.process:
            self.process.send_signal(2 if self.role == "postgresql" else 9)
            self.process.wait()
            self.process = None
            assert "Sanitizer" not in self.log() and "runtime error" not in self.log(), self.log()


class Node:
    def __init__(self, objects):
        self.objects, self.folder, self.pods = objects, Path(tempfile.mkdtemp(prefix="veingate-pods-")), []
        self.folder.chmod(0o711)
        network = f"127.{random.randint(1, 254)}.{random.randint(1, 254)}"
        scaled = {each["spec"]["scaleTargetRef"]["name"]: each for each in of_kind(objects, "HorizontalPodAutoscaler")}
        for workload in workloads(objects):
            scaler = scaled.get(workload["metadata"]["name"])
            for _ in range(scaler["spec"]["minReplicas"] if scaler else workload["spec"].get("replicas", 1)):
                self.pods.append(Pod(self, workload, f"{network}.{len(self.pods) + 1}"))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def having(self, *roles):
        return [pod for pod in self.pods if pod.role in roles or not roles]

    def endpoints(self, namespace, name, port):
        """Every pod of a headless Service, in gRPC's notation if there are several; or else one pod."""
        spec = self.objects["Service", namespace, name]["spec"]
        (target,) = (each["targetPort"] for each in spec["ports"] if each["port"] == port)
        pods = [
            p for p in self.pods if p.namespace == namespace and selects({"matchLabels": spec["selector"]}, p.labels)
        ]
        found = [f"{pod.address}:{target}" for pod in pods]
        return "ipv4:" + ",".join(found) if len(found) > 1 and spec["clusterIP"] == "None" else found[0]

    def start(self, *roles):
        """Starts them all at once."""
        with ThreadPoolExecutor(len(self.pods)) as pool:
            list(pool.map(Pod.start, self.having(*roles)))

    def stop(self, *roles):
        with ThreadPoolExecutor(len(self.pods)) as pool:
            list(pool.map(Pod.stop, self.having(*roles)))
