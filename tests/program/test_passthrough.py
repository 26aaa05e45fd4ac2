"""Requests that pass through to a kubelet, here a fake one on loopback."""

import http.client
import http.server
import json
import ssl
import threading
import unittest

from certificates import REQUESTS, SERVING, approve, node_subject, openssl_req, signing_request
from harness import DEFAULT, MERGE, ServerTest, eventually, pod, run

NODE = "/api/v1/nodes/a"
POD = DEFAULT + "/pods/web"
UPGRADE = {"Connection": "Upgrade", "Upgrade": "websocket"}
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
SWITCHED = b"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
FLOOD_BYTES = 256 << 20


def sending(data):
    return lambda connection: connection.sendall(data)


def flood(connection):
    """Sends until the peer stops taking it, and returns how much it took."""
    connection.settimeout(2)
    sent = 0
    try:
        while sent < FLOOD_BYTES:
            sent += connection.send(bytes(1 << 16))
    except TimeoutError:
        pass
    return sent


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.caller = self.connection.getpeercert()["subject"][-1][0][1]
        self.server.seen.append(self)
        self.server.answer(self.connection)

    do_POST = do_HEAD = do_GET


class FakeKubelet(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.seen = []
        self.tls = None
        self.answer = sending(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")
        threading.Thread(target=self.serve_forever, args=[0.02]).start()

    def finish_request(self, request, address):
        with self.tls.wrap_socket(request, server_side=True) as connection:
            Handler(connection, address, self)

    def handle_error(self, *_):
        pass  # The server hangs up on a kubelet that it does not trust.


class PassthroughTest(ServerTest):
    def setUp(self):
        super().setUp()
        self.server.start()
        self.kubelet = self.enterContext(FakeKubelet())
        self.addCleanup(self.kubelet.shutdown)
        self.key = self.scratch / "key"
        self.use_self_signed()
        self.add_node()
        eventually(lambda: self.server.items(DEFAULT + "/serviceaccounts"))
        self.server.call("POST", DEFAULT + "/pods", pod("web", nodeName="a"))

    def add_node(self):
        status = {
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": self.kubelet.server_port}},
        }
        self.server.call("POST", "/api/v1/nodes", {"metadata": {"name": "a"}, "status": status})

    def use(self, certificate):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.write("certificate", certificate), self.key)
        tls.load_verify_locations(self.server.folder / "pki/ca.crt")
        tls.verify_mode = ssl.CERT_REQUIRED
        self.kubelet.tls = tls

    def use_self_signed(self):
        self.use(openssl_req(self.key, "/CN=a@1", "-x509"))

    def use_signed(self, node):
        request = signing_request(self.key, "kubelet-serving", node_subject(node), SERVING, "DNS:a")
        self.use(
            approve(self.server, self.server.call("POST", REQUESTS, request)["metadata"]["name"])
        )

    def get(self, path, headers=None, status=200):
        reply = self.server.client.request("GET", path, headers=headers)
        self.assertEqual(reply.status, status, reply.raw)
        return reply.raw.decode()

    def seen(self):
        """What the tests have asked for, without the server's own probes."""
        return [
            each for each in self.kubelet.seen if each.path not in ("/healthz", "/metrics/resource")
        ]

    def tunnel(self, path):
        connection = self.server.client.connect()
        self.addCleanup(connection.close)
        connection.request("GET", path, headers=UPGRADE)
        head = b""
        while not head.endswith(b"\r\n\r\n"):
            head += connection.sock.recv(1) or self.fail(head)
        self.assertIn(b" 101 ", head)
        return connection.sock

    def test_the_first_certificate_is_pinned_until_the_node_is_deleted(self):
        self.assertEqual(self.get(POD + "/log"), "ok")
        self.server.stop(kill=True)
        self.use_self_signed()
        self.server.start()
        self.assertIn("kubectl delete node a", self.get(POD + "/log", status=503))
        self.assertEqual(len(self.seen()), 1)
        self.server.call("DELETE", NODE)
        self.add_node()
        self.get(NODE + "/proxy/pods")

    def test_a_signed_certificate_needs_no_pin_but_the_node_s_name(self):
        for _ in range(2):
            self.use_signed("a")
            self.get(POD + "/log")
        self.use_signed("b")
        self.assertIn("system:node:b", self.get(POD + "/log", status=503))
        self.use_self_signed()
        self.assertIn("pinned", self.get(POD + "/log", status=503))

    def test_the_server_s_own_name_is_never_a_kubelet_s(self):
        self.use(openssl_req(self.key, "/CN=muster", "-x509"))
        self.assertIn("API server itself", self.get(POD + "/log", status=503))
        self.assertEqual(self.seen(), [])

    def test_a_pin_is_collected_with_its_node(self):
        self.get(POD + "/log")
        self.server.call("DELETE", NODE)

        def changes():
            lines = map(json.loads, self.server.muster("log", "-o", "json").stdout.splitlines())
            return [line["type"] for line in lines if line["object"]["kind"] == "KubeletPin"]

        eventually(lambda: changes() == ["ADDED", "DELETED"])

    def test_targets_are_rewritten(self):
        for asked, sent in {
            f"{POD}/log?follow=true&tailLines=3&x=1": (
                "/containerLogs/default/web/c?follow=true&tailLines=3"
            ),
            f"{POD}/exec?command=a%20b&command=c&stdout=True&stdin=false": (
                "/exec/default/web/c?output=1&command=a%20b&command=c"
            ),
            POD + "/attach?stdin=1&tty=1&container=c": "/attach/default/web/c?input=1&tty=1",
            POD + "/portforward?ports=80,81": "/portForward/default/web?port=80,81",
            NODE + "/proxy/logs/a%0D%0Ab/?q=1": "/logs/a%0D%0Ab/?q=1",
            NODE + "/proxy": "/",
        }.items():
            self.get(asked, UPGRADE)
            self.assertEqual(self.seen()[-1].path, sent)

    def test_the_caller_s_credentials_stay_behind(self):
        headers = {
            "Authorization": "Bearer secret",
            "Impersonate-User": "secret",
            "Impersonate-Group": "system:masters",
            "Sec-WebSocket-Protocol": "base64url.bearer.authorization.k8s.io.secret, v4",
        }
        self.server.client.request("POST", NODE + "/proxy/run", "body", headers)
        seen = self.seen()[-1]
        self.assertNotRegex(str(seen.headers), "secret|masters")
        self.assertEqual(seen.headers["sec-websocket-protocol"], "v4")
        self.assertEqual((seen.caller, seen.body), ("system:muster:kubelet-client", b"body"))

    def test_reading_does_not_grant_running(self):
        resources = "--resource=pods/log,pods/exec,pods/attach,pods/portforward,nodes/proxy"
        sessions = [f"{POD}/{each}?stdout=1" for each in ("exec", "attach", "portforward")]
        ann = {"Impersonate-User": "ann"}
        self.get(POD + "/log", ann, status=403)
        for verb, status in (("get", 403), ("create", 200)):
            self.server.kubectl("create", "clusterrole", verb, "--verb", verb, resources)
            self.server.kubectl(
                "create", "clusterrolebinding", verb, "--clusterrole", verb, "--user=ann"
            )
            self.get(POD + "/log", ann)
            self.get(NODE + "/proxy/pods", ann)
            for path in (*sessions, NODE + "/proxy/exec/default/web/c"):
                self.get(path, ann | UPGRADE, status)

    def test_refusals(self):
        self.server.call("POST", DEFAULT + "/pods", pod("unbound", schedulerName="none"))
        for path, status, words in (
            (DEFAULT + "/pods/absent/log", 404, "not found"),
            (DEFAULT + "/pods/unbound/log", 400, "does not have a host"),
            (POD + "/log?container=d", 400, "not valid"),
            (POD + "/log?tailLines=-1", 400, "tailLines"),
            (POD + "/exec?stdout=1", 400, "Upgrade"),
            (POD + "/proxy/", 400, "no IP address"),
            (NODE + ":65536/proxy/", 400, "port"),
            ("/api/v1/nodes/ftp:a:21/proxy/", 400, "SCHEME"),
            ("/at/0s" + POD + "/log", 400, "past"),
        ):
            self.assertIn(words, self.get(path, status=status))
        self.server.call("DELETE", POD + "/log", status=405)
        self.assertEqual(self.seen(), [])
        address = {"status": {"addresses": [{"type": "InternalIP", "address": "a\r\nb"}]}}
        self.server.call("PATCH", NODE + "/status", address, MERGE)
        self.assertIn("neither", self.get(POD + "/log", status=400))

    def test_answers_of_every_shape(self):
        for answer, status, words in (
            (b"HTTP/1.0 200 OK\r\n\r\nto the end", 200, "to the end"),
            (
                b"HTTP/1.1 100 Continue\r\n\r\n" + CHUNKED + b"2\r\nab\r\n1\r\nc\r\n0\r\n\r\n",
                200,
                "abc",
            ),
            (b"HTTP/1.1 400 Bad\r\n\r\nis waiting", 400, '"message":"is waiting"'),
            (b"HTTP/1.1 401 No\r\n\r\n", 500, "clientCAFile"),
            (b"", 503, "closed"),
            (b"SSH-2.0\r\n\r\n", 503, "HTTP"),
            (b"HTTP/1.1 200 OK\r\nA: " + b"a" * 100000, 503, "HTTP"),
            (SWITCHED, 503, "unasked"),
        ):
            self.kubelet.answer = sending(answer)
            self.assertIn(words, self.get(POD + "/log", status=status))

    def test_a_redirect_stays_within_the_proxy(self):
        self.kubelet.answer = sending(
            b"HTTP/1.1 302 Found\r\nLocation: /b\r\nContent-Length: 0\r\n\r\n"
        )
        for method in ("HEAD", "GET"):
            reply = self.server.client.request(method, NODE + "/proxy/a")
            self.assertEqual((reply.status, reply.headers["location"]), (302, NODE + "/proxy/b"))

    def test_a_broken_stream_does_not_pass_for_a_whole_one(self):
        for answer in (CHUNKED + b"2\r\nab\r\n", b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nab"):
            self.kubelet.answer = sending(answer)
            with self.assertRaises(http.client.IncompleteRead):
                self.get(POD + "/log")
            self.assertIn(
                "INTERNAL_ERROR",
                run(*self.server.kubectl_command(), "logs", "web", status=1).stderr,
            )

    def test_a_client_that_leaves_frees_the_kubelet(self):
        freed = threading.Event()
        self.kubelet.answer = lambda peer: (
            peer.sendall(CHUNKED + b"2\r\na\n\r\n"),
            peer.recv(1),
            freed.set(),
        )
        with self.server.client.stream(POD + "/log?follow=1", {"Connection": "close"}) as stream:
            self.assertEqual(stream.readline(), b"a\n")
        eventually(freed.is_set)

    def test_a_tunnel_carries_bytes_both_ways_until_one_end_closes(self):
        self.kubelet.answer = lambda peer: (
            peer.sendall(SWITCHED + b"<"),
            peer.sendall(peer.recv(9)),
        )
        tunnel = self.tunnel(POD + "/exec?stdin=1")
        tunnel.sendall(b"GET /\0")
        self.assertEqual(b"".join(iter(lambda: tunnel.recv(9), b"")), b"<GET /\0")

    def test_an_end_that_does_not_read_holds_the_other_back_and_loses_nothing(self):
        peers, done = [], threading.Event()
        self.addCleanup(done.set)
        self.kubelet.answer = lambda peer: (peer.sendall(SWITCHED), peers.append(peer), done.wait())
        for direction in (1, -1):
            peers.clear()
            ends = self.tunnel(POD + "/exec?stdin=1"), eventually(lambda: peers)[0]
            sender, receiver = ends[::direction]
            left = flood(sender)
            self.assertLess(left, FLOOD_BYTES / 4)
            while left > 0:
                left -= len(receiver.recv(1 << 16) or self.fail("the tunnel ended"))


class SimulatedTest(ServerTest):
    def test_nothing_is_dialled(self):
        self.server.start("--simulate", "--machines", "a")
        eventually(lambda: self.server.items(DEFAULT + "/serviceaccounts"))
        eventually(lambda: self.server.items("/api/v1/nodes"))
        self.server.call("POST", DEFAULT + "/pods", pod("web", nodeName="a"))
        for words in (
            ["logs", "web"],
            ["exec", "web", "--", "ls"],
            ["get", "--raw", NODE + "/proxy/"],
        ):
            self.assertIn(
                "no container runs", run(*self.server.kubectl_command(), *words, status=1).stderr
            )
        served = {each["name"] for each in self.server.call("GET", "/api/v1")["resources"]}
        self.assertLessEqual({"pods/log", "pods/exec", "nodes/proxy", "services/proxy"}, served)


if __name__ == "__main__":
    unittest.main()
