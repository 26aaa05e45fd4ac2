"""A tiny API server on loopback, which misbehaves as a test tells it to."""

import json
import queue
import ssl
import threading
import urllib.parse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import run

KINDS = {"pods": "Pod", "secrets": "Secret", "configmaps": "ConfigMap"}
PAGE_SIZE = 2


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def reply(self, body, code=200):
        data = json.dumps(body).encode()
        self.send_response(code)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        source = self.server.source
        url = urllib.parse.urlsplit(self.path)
        query = dict(urllib.parse.parse_qsl(url.query))
        source.requests.append((self.path, self.headers))
        path = url.path.removeprefix(source.prefix)
        plural = path.removeprefix("/api/v1/")
        if source.token and self.headers["Authorization"] != f"Bearer {source.token}":
            self.reply({"message": "Unauthorized"}, 401)
        elif source.is_down or not url.path.startswith(source.prefix):
            self.reply({"message": "down for now"}, 503)
        elif path == "/apis":
            self.reply({"groups": []})
        elif path == "/api/v1":
            common = {"namespaced": True, "verbs": ["list", "watch"]}
            self.reply({"resources": [{"name": n, "kind": k} | common for n, k in KINDS.items()]})
        elif plural == "namespaces/kube-system":
            self.reply({"metadata": {"uid": source.uid}})
        elif "watch" in query:
            self.watch(source, plural, query["resourceVersion"])
        else:
            items, first = source.items.get(plural, []), int(query.get("continue", 0))
            end = first + PAGE_SIZE
            more = {"continue": str(end)} if end < len(items) else {}
            metadata = {"resourceVersion": source.version} | more
            self.reply({"metadata": metadata, "items": items[first:end]})

    def watch(self, source, plural, version):
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        parts = queue.Queue()
        source.watches[plural].put((version, parts))
        while (part := parts.get()) is not None:
            data = part if isinstance(part, bytes) else json.dumps(part).encode() + b"\n"
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.close_connection = True  # Without the last chunk, as when a network fails.


class FakeSource:
    """Its certificate names only `fake.test`, and it serves under a path."""

    def __init__(self, folder):
        self.uid, self.version, self.prefix = "first", "10", "/clusters/one"
        self.token, self.is_down = None, False
        self.items, self.requests = {}, []
        self.watches = {plural: queue.Queue() for plural in KINDS}
        self.certificate, key = folder / "fake.crt", folder / "fake.key"
        making = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
        names = "-subj /CN=fake -addext subjectAltName=DNS:fake.test"
        run(*making.split(), *names.split(), "-keyout", key, "-out", self.certificate)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.certificate, key)
        self.http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.http.socket = tls.wrap_socket(self.http.socket, server_side=True)
        self.http.source = self
        self.http.handle_error = lambda *_: None  # Clients hang up.
        threading.Thread(target=self.http.serve_forever, args=[0.02], daemon=True).start()

    def stop(self):
        self.http.shutdown()
        self.http.server_close()

    def cluster(self):
        """Its entry in a kubeconfig that is beside its certificate."""
        return {
            "server": f"https://127.0.0.1:{self.http.server_port}{self.prefix}/",
            "certificate-authority": self.certificate.name,
            "tls-server-name": "fake.test",
        }

    def next_watch(self, plural):
        """Waits for one. Returns its version, and a queue that takes events, bytes or None."""
        return self.watches[plural].get(timeout=30)


def kubeconfig(cluster, user=None, name="main", **context):
    config = {
        "current-context": name,
        "contexts": [{"name": name, "context": {"cluster": name, "user": name} | context}],
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": user or {}}],
    }
    return json.dumps(config)
