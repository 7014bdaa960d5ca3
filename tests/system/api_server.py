"""A real kube-apiserver and etcd on loopback. They admit and store objects; nothing runs them."""

import json
import os
import secrets
import subprocess
import time

from servers import free_port, wait_for

PROGRAMS = ["etcd", "kube-apiserver", "kubectl", "kustomize"]


class ApiServer:
    def __init__(self, folder):
        self.folder, self.processes, self.token, self.port = folder, [], secrets.token_hex(), free_port()

    def spawn(self, program, **options):
        with open(self.folder / f"{program}.log", "wb") as log:
            words = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
            self.processes.append(subprocess.Popen([program, *words], stdout=log, stderr=log, cwd=self.folder))

    def __enter__(self):
        (self.folder / "tokens").write_text(f"{self.token},admin,admin,system:masters\n")
        subprocess.run(["openssl", "ecparam", "-genkey", "-name", "P-256", "-out", self.folder / "key"], check=True)
        etcd = f"http://127.0.0.1:{free_port()}"
        self.spawn(
            "etcd",
            listen_client_urls=etcd,
            advertise_client_urls=etcd,
            listen_peer_urls=f"http://127.0.0.1:{free_port()}",
        )
        self.spawn(
            "kube-apiserver",
            etcd_servers=etcd,
            bind_address="127.0.0.1",
            advertise_address="127.0.0.1",
            secure_port=self.port,
            endpoint_reconciler_type="none",
            cert_dir="tls",
            token_auth_file="tokens",
            authorization_mode="RBAC",
            allow_privileged="true",
            service_cluster_ip_range="10.96.0.0/16",
            service_account_issuer="test",
            service_account_key_file="key",
            service_account_signing_key_file="key",
        )
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.wait()

    def await_ready(self):
        def ready():
            assert self.processes[-1].poll() is None, (self.folder / "kube-apiserver.log").read_text()[-2000:]
            time.sleep(0.3)
            return self.kubectl("get", "--raw", "/readyz", check=False).returncode == 0

        wait_for(ready, 120)

    def kubectl(self, *words, text=None, check=True):
        command = ["kubectl", f"--server=https://127.0.0.1:{self.port}", f"--token={self.token}"]
        command += [f"--certificate-authority={self.folder}/tls/apiserver.crt", "--warnings-as-errors", *words]
        # Never the developer's own cluster or credentials.
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder)}
        done = subprocess.run(command, input=text, capture_output=True, text=True, env=environment)
        assert not check or done.returncode == 0, done.stderr
        return done

    def objects(self):
        """Veingate's objects as the server holds them, by (kind, namespace, name)."""
        kinds = "deploy,ds,sts,svc,cm,secret,pvc,netpol,pdb,hpa,ns"
        items = json.loads(self.kubectl("get", kinds, "--all-namespaces", "--output=json").stdout)["items"]
        return {
            (item["kind"], item["metadata"].get("namespace"), item["metadata"]["name"]): item
            for item in items
            if item["metadata"]["name"].startswith("veingate")
        }
