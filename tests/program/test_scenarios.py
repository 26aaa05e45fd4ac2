"""Each scenario comes to rest on Muster where it did on stock, and keeps its invariants on the way.

    test_scenarios.py --record [NAME...]    runs stock, and rewrites scenarios/recorded
"""

import difflib
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import scenarios
from harness import DEFAULT, ROOT, Server, kube
from loopback import JsonServer
from scenarios import autoscaling, invariants
from scenarios.stage import Stage

RECORDED = Path(__file__).with_name("scenarios") / "recorded"
PATIENCE_SECONDS = int(os.environ.get("PATIENCE", 90))
STOCK_REST_SECONDS = 4
AT_ONCE = 6


def read_recording(name):
    portraits = {}
    for block in (RECORDED / f"{name}.txt").read_text().split("## ")[1:]:
        label, *lines = block.splitlines()
        portraits[label] = lines
    return portraits


def play_on_muster(name, kills):
    """Returns how many changes of pods the invariants have judged."""
    wanted = read_recording(name)
    chance = random.Random(name)

    def pause():
        if kills and chance.random() < 0.25:
            time.sleep(chance.random() / 500)
            address = server.client.server.netloc
            server.stop(kill=True)
            server.start(listen=address, client=server.client)

    def judge(stage, label, until):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while stage.act_as_kubelet() or not until() or stage.portrait() != wanted[label]:
            if time.monotonic() > deadline:
                diff = difflib.ndiff(wanted[label], stage.portrait())
                lines = "\n".join(line.rstrip() for line in diff if line[0] != " ")
                raise AssertionError(f"at '{label}' (- stock, + Muster):\n{lines}")
            time.sleep(0.02)

    with tempfile.TemporaryDirectory(prefix="muster-test-") as folder:
        server = Server(Path(folder) / "data").start(*["--simulate"] * ("simulated" in name))
        try:
            scenarios.ALL[name](Stage(name, lambda: server.client, judge, pause))
            lines = server.muster("log", "-o", "json").stdout.splitlines()
            return invariants.check(map(json.loads, lines))
        finally:
            server.stop()


class ScenarioTest(unittest.TestCase):
    def play_all(self, kills):
        names = [name for name in scenarios.ALL if os.environ.get("SCENARIO", "") in name]
        with ThreadPoolExecutor(AT_ONCE) as pool:
            runs = {name: pool.submit(play_on_muster, name, kills) for name in names}
        judged = 0
        for name, run in runs.items():
            with self.subTest(name):
                judged += run.result()
        self.assertGreater(judged, 0)

    def test_undisturbed(self):
        self.play_all(kills=False)

    def test_with_the_server_killed_on_the_way(self):
        self.play_all(kills=True)


def record(name, kubeconfig):
    client = kube.Client(kubeconfig)
    blocks = []

    def judge(stage, label, until):
        seen, since = None, time.monotonic()
        while time.monotonic() < since + STOCK_REST_SECONDS:
            is_busy = stage.act_as_kubelet() or not until()
            if (current := stage.portrait()) != seen or is_busy:
                seen, since = current, time.monotonic()
            time.sleep(0.2)
        blocks.append("\n".join([f"## {label}", *seen, ""]))

    scenarios.ALL[name](Stage(name, lambda: client, judge))
    (RECORDED / f"{name}.txt").write_text("".join(blocks))


def serve_metrics(folder, kubeconfig):
    def list_pods(namespace):
        reply = kube.Client(kubeconfig).request("GET", f"/api/v1/namespaces/{namespace}/pods")
        return reply.json["items"]

    server = JsonServer(folder, lambda call: autoscaling.metrics(call, list_pods))
    client = kube.Client(kubeconfig)
    local = {"type": "ExternalName", "externalName": "localhost"}
    client.request("POST", f"{DEFAULT}/services", {"metadata": {"name": "metrics"}, "spec": local})
    spec = {"group": "metrics.k8s.io", "version": "v1beta1", "insecureSkipTLSVerify": True}
    spec |= {"groupPriorityMinimum": 100, "versionPriority": 100}
    spec["service"] = {"namespace": "default", "name": "metrics", "port": server.port}
    body = {"metadata": {"name": "v1beta1.metrics.k8s.io"}, "spec": spec}
    client.request("POST", "/apis/apiregistration.k8s.io/v1/apiservices", body)
    return server


def record_all(names):
    stock = ROOT / "tools" / "stock" / "stock"
    RECORDED.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="muster-test-") as folder:
        try:
            up = [stock, "up", folder, "scheduler", "controllers"]
            kubeconfig = subprocess.check_output(up, text=True).strip()
            with serve_metrics(Path(folder), kubeconfig), ThreadPoolExecutor(2 * AT_ONCE) as pool:
                list(pool.map(lambda name: record(name, kubeconfig), names or scenarios.ALL))
        finally:
            subprocess.run([stock, "down", folder], check=True)


if __name__ == "__main__":
    record_all(sys.argv[2:]) if sys.argv[1:2] == ["--record"] else unittest.main()
