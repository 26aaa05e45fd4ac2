"""Kubeconfigs as people have them."""

import base64
import json
import os
import select
import socket
import sys
import threading
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from fake_source import FakeSource, kubeconfig
from harness import MUSTER, ServerTest, run

V1 = "client.authentication.k8s.io/v1"
# Prints the next of the statuses in $STATUSES, and notes what it was told.
PLUGIN = f"""#!{sys.executable}
import json, os, sys
told = json.loads(os.environ["KUBERNETES_EXEC_INFO"])
with open(sys.argv[1], "a+") as calls:
    print(json.dumps(told), file=calls)
    calls.seek(0)
    statuses = json.loads(os.environ["STATUSES"])
    status = statuses[min(len(calls.readlines()), len(statuses)) - 1]
print(json.dumps({{"apiVersion": told["apiVersion"], "kind": "ExecCredential", "status": status}}))
"""


class Tunnel(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_CONNECT(self):
        self.server.asked.append(self.path)
        with socket.create_connection(self.server.target) as far:
            self.send_response(200)
            self.end_headers()
            other = {far: self.connection, self.connection: far}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


class KubeconfigTest(ServerTest):
    def setUp(self):
        super().setUp()
        self.source = FakeSource(self.scratch)
        self.addCleanup(self.source.stop)
        self.source.token = "sesame"

    def get(self, *flags, status=0, **options):
        done = run(MUSTER, "get", "pods", "-o", "json", *flags, status=status, **options)
        self.assertNotIn("sesame", done.stdout + done.stderr)
        return done.stderr

    def get_as(self, user, cluster=None, status=0):
        path = self.write("config", kubeconfig(cluster or self.source.cluster(), user))
        return self.get("--kubeconfig", path, status=status)

    def plugin(self, *statuses, **more):
        self.write("plugin", PLUGIN).chmod(0o700)
        calls = self.write("calls", "")
        env = [{"name": "STATUSES", "value": json.dumps(statuses)}]
        command = {"apiVersion": V1, "command": "./plugin", "args": [str(calls)], "env": env}
        return {"exec": command | more}

    def calls(self):
        return [json.loads(line) for line in (self.scratch / "calls").read_text().splitlines()]

    def test_server_name_path_and_relative_files(self):
        self.write("token", "sesame\r\n")
        self.get_as({"tokenFile": "token", "as": "ann", "as-groups": ["a", "b"]})
        path, headers = self.source.requests[-1]
        self.assertTrue(path.startswith("/clusters/one/api/v1/namespaces/default/pods"))
        self.assertEqual(headers["Host"], f"127.0.0.1:{self.source.http.server_port}")
        self.assertEqual(headers.get_all("Impersonate-Group"), ["a", "b"])

    def test_the_certificate_is_checked_unless_that_is_turned_off(self):
        user, cluster = {"token": "sesame"}, self.source.cluster()
        self.assertIn(
            "other.test", self.get_as(user, cluster | {"tls-server-name": "other.test"}, 1)
        )
        bare = {"server": cluster["server"]}
        self.assertIn("certificate", self.get_as(user, bare, 1))
        self.get_as(user, bare | {"insecure-skip-tls-verify": True})

    def test_lists_are_merged_and_a_context_can_be_chosen(self):
        cluster = self.source.cluster()
        first = self.write("first", kubeconfig(cluster, {"token": "wrong"}, "a"))
        second = self.write("second", kubeconfig(cluster, {"token": "sesame"}, "b", namespace="x"))
        files = [self.scratch / "missing", self.write("empty", ""), first, second]
        env = os.environ | {"KUBECONFIG": ":".join(map(str, files))}
        self.assertIn("does not accept the credentials", self.get(env=env, status=1))
        self.get("--context", "b", env=env)
        self.assertIn("/namespaces/x/pods", self.source.requests[-1][0])
        self.assertIn('no context "c"; it has "a", "b"', self.get("--context=c", env=env, status=1))

    def test_a_plugin_runs_once_while_its_token_lasts(self):
        self.get_as(
            self.plugin({"token": "sesame"}, apiVersion=V1 + "beta1", provideClusterInfo=True)
        )
        [told] = self.calls()
        self.assertEqual(told["spec"]["cluster"]["tls-server-name"], "fake.test")

    def test_a_plugin_runs_again_after_expiry_or_refusal(self):
        expired = {"token": "sesame", "expirationTimestamp": "2020-01-01T00:00:00Z"}
        for first in expired, {"token": "revoked"}:
            self.get_as(self.plugin(first, {"token": "sesame"}))
            self.assertEqual(len(self.calls()), 2)

    def test_a_plugin_can_give_a_certificate(self):
        self.server.start()
        own = json.loads(self.server.kubectl("config", "view", "--raw", "-o", "json"))
        user, cluster = own["users"][0]["user"], own["clusters"][0]["cluster"]
        status = {
            f"client{part.title()}Data": base64.b64decode(user[f"client-{part}-data"]).decode()
            for part in ("certificate", "key")
        }
        self.get_as(self.plugin(status), cluster)

    def test_proxy(self):
        proxy = ThreadingHTTPServer(("127.0.0.1", 0), Tunnel)
        proxy.asked, proxy.target = [], self.source.http.server_address
        threading.Thread(target=proxy.serve_forever, args=[0.02], daemon=True).start()
        self.addCleanup(proxy.server_close)
        self.addCleanup(proxy.shutdown)
        through = {"proxy-url": f"http://127.0.0.1:{proxy.server_port}"}
        self.get_as({"token": "sesame"}, self.source.cluster() | through)
        self.assertEqual(set(proxy.asked), {f"127.0.0.1:{self.source.http.server_port}"})

    def test_what_cannot_work_is_named(self):
        absent = {"apiVersion": V1, "command": "./absent", "installHint": "Install it."}
        for user, message in [
            ({"auth-provider": {"name": "gcp"}}, "does not support auth-provider"),
            ({"username": "ann", "password": "sesame"}, "username and password"),
            ({"token": "sesame\nX: y"}, "control characters"),
            ({"tokenFile": "absent"}, "absent: No such file"),
            ({"exec": absent}, "Install it."),
            ({"exec": absent | {"apiVersion": V1 + "alpha1"}}, "exec.apiVersion must be"),
            ({"exec": absent | {"command": "false"}}, "failed with status 1"),
            ({"exec": absent | {"command": "echo", "args": ["sesame"]}}, "did not print"),
        ]:
            self.assertIn(message, self.get_as(user, status=1))


if __name__ == "__main__":
    unittest.main()
