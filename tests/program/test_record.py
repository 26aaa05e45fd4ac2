"""`muster record`, against a Muster, a source that misbehaves, and stock Kubernetes."""

import base64
import json
import subprocess
import unittest

from fake_source import FakeSource, kubeconfig
from harness import DEFAULT, MERGE, MUSTER, ROOT, Server, ServerTest
from harness import config_map, eventually, kube, pod, run, stock_program, widgets

MAPS = f"{DEFAULT}/configmaps"
PODS = f"{DEFAULT}/pods"
RBAC = "/apis/rbac.authorization.k8s.io/v1"
DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
WIDGETS = "/apis/example.com/v1/namespaces/default/widgets"
OPEN_SCHEMA = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


class Recording(Server):
    def record(self, source, *flags):
        self.messages = self.folder.with_suffix(".log")
        command = [MUSTER, "record", "--kubeconfig", source, "--data-dir", self.folder, *flags]
        with self.messages.open("w") as messages:
            self.process = subprocess.Popen(command, stderr=messages)
        eventually(lambda: "following" in self.said() or self.process.poll() is not None)
        assert self.process.poll() is None, self.said()
        self.client = self.connect()

    def said(self):
        return self.messages.read_text()

    def find(self, path):
        reply = self.client.request("GET", path)
        return reply.json if reply.status == 200 else None

    def lines(self, *words):
        return list(map(json.loads, self.muster("log", *words, "-o", "json").stdout.splitlines()))

    def changes(self, *words):
        return [(line["type"], line["object"]["metadata"]["name"]) for line in self.lines(*words)]


class RecordTest(ServerTest):
    def setUp(self):
        super().setUp()
        self.recording = Recording(self.scratch / "recording")
        self.addCleanup(self.recording.stop)

    def assert_not_on_disk(self, value):
        files = [path for path in self.recording.folder.rglob("*") if path.is_file()]
        for text in [self.recording.messages.read_bytes(), *(path.read_bytes() for path in files)]:
            self.assertNotIn(value, text)
            self.assertNotIn(base64.b64encode(value), text)


class MusterSourceTest(RecordTest):
    def setUp(self):
        super().setUp()
        self.server.start("--simulate", "--machines=a,b")
        self.call, self.source = self.server.call, self.server.kubeconfig

    def test_follows_changes_and_writes_nothing_to_the_source(self):
        self.call("POST", f"{MAPS}?fieldManager=helm", config_map("one", a="1"))
        self.recording.record(self.source)
        before = self.server.muster_json("status")["revision"]
        self.call("PATCH", f"{MAPS}/one?fieldManager=ann", {"data": {"b": "2"}}, MERGE)
        self.call("DELETE", f"{MAPS}/one")
        eventually(lambda: not self.recording.find(f"{MAPS}/one"))
        lines = self.recording.lines("configmap/one")
        self.assertEqual(
            [(line["type"], line["actor"]) for line in lines],
            [("ADDED", "helm"), ("MODIFIED", "ann"), ("DELETED", "unknown")],
        )
        self.assertEqual(self.server.muster_json("status")["revision"], before + 2)
        self.assertEqual(self.recording.muster_json("status")["gaps"], [])

    def test_resumes_after_a_stop_or_a_crash_with_each_change_once(self):
        self.call("POST", MAPS, config_map("count", n="0"))
        self.recording.record(self.source, "--kinds", "cm")
        for n in range(1, 61):
            self.call("PATCH", f"{MAPS}/count", {"data": {"n": str(n)}}, MERGE)
            if n % 20 == 5:
                self.recording.stop(kill=n > 5)
            if n % 20 == 10:
                self.recording.record(self.source, "--kinds", "cm")
        eventually(lambda: self.recording.find(f"{MAPS}/count")["data"]["n"] == "60")
        counts = [int(line["object"]["data"]["n"]) for line in self.recording.lines("cm/count")]
        self.assertEqual(counts, list(range(61)))

    def test_survives_an_outage(self):
        self.recording.record(self.source, "--kinds", "cm")
        address = self.server.client.server.netloc
        self.server.stop()
        eventually(lambda: "waiting for the source" in self.recording.said())
        self.server.start(listen=address)
        self.server.call("POST", MAPS, config_map("late"))
        eventually(lambda: self.recording.find(f"{MAPS}/late"))

    def test_follows_definitions_as_they_come_and_go(self):
        self.recording.record(self.source)
        for name in "first", "second":
            self.call("POST", DEFINITIONS, widgets(OPEN_SCHEMA))
            eventually(lambda: self.server.client.request("GET", WIDGETS).status == 200)
            widget = {"apiVersion": "example.com/v1", "kind": "Widget", "size": 3}
            self.call("POST", WIDGETS, widget | {"metadata": {"name": name}})
            self.assertEqual(
                eventually(lambda: self.recording.find(f"{WIDGETS}/{name}"))["size"], 3
            )
            self.call("DELETE", f"{DEFINITIONS}/widgets.example.com")
            eventually(lambda: not self.recording.find(f"{DEFINITIONS}/widgets.example.com"))
        eventually(lambda: ("DELETED", "second") in self.recording.changes())

    def test_filters(self):
        self.call("POST", "/api/v1/namespaces/kube-system/configmaps", config_map("other"))
        self.call("POST", MAPS, config_map("mine"))
        self.recording.record(
            self.source, "--kinds=cm,nodes,sa,oops", "--exclude-kinds=sa", "-ndefault"
        )
        self.assertIn('no kind "oops"', self.recording.said())
        kinds = {line["object"]["kind"] for line in self.recording.lines()}
        self.assertEqual(kinds, {"Settings", "ConfigMap", "Node"})
        self.assertNotIn("other", self.recording.names("/api/v1/configmaps"))
        self.recording.stop()
        self.recording.record(self.source, "--kinds=cm")
        self.assertIn("other", self.recording.names("/api/v1/configmaps"))
        gaps = eventually(lambda: self.recording.muster_json("status")["gaps"][1:])
        self.assertEqual(
            (gaps[0]["kind"], gaps[0]["reason"]), ("nodes", "it is no longer recorded")
        )

    def test_a_user_with_one_namespace(self):
        self.server.kubectl("create", "rolebinding", "ann", "--clusterrole=view", "--user=ann")
        self.call("POST", MAPS, config_map("mine"))
        limited = self.write("ann", self.server.muster("kubeconfig", "--user", "ann").stdout)
        self.recording.record(limited)
        self.assertIn("mine", self.recording.names(MAPS))
        said = self.recording.said()
        self.assertEqual(said.count("skipping nodes:"), 1)
        self.assertEqual(said.count("skipping configmaps outside the namespace default"), 1)

    def test_no_kubelet_is_asked(self):
        self.recording.record(self.source, "--kinds", "nodes")
        eventually(lambda: self.recording.find("/api/v1/nodes/a"))
        refusal = self.recording.call("GET", "/api/v1/nodes/a/proxy/", status=400)
        self.assertIn("this is a recording", refusal["message"])

    def test_a_recording_is_read_only_and_closed(self):
        binding = (
            "create clusterrolebinding open --clusterrole=cluster-admin --user=system:anonymous"
        )
        self.server.kubectl(*binding.split())
        token = self.server.kubectl("create", "token", "default").strip()
        self.recording.record(self.source)
        revision = self.recording.muster_json("status")["revision"]
        manifest = self.write("map.json", json.dumps(config_map("new")))
        serve = ["--machines=x", "--retention=5m"]
        for start in lambda: None, lambda: self.recording.start(*serve):
            start()
            self.recording.call("POST", MAPS, config_map("new"), status=403)
            self.recording.call("DELETE", "/api/v1/nodes/a", status=403)
            self.recording.muster("minions", "add", "x", status=1)
            stranger = self.recording.connect(credentials=False)
            for headers, status in [
                ({}, 403),
                ({"Impersonate-User": "a", "Impersonate-Group": "system:masters"}, 403),
                ({"Authorization": f"Bearer {token}"}, 401),
            ]:
                for path in MAPS, f"/at/{revision}{MAPS}", "/muster/v1/log":
                    self.assertEqual(stranger.request("GET", path, headers=headers).status, status)
            self.assertEqual(stranger.request("GET", "/readyz").status, 200)
            stranger.connection.close()
            self.recording.stop()
            self.assertIn(
                "read-only", self.recording.muster("apply", "-f", manifest, status=1).stderr
            )
        self.assertEqual(self.recording.muster_json("status")["revision"], revision)

    def test_refuses_a_folder_that_holds_something_else(self):
        self.recording.record(self.source, "--kinds=cm")
        self.recording.stop()
        other = Server(self.scratch / "other").start()
        self.addCleanup(other.stop)
        refusal = self.recording.muster("record", "--kubeconfig", other.kubeconfig, status=1)
        self.assertIn("a recording of another cluster", refusal.stderr)
        other.stop()
        refusal = other.muster("record", "--kubeconfig", self.source, status=1)
        self.assertIn("a cluster of its own", refusal.stderr)
        unmade = Server(self.scratch / "unmade")
        unmade.muster("record", "--kubeconfig", other.kubeconfig, status=1)
        self.assertFalse(unmade.folder.exists())


def item(name, version="1", uid="u", **more):
    metadata = {"name": name, "namespace": "default", "uid": uid, "resourceVersion": version}
    return {"metadata": metadata} | more


class FakeSourceTest(RecordTest):
    def setUp(self):
        super().setUp()
        self.fake = FakeSource(self.scratch)
        self.addCleanup(self.fake.stop)
        self.source = self.write("source", kubeconfig(self.fake.cluster()))

    def test_after_410_only_the_differences_follow_a_gap(self):
        self.fake.items["configmaps"] = [item(name) for name in ("same", "edited", "gone", "again")]
        self.recording.record(self.source)
        _, stream = self.fake.next_watch("configmaps")
        before = self.recording.muster_json("status")["revision"]
        self.fake.version = "99"
        self.fake.items["configmaps"] = [
            item("same", "50"),
            item("edited", data={"a": "b"}),
            item("again", uid="v"),
            item("new"),
        ]
        stream.put({"type": "ERROR", "object": {"code": 410, "message": "too old"}})
        stream.put(None)
        self.assertEqual(self.fake.next_watch("configmaps")[0], "99")
        eventually(lambda: not self.recording.find(f"{MAPS}/gone"))
        self.assertEqual(
            self.recording.changes("--since", before),
            [
                ("ADDED", "configmaps"),
                ("MODIFIED", "edited"),
                ("DELETED", "again"),
                ("ADDED", "again"),
                ("ADDED", "new"),
                ("DELETED", "gone"),
            ],
        )
        self.assertIn("gap configmaps", self.recording.muster("log").stdout)
        self.assertIn("no longer had the changes", self.recording.muster("status").stdout)

    def test_a_broken_stream_goes_on_from_the_last_whole_event(self):
        self.recording.record(self.source)
        for version, wreck in ("11", b'{"type":"ADDED","obj'), ("12", b"<html>\n"):
            _, stream = self.fake.next_watch("configmaps")
            for part in {"type": "ADDED", "object": item(f"m{version}", version)}, wreck, None:
                stream.put(part)
        version, stream = self.fake.next_watch("configmaps")
        self.assertEqual(version, "12")
        stream.put({"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "20"}}})
        stream.put(None)
        self.assertEqual(self.fake.next_watch("configmaps")[0], "20")
        self.recording.stop()
        self.recording.record(self.source)
        self.assertEqual(self.fake.next_watch("configmaps")[0], "20")
        self.assertEqual(self.recording.changes("cm"), [("ADDED", "m11"), ("ADDED", "m12")])

    def test_lost_positions_are_a_gap(self):
        self.fake.items["configmaps"] = [item("one")]
        self.recording.record(self.source)
        self.recording.stop()
        (self.recording.folder / "positions.json").unlink()
        self.recording.record(self.source)
        self.assertEqual(self.recording.changes("cm"), [("ADDED", "one")])
        self.assertEqual(self.recording.muster_json("status")["gaps"][0]["kind"], "configmaps")

    def test_stops_if_another_cluster_takes_the_address(self):
        self.recording.record(self.source)
        self.fake.uid = "second"
        self.fake.next_watch("pods")[1].put(None)
        process, self.recording.process = self.recording.process, None
        self.assertEqual(process.wait(timeout=30), 1)
        self.assertIn("another cluster", self.recording.said())

    def test_keeps_newer_fields_and_skips_what_it_cannot_read(self):
        spec = {"containers": [{"name": "c", "warp": {"factor": 9}}], "gang": "g"}
        self.fake.items["pods"] = [item("odd", spec={"containers": 3}), item("new", spec=spec)]
        self.recording.record(self.source)
        self.assertIn('skipping pod "odd": spec.containers must be a list', self.recording.said())
        past = self.recording.muster_json("history", "pod/new")["object"]
        exported = json.loads(self.recording.muster("export").stdout.splitlines()[-1])["object"]
        for shown in past, exported, self.recording.find(f"{PODS}/new"):
            self.assertEqual(shown["spec"]["gang"], "g")
            self.assertEqual(shown["spec"]["containers"][0]["warp"], {"factor": 9})

    def test_never_stores_the_values_of_a_secret(self):
        value = b"correct-horse-battery"
        data = {"key": base64.b64encode(value).decode()}
        secret = item("password", data=data, newerData=data, stringData={"k": value.decode()})
        applied = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(secret)}
        secret["metadata"]["annotations"] = applied
        self.fake.items["secrets"] = [secret, item("bad", data={"key": value.decode()})]
        self.recording.record(self.source)
        self.assertEqual(self.recording.find(f"{DEFAULT}/secrets/password")["data"], {"key": ""})
        self.assert_not_on_disk(value)


class StockSourceTest(RecordTest):
    def setUp(self):
        super().setUp()
        stock_program("kube-apiserver")
        stock, folder = ROOT / "tools" / "stock" / "stock", self.scratch / "stock"
        self.addCleanup(run, stock, "down", folder)
        run(stock, "up", folder, "scheduler")
        self.stock = Server(folder)
        self.stock.client = kube.Client(str(self.stock.kubeconfig))
        self.addCleanup(self.stock.client.connection.close)

    def add_node(self, name, cpu):
        status = {"capacity": {"cpu": cpu, "memory": "8Gi", "pods": "110"}}
        self.stock.call("POST", "/api/v1/nodes", {"metadata": {"name": name}, "status": status})
        self.stock.call("PATCH", f"/api/v1/nodes/{name}", {"spec": {"taints": None}}, MERGE)

    def test_records_a_real_cluster(self):
        call, recording = self.stock.call, self.recording
        call("POST", f"{DEFAULT}/serviceaccounts", {"metadata": {"name": "default"}})
        self.add_node("small", "2")
        self.add_node("large", "16")
        hooks = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
        call("POST", hooks, {"metadata": {"name": "guard"}})
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "password"}}
        manifest = json.dumps(secret | {"stringData": {"key": "correct-horse-battery"}})
        self.stock.kubectl("apply", "-f", "-", input=manifest)
        recording.record(self.stock.kubeconfig)
        self.assertNotIn("skipping", recording.said())
        self.assert_not_on_disk(b"correct-horse-battery")

        call("POST", f"{PODS}?fieldManager=ann", pod("web", {"cpu": "1"}))
        eventually(lambda: (recording.find(f"{PODS}/web") or pod(""))["spec"].get("nodeName"))
        for path in f"{PODS}/web", f"{hooks}/guard", f"{RBAC}/clusterroles/view":
            original, copy = call("GET", path), recording.find(path)
            copy["metadata"]["resourceVersion"] = original["metadata"]["resourceVersion"]
            self.assertEqual(copy, original)
        self.assertIn("guard", recording.kubectl("get", "validatingwebhookconfigurations"))
        eventually(lambda: recording.lines("events", "-n", "default"))
        self.assertEqual(len(recording.lines("events", "-n", "default")), 1)

        call("DELETE", f"{hooks}/guard")
        eventually(lambda: not recording.find(f"{hooks}/guard"))
        recording.stop()
        history = recording.changes("validatingwebhookconfiguration/guard")
        self.assertEqual(history, [("ADDED", "guard"), ("DELETED", "guard")])
        why = recording.muster_json("why", "web")
        self.assertEqual([node["name"] for node in why["nodes"]], ["large", "small"])
        text = recording.muster("why", "web").stdout
        self.assertIn("in the recorded cluster, not by Muster's scheduler", text)
        self.assertIn("Muster would also choose large", text)
        self.assertIn("ann (inferred)", recording.muster("history", "pod/web").stdout)
        self.assertEqual(recording.muster_json("replay")["replayed"]["bound"], 1)
        check = recording.muster_json("replay", "--check")
        self.assertEqual((check["decisions"], check["mismatches"]), (0, 0))


if __name__ == "__main__":
    unittest.main()
