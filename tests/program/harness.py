"""Starts the built program for a test, and talks to it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MUSTER = os.environ.get("MUSTER", str(ROOT / "build" / "muster"))
CONFORMANCE = ROOT / "tests" / "conformance"
sys.path.insert(0, str(CONFORMANCE))

import kube  # noqa: E402

DEFAULT = "/api/v1/namespaces/default"
APPS = "/apis/apps/v1/namespaces/default"
MERGE = {"Content-Type": "application/merge-patch+json"}


def eventually(condition, seconds=20):
    """Returns the condition's first true value."""
    seconds *= int(os.environ.get("MUSTER_SLOWNESS", "1"))  # Under a sanitizer.
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"still false after {seconds} s")
        time.sleep(0.02)
    return value


def run(*command, status=0, **options):
    words = list(map(str, command))
    done = subprocess.run(words, capture_output=True, text=True, timeout=500, **options)
    assert done.returncode == status, f"{words}: exit {done.returncode}\n{done.stdout}{done.stderr}"
    return done


def stock_program(name):
    """The path of a program that is installed beside the stock kubectl, or on PATH; else skips."""
    found = shutil.which(Path(kube.kubectl()).with_name(name))
    if not found:
        raise unittest.SkipTest(f"{name} is not installed; tools/stock/stock install fetches it")
    return found


def deployment(name, replicas=2):
    labels = {"app": name}
    template = {"metadata": {"labels": labels}, "spec": pod(name, {"cpu": "100m"})["spec"]}
    spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


def pod(name, requests=None, **spec):
    container = {"name": "c", "image": "app:1", "resources": {"requests": requests or {}}}
    spec = {"containers": [container]} | spec
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}


def config_map(name, **data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}


def widgets(schema):
    """The definition of a custom resource."""
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"plural": "widgets", "kind": "Widget", "shortNames": ["wd"]},
            "versions": [version],
        },
    }


class Server:
    def __init__(self, folder):
        self.folder = folder
        self.kubeconfig = folder / "admin.kubeconfig"
        self.process = None
        self.client = None

    def start(self, *flags, listen="127.0.0.1:0", client=None):
        self.kubeconfig.unlink(missing_ok=True)
        command = [MUSTER, "serve", "--data-dir", self.folder, "--listen", listen, *flags]
        self.process = subprocess.Popen(command)
        eventually(lambda: self.kubeconfig.exists() or self.process.poll() is not None)
        assert self.process.poll() is None, "the server did not start"
        self.client = client or self.connect()
        return self

    def stop(self, kill=False):
        if self.process is None:
            return
        process, self.process = self.process, None
        process.kill() if kill else process.terminate()
        status = process.wait(timeout=60)
        if self.client:
            self.client.connection.close()
        assert kill or status == 0, f"the server exited with {status}"

    def connect(self, credentials=True):
        return kube.Client(str(self.kubeconfig), credentials)

    def call(self, method, path, body=None, headers=None, status=None):
        reply = self.client.request(method, path, body, headers)
        wanted = reply.status == status if status else reply.status < 300
        assert wanted, f"{method} {path}: {reply.status} {reply.raw[:500]!r}"
        return reply.json

    def items(self, path):
        return self.call("GET", path)["items"]

    def names(self, path):
        return [item["metadata"]["name"] for item in self.items(path)]

    def muster(self, *words, **options):
        return run(MUSTER, *words, "--data-dir", self.folder, **options)

    def muster_json(self, *words):
        return json.loads(self.muster(*words, "-o", "json").stdout)

    def kubectl_command(self):
        cache = self.folder.parent / "kubectl-cache"
        return [kube.kubectl(), f"--kubeconfig={self.kubeconfig}", f"--cache-dir={cache}"]

    def kubectl(self, *words, **options):
        return run(*self.kubectl_command(), *words, **options).stdout


class ServerTest(unittest.TestCase):
    """Gives each test a scratch folder, and a server that it may start."""

    maxDiff = None

    def setUp(self):
        self.scratch = Path(tempfile.mkdtemp(prefix="muster-test-"))
        self.addCleanup(shutil.rmtree, self.scratch)
        self.server = Server(self.scratch / "data")
        self.addCleanup(self.server.stop)

    def write(self, name, content):
        path = self.scratch / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path
