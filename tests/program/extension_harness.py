"""A cluster for the tests of extensions: Muster, or stock Kubernetes if STOCK=1.

    STOCK=1 python3 tests/program/test_webhooks.py

Each test has a namespace of its own. On Muster it has a server of its own too, while stock is slow
to start and so is shared by a module's tests.
"""

import functools
import itertools
import os
import shutil
import tempfile
import threading
import unittest
from pathlib import Path

from certificates import openssl_req
from harness import ROOT, Server, ServerTest, eventually, run
from loopback import JsonServer

ON_STOCK = os.environ.get("STOCK") == "1"
muster_only = unittest.skipIf(ON_STOCK, "only Muster does this")
SERIALS = itertools.count(1)


def front_proxy_flags(folder):
    """Makes the certificate with which stock introduces its callers to other API servers."""
    authority, authority_key = folder / "front-ca.crt", folder / "front-ca.key"
    certificate, key = folder / "front.crt", folder / "front.key"
    authority.write_text(openssl_req(authority_key, "/CN=front-ca", "-x509"))
    signed = ["-x509", "-CA", authority, "-CAkey", authority_key]
    certificate.write_text(openssl_req(key, "/CN=front-proxy", *signed))
    return [
        f"--proxy-client-cert-file={certificate}",
        f"--proxy-client-key-file={key}",
        f"--requestheader-client-ca-file={authority}",
        "--requestheader-allowed-names=front-proxy",
        "--requestheader-username-headers=X-Remote-User",
        "--requestheader-uid-headers=X-Remote-Uid",
        "--requestheader-group-headers=X-Remote-Group",
        "--requestheader-extra-headers-prefix=X-Remote-Extra-",
    ]


@functools.cache
def stock_folder():
    """Starts stock, which then runs until the module's last test has ended."""
    stock = ROOT / "tools" / "stock" / "stock"
    scratch = Path(tempfile.mkdtemp(prefix="muster-test-"))
    folder = scratch / "stock"
    unittest.addModuleCleanup(stock_folder.cache_clear)
    unittest.addModuleCleanup(shutil.rmtree, scratch)
    unittest.addModuleCleanup(run, stock, "down", folder)
    flags = {
        "APISERVER_FLAGS": " ".join(front_proxy_flags(scratch)),
        # Or the scheduler and the controllers would be taken for the tests' own user.
        "CONTROLLERS_FLAGS": "--use-service-account-credentials",
    }
    run(stock, "up", folder, "scheduler", "controllers", env=os.environ | flags)
    return folder


class ExtensionTest(ServerTest):
    flags = ()  # Of `muster serve`.

    def setUp(self):
        super().setUp()
        if ON_STOCK:
            self.server = Server(stock_folder())
            self.server.client = self.server.connect()
            self.addCleanup(self.server.client.connection.close)
        else:
            self.server.start(*self.flags)
        self.call, self.request = self.server.call, self.server.client.request
        self.namespace = f"test-{next(SERIALS)}"
        self.core = f"/api/v1/namespaces/{self.namespace}"
        self.call("POST", "/api/v1/namespaces", {"metadata": {"name": self.namespace}})
        eventually(lambda: self.server.names(f"{self.core}/serviceaccounts"))
        self.released = threading.Event()  # What a server that hangs waits for.
        self.addCleanup(self.released.set)

    def create(self, path, body):
        """Creates what would otherwise outlive the test on stock."""
        created = self.call("POST", path, body)
        if ON_STOCK:
            self.addCleanup(self.request, "DELETE", f"{path}/{created['metadata']['name']}")
        return created

    def serve(self, answer, **options):
        """Starts a server whose certificate suits both its address and `self.service()`."""
        options.setdefault("names", f"IP:127.0.0.1,DNS:backend.{self.namespace}.svc")
        return self.enterContext(JsonServer(self.scratch, answer, **options))

    def service(self, port, **more):
        """Makes a Service that leads to loopback, and returns a reference to it."""
        spec = {"type": "ExternalName", "externalName": "localhost"}
        self.call("POST", f"{self.core}/services", {"metadata": {"name": "backend"}, "spec": spec})
        return {"namespace": self.namespace, "name": "backend", "port": port} | more

    def connect(self, credentials=True):
        client = self.server.connect(credentials)
        self.addCleanup(client.connection.close)
        return client

    def caller(self):
        """The test's user, as the cluster knows it."""
        reviews = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
        review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
        return self.call("POST", reviews, review)["status"]["userInfo"]
