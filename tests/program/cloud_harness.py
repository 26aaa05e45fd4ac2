"""What the tests of clouds share. Every address that they give Muster is on loopback."""

import json
import os
import socket
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock
from urllib.parse import parse_qsl, urlsplit

from harness import MUSTER, ServerTest, eventually, kube, run

SECRET = "s3cr3t/+value"
WELL_KNOWN = (
    "topology.kubernetes.io/region",
    "topology.kubernetes.io/zone",
    "node.kubernetes.io/instance-type",
)


@dataclass
class Asked:
    method: str
    path: str
    fields: dict  # Of the query and of a form.
    headers: object
    body: str


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as held:
        return held.getsockname()[1]


class Fake:
    """A server whose `answer` returns a status, a body and perhaps headers."""

    def __init__(self):
        self.asked = []
        self.next_replies = []  # Sent instead of the next answers.
        fake = self

        class Handler(BaseHTTPRequestHandler):
            def reply(self):
                url = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                fields = dict(parse_qsl(url.query) + parse_qsl(body))
                asked = Asked(self.command, url.path, fields, self.headers, body)
                fake.asked.append(asked)
                queued = fake.next_replies
                status, content, *headers = queued.pop(0) if queued else fake.answer(asked)
                data = (content if isinstance(content, str) else json.dumps(content)).encode()
                try:
                    self.send_response(status)
                    for name, value in dict(*headers, **{"Content-Length": len(data)}).items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(data)
                except ConnectionError:
                    pass  # Muster has stopped.

            do_GET = do_POST = do_PUT = reply

            def log_message(self, *_):
                pass

        self.http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.http.server_port}"
        threading.Thread(target=self.http.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self.http.shutdown()
        self.http.server_close()

    def count(self, ending):
        return sum(asked.path.endswith(ending) for asked in self.asked)


class CloudTest(ServerTest):
    """Hides the user's own cloud settings."""

    provider = None

    def setUp(self):
        super().setUp()
        kube.kubectl()  # It is sought once, in the real home.
        bare = {"PATH": os.environ["PATH"], "HOME": str(self.scratch)}
        self.enterContext(mock.patch.dict(os.environ, bare, clear=True))

    def serve(self, fake):
        self.addCleanup(fake.close)
        return fake

    def flags(self, *more):
        always = "--health-check-minions=false", "--minion-cache-ttl=100ms"
        return f"--cloud-provider={self.provider}", *always, *more

    def start(self, *flags):
        self.server.start(*self.flags(*flags))

    def assert_refused(self, *words, flags=(), status=1):
        folder = self.scratch / "refused"
        command = MUSTER, "serve", "--data-dir", folder, "--listen=127.0.0.1:0"
        message = run(*command, *self.flags(*flags), status=status).stderr
        self.assertEqual(len(message.splitlines()), 1, message)
        for word in words:
            self.assertIn(word, message)
        self.assertNotIn(SECRET, message)
        self.assertFalse(folder.exists())

    def nodes(self):
        return self.server.names("/api/v1/nodes")

    def await_nodes(self, *names):
        eventually(lambda: self.nodes() == list(names), 60)

    def node(self, name):
        return self.server.call("GET", f"/api/v1/nodes/{name}")

    def assert_node(self, name, provider_id, labels, addresses, capacity):
        node = self.node(name)
        self.assertEqual(node["spec"]["providerID"], provider_id)
        self.assertEqual([node["metadata"]["labels"].get(key) for key in WELL_KNOWN], labels)
        found = [f"{each['type']} {each['address']}" for each in node["status"]["addresses"]]
        self.assertEqual(found, [*addresses, f"Hostname {name}"])
        self.assertEqual(node["status"]["capacity"], capacity | {"pods": "110"})

    def source(self):
        return self.server.call("GET", "/muster/v1/minions")["sources"][self.provider]

    def await_error(self, words):
        eventually(lambda: words in self.source()["error"], 60)

    def await_listings(self, fake, ending, more=5):
        """More than a removal takes."""
        wanted = fake.count(ending) + more
        eventually(lambda: fake.count(ending) >= wanted, 60)

    def assert_untouched(self, *names):
        self.assertEqual(self.nodes(), list(names))
        for name in names:
            self.assertNotIn("muster/unlisted", str(self.node(name)["spec"]))
