"""What the recorded cases do not cover: bad input, access, transports and watches under stress."""

import base64
import json
import socket
import struct
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from harness import DEFAULT, MERGE, ServerTest, config_map, eventually, pod, run, widgets

MAPS = f"{DEFAULT}/configmaps"
PROTOBUF = "application/vnd.kubernetes.protobuf"


class ApiTest(ServerTest):
    def setUp(self):
        super().setUp()
        self.server.start("--controllers=none")
        self.call = self.server.call

    def revision(self):
        return int(self.call("GET", MAPS)["metadata"]["resourceVersion"])

    def watch(self, path, headers=None):
        client = self.server.client
        connection = client.connect()
        self.addCleanup(connection.close)
        connection.request("GET", path, headers=client.headers | (headers or {}))
        return connection.getresponse()

    def curl(self, *words):
        view = json.loads(self.server.kubectl("config", "view", "--raw", "-o", "json"))
        parts = (view["users"][0]["user"][f"client-{part}-data"] for part in ("certificate", "key"))
        identity = self.write("admin.pem", b"".join(map(base64.b64decode, parts)))
        trust = ["--cacert", self.server.folder / "pki/ca.crt", "--cert", identity]
        url = view["clusters"][0]["cluster"]["server"] + words[-1]
        return run("curl", "-sS", "--noproxy", "*", *trust, *words[:-1], url).stdout

    def test_custom_objects_are_read_as_kubernetes_reads_them(self):
        embedded = {"type": "object", "x-kubernetes-embedded-resource": True}
        embedded["x-kubernetes-preserve-unknown-fields"] = True
        fields = {"size": {"type": "integer", "format": "int32"}, "inner": embedded}
        definition = widgets({"type": "object", "properties": fields})
        self.call("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition)
        path = "/apis/example.com/v1/namespaces/default/widgets"
        eventually(lambda: self.server.client.request("GET", path).status == 200)
        inner = {"apiVersion": "v1", "kind": "X", "metadata": {"name": "a", "stray": 1}}
        sent = {"apiVersion": "example.com/v1", "metadata": {"name": "a"}}
        sent |= {"size": 2**40, "inner": inner}
        self.call("POST", path, sent, status=400)
        self.call("POST", path, sent | {"kind": "Gadget"}, status=422)
        made = self.call("POST", path, sent | {"kind": "Widget"})
        self.assertEqual((made["size"], made["inner"]["metadata"]), (2**40, {"name": "a"}))

    def test_bad_bodies_name_their_cause_and_change_nothing(self):
        laughs = "a0: &a0 [x, x]\n" + "".join(
            f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}, *a{i}, *a{i}]\n" for i in range(30)
        )
        before = self.revision()
        for media, body, status, cause in [
            ("application/json", '{"metadata":', 400, "malformed"),
            ("application/json", b'{"data":{"a":"\xff"}}', 400, "UTF-8"),
            ("application/json", "", 400, "malformed"),
            ("application/json", "[]", 400, "must be an object"),
            ("application/json", '{"data":{"a":1}}', 400, "data.a must be a string"),
            ("application/json", "[" * 100_000 + "]" * 100_000, 400, "nested more than 100"),
            ("application/json", "x" * (3 * 2**20 + 1), 413, "too large"),
            ("application/yaml", "a: b\n  c: d\n", 400, "line 2"),
            ("application/yaml", "[" * 1_000_000, 400, "nested more than 100"),
            ("application/yaml", laughs, 400, "too many aliases"),
            (PROTOBUF, b"k8s\0\x12\x03\x0a\xff\xff", 400, "malformed"),
            (PROTOBUF, "{}", 400, "envelope"),
        ]:
            with self.subTest(cause):
                reply = self.call("POST", MAPS, body, {"Content-Type": media}, status)
                self.assertEqual(reply["kind"], "Status")
                self.assertIn(cause, reply["message"])
        self.assertEqual(self.revision(), before)

    def test_an_oversized_body_over_both_versions_of_http(self):
        big = self.write("big.json", b" " * (20 * 2**20))
        for version in "--http2", "--http1.1":
            reply = self.curl(
                version, "-H", "Content-Type: application/json", "-d", f"@{big}", MAPS
            )
            self.assertEqual(json.loads(reply)["code"], 413)

    def test_both_versions_of_http_send_the_same_long_list(self):
        for number in range(30):
            self.call("POST", MAPS, config_map(f"m{number}", value="x" * 100_000))
        self.assertEqual(self.curl("-o", "/dev/null", "-w", "%{http_version}", "/readyz"), "2")
        self.assertEqual(json.loads(self.curl("--http2", MAPS)), self.call("GET", MAPS))

    def test_heartbeats_that_wait_together_are_each_judged(self):
        leases = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"
        made = [self.call("POST", leases, {"metadata": {"name": f"n{i}"}}) for i in range(40)]

        def renew(lease, credentials=True):
            client = self.server.connect(credentials)
            path = f"{leases}/{lease['metadata']['name']}"
            with closing(client.connection):
                return client.request("PUT", path, lease | {"spec": {"holderIdentity": "a"}}).status

        self.assertEqual(renew(made[0], credentials=False), 403)
        with ThreadPoolExecutor(80) as pool:
            statuses = list(pool.map(renew, made * 2))
        # Each is sent twice from one version.
        self.assertEqual([{a, b} for a, b in zip(statuses, statuses[40:])], [{200, 409}] * 40)
        holders = [each["spec"]["holderIdentity"] for each in self.server.items(leases)]
        self.assertEqual(holders, ["a"] * 40)

    def test_a_stranger_sees_only_health_and_version(self):
        stranger = self.server.connect(credentials=False)
        self.addCleanup(stranger.connection.close)
        for path in "/healthz", "/livez", "/readyz", "/version":
            self.assertEqual(stranger.request("GET", path).status, 200)
        for path in "/api", MAPS, "/metrics", "/muster/v1/log", "/healthz/../api", "/openapi/v3":
            self.assertEqual(stranger.request("GET", path).status, 403, path)
        self.assertEqual(self.server.folder.stat().st_mode & 0o777, 0o700)

    def test_a_bad_token_is_nobody(self):
        stranger = self.server.connect(credentials=False)
        self.addCleanup(stranger.connection.close)
        for path in MAPS, "/version":
            reply = stranger.request("GET", path, headers={"Authorization": "Bearer wrong"})
            self.assertEqual((reply.status, reply.json["reason"]), (401, "Unauthorized"), path)

    def test_a_certificate_from_another_cluster_is_nobody(self):
        other = type(self.server)(self.scratch / "other").start()
        self.addCleanup(other.stop)
        outsider = other.connect()
        outsider.tls.load_verify_locations(self.server.folder / "pki/ca.crt")
        outsider.tls.check_hostname, outsider.tls.verify_mode = False, 0
        outsider.server = self.server.client.server
        outsider.connection = outsider.connect()
        self.addCleanup(outsider.connection.close)
        self.assertEqual(outsider.request("GET", MAPS).status, 401)

    def test_junk_on_the_wire_harms_nobody(self):
        address = self.server.client.server.hostname, self.server.client.server.port
        with socket.create_connection(address) as plain:
            plain.sendall(b"GET / HTTP/1.1\r\n\r\n")
            self.assertNotIn(b"HTTP", plain.recv(100))
        with self.server.client.tls.wrap_socket(
            socket.create_connection(address), server_hostname=address[0]
        ) as secure:
            secure.sendall(b"\0\1\2 nonsense\r\n\r\n")
            self.assertIn(b"400", secure.recv(100))
        self.call("GET", f"{MAPS}/%ff", status=400)
        self.assertEqual(self.server.items(MAPS), [])

    def test_metrics_count_requests(self):
        self.call("POST", MAPS, config_map("a"))
        text = self.server.client.request("GET", "/metrics").raw.decode()
        self.assertIn(
            'apiserver_request_total{code="201",resource="configmaps",verb="POST"} 1', text
        )
        self.assertIn(f"muster_revision {self.revision()}", text)

    def test_initial_events_end_with_a_bookmark(self):
        self.call("POST", MAPS, config_map("a"))
        options = (
            "sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true"
        )
        stream = self.watch(f"{MAPS}?watch=true&{options}")
        added, bookmark = json.loads(stream.readline()), json.loads(stream.readline())
        self.assertEqual((added["type"], bookmark["type"]), ("ADDED", "BOOKMARK"))
        self.assertEqual(
            bookmark["object"]["metadata"],
            {
                "resourceVersion": str(self.revision()),
                "annotations": {"k8s.io/initial-events-end": "true"},
            },
        )
        self.call("DELETE", f"{MAPS}/a")
        self.assertEqual(json.loads(stream.readline())["type"], "DELETED")

    def test_the_old_watch_paths_and_the_last_bookmark(self):
        self.call("POST", MAPS, config_map("a"))
        self.call("POST", MAPS, config_map("b"))
        path = "/api/v1/watch/namespaces/default/configmaps/a"
        events = [*map(json.loads, self.watch(f"{path}?allowWatchBookmarks=true&timeoutSeconds=1"))]
        self.assertEqual([each["type"] for each in events], ["ADDED", "BOOKMARK"])
        self.assertEqual(events[1]["object"]["metadata"]["resourceVersion"], str(self.revision()))

    def test_protobuf_goes_out_and_comes_back(self):
        made = self.call("POST", MAPS, config_map("a", key="value"))
        body = self.server.client.request("GET", f"{MAPS}/a", headers={"Accept": PROTOBUF}).raw
        self.assertEqual(self.call("PUT", f"{MAPS}/a", body, {"Content-Type": PROTOBUF}), made)
        stream = self.watch(f"{MAPS}?watch=true", {"Accept": PROTOBUF})
        frame = stream.read(struct.unpack(">I", stream.read(4))[0])
        self.assertTrue(frame.startswith(b"\x0a\x05ADDED") and frame.endswith(body))

    def test_a_watcher_that_stops_reading_misses_nothing(self):
        self.call("POST", MAPS, config_map("a"))
        first = self.revision()
        stream = self.watch(f"{MAPS}?watch=true&resourceVersion={first}&labelSelector=!gone")
        for number in range(300):  # Far more than the buffers hold.
            self.call("PUT", f"{MAPS}/a", config_map("a", value=f"{number:100000}"))
        self.call("PATCH", f"{MAPS}/a", {"metadata": {"labels": {"gone": "yes"}}}, MERGE)
        events = [json.loads(stream.readline()) for _ in range(301)]
        versions = [int(each["object"]["metadata"]["resourceVersion"]) for each in events]
        self.assertEqual(versions, list(range(first + 1, first + 302)))
        self.assertEqual(events[-1]["type"], "DELETED")

    def test_watches_and_pages_go_on_after_a_restart(self):
        for name in "abc":
            self.call(
                "POST", f"{DEFAULT}/secrets", {"metadata": {"name": name}, "data": {"k": "dg=="}}
            )
        page = self.call("GET", f"{DEFAULT}/secrets?limit=1")["metadata"]
        self.call("DELETE", f"{DEFAULT}/secrets/b")
        self.server.stop()
        self.server.start("--controllers=none")
        rest = self.server.items(f"{DEFAULT}/secrets?continue={page['continue']}")
        self.assertEqual([each["data"] for each in rest], [{"k": "dg=="}] * 2)
        stream = self.watch(
            f"{DEFAULT}/secrets?watch=true&resourceVersion={page['resourceVersion']}"
        )
        event = json.loads(stream.readline())
        self.assertEqual((event["type"], event["object"]["data"]), ("DELETED", {"k": "dg=="}))

    def test_pod_security_is_enforced(self):
        self.call("POST", f"{DEFAULT}/serviceaccounts", {"metadata": {"name": "default"}})
        labels = {"pod-security.kubernetes.io/enforce": "baseline"}
        self.call("PATCH", DEFAULT, {"metadata": {"labels": labels}}, MERGE)
        reply = self.call("POST", f"{DEFAULT}/pods", pod("host", hostPID=True), status=403)
        self.assertIn('violates PodSecurity "baseline:latest"', reply["message"])
        self.call("POST", f"{DEFAULT}/pods", pod("plain"))
        self.assertEqual(self.server.names(f"{DEFAULT}/pods"), ["plain"])

    def test_a_quota_is_enforced(self):
        quotas, hard = f"{DEFAULT}/resourcequotas", {"configmaps": "1"}
        self.call("POST", quotas, {"metadata": {"name": "q"}, "spec": {"hard": hard}})
        status = {"hard": hard, "used": {"configmaps": "0"}}  # As the controller would write.
        self.call("PATCH", f"{quotas}/q/status", {"status": status}, MERGE)
        self.call("POST", MAPS, config_map("a"))
        reply = self.call("POST", MAPS, config_map("b"), status=403)
        self.assertIn("exceeded quota: q", reply["message"])
        self.assertEqual(self.call("GET", f"{quotas}/q")["status"]["used"], hard)

    def test_a_rule_that_cannot_be_enforced_is_refused_by_name(self):
        path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
        schema = {"type": "object", "x-kubernetes-validations": [{"rule": "self.isLucky()"}]}
        reply = self.call("POST", path, widgets(schema), status=422)
        self.assertIn("isLucky", reply["message"])
        self.assertEqual(self.server.items(path), [])

    def test_huge_requests_saturate(self):
        self.server.stop()
        self.server.start("--machines=a", "--health-check-minions=false")
        eventually(lambda: self.server.items(f"{DEFAULT}/serviceaccounts"))
        huge = {"cpu": "1e30", "memory": "8Ei"}
        for name in "ab":
            self.call("POST", f"{DEFAULT}/pods", pod(name, huge, nodeName="a"))
        self.call("POST", f"{DEFAULT}/pods", pod("small", {"cpu": "1m", "memory": "1"}))

        def small():
            return self.call("GET", f"{DEFAULT}/pods/small")

        why = eventually(lambda: small()["status"].get("conditions"))[0]["message"]
        self.assertIn("1 Insufficient cpu, 1 Insufficient memory", why)
        for name in "ab":
            self.call("DELETE", f"{DEFAULT}/pods/{name}?gracePeriodSeconds=0")
        eventually(lambda: small()["spec"].get("nodeName"))


if __name__ == "__main__":
    unittest.main()
