"""An HTTPS server on loopback that answers with JSON, for the control plane to call."""

import base64
import http.server
import json
import ssl
import threading
from dataclasses import dataclass
from email.message import Message
from typing import Any

from certificates import openssl_req


@dataclass
class Call:
    method: str
    path: str
    headers: Message
    body: Any
    peer: Any  # The client's certificate, if one was asked for.


class JsonServer(http.server.ThreadingHTTPServer):
    """`answer(call)` returns a status and a document. Use it as a context manager."""

    daemon_threads = True

    def __init__(self, folder, answer, names="DNS:localhost,IP:127.0.0.1", client_ca=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer, self.port = answer, self.server_address[1]
        key, certificate = (folder / f"{self.port}.{part}" for part in ("key", "crt"))
        pem = openssl_req(key, "/CN=test", "-x509", "-addext", "subjectAltName=" + names)
        certificate.write_text(pem)
        self.ca_bundle = base64.b64encode(pem.encode()).decode()
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, key)
        if client_ca:
            tls.load_verify_locations(cadata=client_ca)
            tls.verify_mode = ssl.CERT_OPTIONAL
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A caller that gives up or distrusts the certificate is part of the tests."""


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def serve(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        peer = self.connection.getpeercert()
        call = Call(self.command, self.path, self.headers, json.loads(raw or "null"), peer)
        status, document = self.server.answer(call)
        body = json.dumps(document).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def log_message(self, *_):
        pass
