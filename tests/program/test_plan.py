"""Makes plans with the built program, and carries them out."""

import json
import os
import pty
import random
import subprocess
import sys
import unittest
from pathlib import Path

from harness import (
    DEFAULT,
    MUSTER,
    ROOT,
    Server,
    ServerTest,
    eventually,
    kube,
    pod,
    run,
    stock_program,
)

TRACES = Path(os.environ.get("MUSTER_TRACES", ROOT.parent / "shared" / "traces"))
SEEDS = range(int(os.environ.get("MUSTER_PLAN_SEEDS", 6)))
NODES, PODS = "/api/v1/nodes", f"{DEFAULT}/pods"
HOST, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
OWNER = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "r", "uid": "u", "controller": True}
ACCOUNT = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}}


def node(name, cpu=8, zone="a"):
    metadata = {"name": name, "labels": {HOST: name, ZONE: zone}}
    status = {"capacity": {"cpu": str(cpu), "memory": "16Gi", "pods": "12"}}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": status}


def member(name, app, requests, **spec):
    tolerations = [{"key": "node.kubernetes.io/not-ready", "operator": "Exists"}]
    body = pod(name, requests, tolerations=tolerations, **spec)
    body["metadata"] |= {"labels": {"app": app}, "ownerReferences": [OWNER]}
    return body


def random_app(draw, app):
    """Returns a function from a name to a pod of the app."""
    requests = {"cpu": f"{draw.randint(2, 30) * 100}m", "memory": f"{draw.randint(1, 40)}00Mi"}
    peers = {"labelSelector": {"matchLabels": {"app": app}}}
    apart = {"requiredDuringSchedulingIgnoredDuringExecution": [peers | {"topologyKey": HOST}]}
    spread = peers | {"topologyKey": ZONE, "maxSkew": 3, "whenUnsatisfiable": "DoNotSchedule"}
    rules = [
        {},
        {},
        {"affinity": {"podAntiAffinity": apart}},
        {"topologySpreadConstraints": [spread]},
    ]
    spec = draw.choice(rules)
    return lambda name: member(name, app, requests, **spec)


class PlanCase(ServerTest):
    def start(self, controllers="scheduler"):
        self.server.stop()
        self.server.start(f"--controllers={controllers}")
        self.server.client.request("POST", f"{DEFAULT}/serviceaccounts", ACCOUNT)

    def plan(self, *words):
        return self.server.muster_json("plan", *words)

    def file(self, body):
        return self.write(f"{body['metadata']['name']}.json", json.dumps(body))

    def settled(self):
        """Each pod's node, or None, once the scheduler has done all that it can."""
        self.server.call("POST", PODS, member("fence", "fence", {"cpu": "9999"}))
        eventually(lambda: self.server.call("GET", f"{PODS}/fence")["status"].get("conditions"))
        self.server.call("DELETE", f"{PODS}/fence")
        return {p["metadata"]["name"]: p["spec"].get("nodeName") for p in self.server.items(PODS)}

    def waiting(self):
        return sorted(f"default/{name}" for name, at in self.settled().items() if not at)


class CarriedOutTest(PlanCase):
    def clusters(self, nodes, pods):
        """Yields a generator and the apps of a random cluster for each seed."""
        for seed in SEEDS:
            with self.subTest(seed=seed):
                self.server.stop()
                self.server = Server(self.scratch / f"data-{seed}")
                self.addCleanup(self.server.stop)
                self.start()
                draw = random.Random(seed)
                for i in range(nodes):
                    self.server.call("POST", NODES, node(f"n{i}", draw.choice((4, 8)), "ab"[i % 2]))
                apps = [random_app(draw, f"app{i}") for i in range(5)]
                for i in range(pods):
                    self.server.call("POST", PODS, draw.choice(apps)(f"p{i:03}"))
                self.settled()
                yield draw, apps

    def test_the_nodes_of_a_scale_up_suffice_and_one_fewer_does_not(self):
        for _ in self.clusters(nodes=3, pods=45):
            plan = self.plan("scale-up", f"--node-template={self.file(node('model'))}")
            self.assertGreater(plan["nodes"], 0)
            self.assertLessEqual(plan["lowerBound"], plan["packed"])
            ffd = self.plan(
                "scale-up", "--estimator=ffd", f"--node-template={self.file(node('model'))}"
            )
            self.assertLessEqual(plan["packed"], ffd["packed"])
            self.server.stop()
            original = self.server.folder
            for count in plan["nodes"], plan["nodes"] - 1:
                self.server = Server(original.with_name(f"{original.name}-with-{count}"))
                self.addCleanup(self.server.stop)
                run("cp", "-a", original, self.server.folder)
                self.start("none")
                for i in range(count):
                    self.server.call("POST", NODES, node(f"new-{i:03}"))
                self.start()
                if count == plan["nodes"]:
                    self.assertEqual(self.waiting(), sorted(plan["unplaceable"]))
                else:
                    self.assertGreater(len(self.waiting()), len(plan["unplaceable"]))
                self.server.stop()

    def test_after_the_moves_of_a_scale_down_nothing_waits(self):
        for _ in self.clusters(nodes=14, pods=20):
            plan = self.plan("scale-down")
            self.assertTrue(plan["remove"] and plan["moves"])
            self.assertEqual(len(plan["remove"]) + len(plan["blocked"]), 14)
            paths = [f"{PODS}/{move['pod'].split('/')[1]}" for move in plan["moves"]]
            for name in plan["remove"]:
                self.server.call("DELETE", f"{NODES}/{name}")
            for old in [
                self.server.call("DELETE", f"{path}?gracePeriodSeconds=0") for path in paths
            ]:
                kept = {key: old["metadata"][key] for key in ("name", "labels", "ownerReferences")}
                self.server.call(
                    "POST", PODS, old | {"metadata": kept, "spec": old["spec"] | {"nodeName": ""}}
                )
            places = self.settled()
            self.assertFalse(set(places.values()) & {None, *plan["remove"]})
            for move in plan["moves"]:
                self.assertEqual(places[move["pod"].split("/")[1]], move["to"])

    def test_exactly_the_copies_that_fit_are_bound(self):
        for draw, apps in self.clusters(nodes=8, pods=8):
            app = draw.choice(apps)
            copies = self.plan("fit", "-f", self.file(app("copy")))["copies"]
            for i in range(copies + 1):
                self.server.call("POST", PODS, app(f"copy-{i}"))
            self.assertEqual(self.waiting(), [f"default/copy-{copies}"])


class UsageTest(PlanCase):
    def setUp(self):
        super().setUp()
        self.start()
        for name, zone in ("small", "a"), ("other", "b"):
            self.server.call("POST", NODES, node(name, 4, zone))
        self.before_pods = self.server.muster_json("status")["revision"]
        for i in range(8):
            self.server.call("POST", PODS, member(f"p{i}", "web", {"cpu": "2"}))
        self.settled()

    def last_line(self, *words):
        return self.server.muster("plan", *words).stdout.splitlines()[-1]

    def test_each_table_ends_in_the_answer_and_nothing_is_written(self):
        revision = self.server.muster_json("status")["revision"]
        large = self.file(node("large", 16))
        flags = f"--node-template={large}", "--like=small", "--price=5", "--price=2"
        self.assertRegex(self.last_line("scale-up", *flags), "^Add 2 nodes like small to place all")
        swapped = "--like=small", "--price=2", f"--node-template={large}", "--price=5"
        self.assertRegex(self.last_line("scale-up", *swapped), "^Add 2 nodes like small")
        self.assertRegex(self.last_line("scale-up", *flags[:2]), "^Add 1 node like large")
        self.assertEqual(self.last_line("scale-down"), "None of the 2 nodes can go.")
        self.assertRegex(self.last_line("scale-down", "--zone=b"), "^No: without 1 node, 2 of 2")
        self.assertIn("[##########] 100%", self.server.muster("plan", "scale-down").stdout)
        self.assertEqual(self.server.muster_json("status")["revision"], revision)

    def test_the_past_with_a_server_or_without(self):
        words = "fit", "-f", self.file(member("more", "web", {"cpu": "1"}))
        self.assertEqual(self.plan(*words)["copies"], 0)
        past = self.plan(*words, f"--at={self.before_pods}")
        self.assertEqual((past["copies"], past["limit"], past["notes"]), (8, "cpu", []))
        self.server.stop()
        self.assertEqual(self.plan(*words, f"--at={self.before_pods}"), past)

    def test_another_schedulers_pods_are_planned_with_a_note(self):
        body = member("more", "web", {"cpu": "4"}, schedulerName="gke.io/optimize\x1b[2J")
        text = self.server.muster("plan", "scale-up", "--like=small", "-f", self.file(body)).stdout
        self.assertRegex(text, "Note: Pods of the scheduler .* under the profile default-scheduler")
        # Three would do, but the four small pods come first and are spread out.
        self.assertIn("Add 5 nodes", text)
        self.assertNotIn("\x1b", text)

    def test_mistakes_are_named(self):
        blank = self.file(node("blank") | {"status": {}})
        wrong = self.file(member("wrong", "web", {"cpu": "-1"}))
        for words, status, message in [
            ([], 2, "give one of"),
            (["scale-up"], 2, "--node-template"),
            (["scale-up", "--like=small", "--estimator=x"], 2, "basic, ffd or best"),
            (["scale-up", "--like=small", "--price=1", "--price=2"], 2, "a --price for each"),
            (["scale-up", "--like=nobody"], 1, 'no node "nobody"'),
            (["scale-up", f"--node-template={blank}"], 1, "no resources"),
            (["scale-down", "--zone=z"], 1, "no node has the label"),
            (["scale-up", "--like=small", "-f", self.write("empty", "")], 1, "hold no objects"),
            (["fit", "-f", blank], 1, "no pod and no workload"),
            (["fit", "-f", wrong], 1, "pod/wrong: spec.containers[0].resources"),
        ]:
            with self.subTest(words):
                self.assertIn(message, self.server.muster("plan", *words, status=status).stderr)

    def test_long_work_shows_progress_on_a_terminal_alone(self):
        roomy = node("roomy") | {"status": {"capacity": {"pods": "2000000"}}}
        for i in range(200):
            self.server.call("POST", NODES, roomy | {"metadata": {"name": f"roomy-{i}"}})
        words = "plan", "fit", "-f", self.file(member("tiny", "tiny", {}))
        reader, terminal = pty.openpty()
        self.addCleanup(os.close, reader)
        command = [MUSTER, *words, f"--data-dir={self.server.folder}"]
        with subprocess.Popen(command, stderr=terminal, stdout=subprocess.DEVNULL) as process:
            os.close(terminal)
            self.assertRegex(os.read(reader, 200).decode(), r"^\r\x1b\[K[a-z ]+: \d+")
            process.kill()
        self.assertEqual(self.server.muster("plan", "scale-down").stderr, "")

    def test_as_a_kubectl_plugin(self):
        (self.scratch / "kubectl-muster").symlink_to(MUSTER)
        (self.scratch / ".kube").mkdir()
        (self.scratch / ".kube" / "config").symlink_to(self.server.kubeconfig)
        environment = {"PATH": f"{self.scratch}:{os.environ['PATH']}", "HOME": str(self.scratch)}
        done = run(kube.kubectl(), "muster", "plan", "scale-up", "--like=small", env=environment)
        self.assertIn("Add 2 nodes like small", done.stdout)


class StockTest(PlanCase):
    def test_a_plan_for_stock_needs_only_to_read(self):
        stock_program("kube-scheduler")
        stock = ROOT / "tools" / "stock" / "stock"
        self.addCleanup(run, stock, "down", self.server.folder)
        run(stock, "up", self.server.folder, "scheduler")
        self.server.client = self.server.connect()
        self.addCleanup(self.server.client.connection.close)
        eventually(
            lambda: self.server.client.request("POST", f"{DEFAULT}/serviceaccounts", ACCOUNT).status
            == 201
        )
        self.server.kubectl(
            "create", "clusterrole", "lister", "--verb=list", "--resource=pods,nodes"
        )
        self.server.kubectl(
            "create",
            "clusterrolebinding",
            "lister",
            "--clusterrole=lister",
            "--serviceaccount=default:default",
        )
        token = self.server.kubectl("create", "token", "default").strip()
        admin = self.server.kubeconfig.read_text()
        reader = self.write(
            "reader",
            admin[: admin.index("users:")] + f"users: [{{name: admin, user: {{token: {token}}}}}]",
        )
        self.server.call("POST", NODES, node("first", 4))
        for i in range(7):
            self.server.call("POST", PODS, member(f"p{i}", "web", {"cpu": "1500m"}))
        eventually(lambda: len(self.waiting()) == 5)

        command = MUSTER, "plan", "scale-up", "--like=first", f"--kubeconfig={reader}", "-o", "json"
        plan = json.loads(run(*command).stdout)
        self.assertEqual((plan["nodes"], plan["unplaceable"]), (3, []))
        self.assertRegex(" ".join(plan["notes"]), "Not modelled: daemonsets.*policy cannot be read")
        for i in range(plan["nodes"]):
            self.server.call("POST", NODES, node(f"new-{i}", 4))
        eventually(lambda: all(each["spec"].get("nodeName") for each in self.server.items(PODS)))


@unittest.skipUnless(TRACES.is_dir(), "the trace is not here; set MUSTER_TRACES")
class TraceTest(PlanCase):
    def test_best_packs_the_trace_within_a_hundredth_of_the_bound(self):
        self.start("none")
        pods = self.write(
            "pods.json", run(sys.executable, TRACES / "to-manifests", TRACES / "pods.csv").stdout
        )
        capacity = {"cpu": "96", "memory": "384Gi", "nvidia.com/gpu": "8", "pods": "110"}
        model = self.file(node("model") | {"status": {"capacity": capacity}})
        words = "scale-up", "-f", pods, f"--node-template={model}"
        best = self.plan(*words)
        self.assertEqual(best["lowerBound"], 925)
        self.assertLessEqual(best["packed"], 925 * 1.01)
        self.assertEqual(self.plan(*words, "--estimator=ffd")["packed"], 1147)


if __name__ == "__main__":
    unittest.main()
