"""A small HTTPS client for any Kubernetes API server, configured from a kubeconfig."""

import base64
import functools
import http.client
import json
import shutil
import ssl
import subprocess
import tempfile
import urllib.parse
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@functools.cache
def kubectl() -> str:
    """The stock kubectl, installed on first use; without micromamba, the one on PATH."""
    if not shutil.which("micromamba"):
        return "kubectl"
    stock = Path(__file__).resolve().parents[2] / "tools" / "stock" / "stock"
    return subprocess.check_output([stock, "install"], text=True).strip() + "/kubectl"


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    raw: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.raw)


class Client:
    """One keep-alive connection, for one thread. `credentials=False` drops the kubeconfig's user."""

    def __init__(self, kubeconfig: str, credentials: bool = True) -> None:
        view = [kubectl(), "--kubeconfig", kubeconfig, "config", "view", "--raw", "--flatten", "--minify", "-o", "json"]
        config = json.loads(subprocess.check_output(view))
        cluster = config["clusters"][0]["cluster"]
        user = config["users"][0]["user"] if credentials else {}
        self.server = urllib.parse.urlsplit(cluster["server"])
        self.tls = ssl.create_default_context(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
        self.headers = {"User-Agent": "conformance", "Accept": "application/json"}
        if "token" in user:
            self.headers["Authorization"] = f"Bearer {user['token']}"
        if "client-certificate-data" in user:
            with tempfile.NamedTemporaryFile() as pem:
                pem.write(b"\n".join(base64.b64decode(user[f"client-{part}-data"]) for part in ("certificate", "key")))
                pem.flush()
                self.tls.load_cert_chain(pem.name)
        self.connection = self.connect()

    def connect(self, timeout: float = 30) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection(self.server.netloc, context=self.tls, timeout=timeout)

    def request(self, method: str, path: str, body: Any = None, headers: dict[str, str] | None = None) -> Reply:
        """Sends `body` as it is if it is text or bytes, and as JSON otherwise."""
        sent = self.headers | ({} if body is None else {"Content-Type": "application/json"}) | (headers or {})
        if isinstance(body, str):
            body = body.encode()
        elif body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        try:
            self.connection.request(method, self.server.path + path, body, sent)
            response = self.connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        except (OSError, http.client.HTTPException):
            self.connection.close()
            raise

    def stream(self, path: str, headers: dict[str, str] | None = None, timeout: float = 30) -> http.client.HTTPResponse:
        """Opens a watch on a connection of its own. Read it by lines, then close it."""
        connection = self.connect(timeout)
        connection.request("GET", self.server.path + path, headers=self.headers | (headers or {}))
        return connection.getresponse()
