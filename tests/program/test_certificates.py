"""Certificate requests are approved and signed."""

import unittest

from certificates import CLIENT, REQUESTS, SERVING, approve, node_subject, outcome, signing_request
from harness import ServerTest, kube, run

USER, KUBELET, SERVER = "kube-apiserver-client", "kube-apiserver-client-kubelet", "kubelet-serving"
NODE = node_subject("a")


class CertificateTest(ServerTest):
    def setUp(self):
        super().setUp()
        self.server.start()
        self.key = self.scratch / "key"
        self.node = self.client_for("--node", "a")
        self.user = self.client_for("--user", "ann", "--group", "system:nodes")
        role = ["--clusterrole=system:node-bootstrapper", "--user=ann"]
        self.server.kubectl("create", "clusterrolebinding", "ann", *role)

    def client_for(self, *flags):
        client = kube.Client(
            str(self.write("config", self.server.muster("kubeconfig", *flags).stdout))
        )
        self.addCleanup(client.connection.close)
        return client

    def ask(self, client, *request, **spec):
        reply = client.request("POST", REQUESTS, signing_request(self.key, *request, **spec))
        self.assertEqual(reply.status, 201, reply.raw)
        return reply.json["metadata"]["name"]

    def assert_pending(self, *names):
        outcome(self.server, self.ask(self.node, KUBELET, NODE, CLIENT))  # It has a later turn.
        for name in names:
            self.assertEqual(self.server.call("GET", f"{REQUESTS}/{name}")["status"], {})

    def test_a_signed_certificate_logs_in_for_as_long_as_was_asked(self):
        name = self.ask(self.user, USER, "/O=dev/CN=bob", CLIENT, expirationSeconds=3600)
        certificate = self.write("bob.crt", approve(self.server, name))
        for seconds, status in ((1800, 0), (3700, 1)):
            run("openssl", "x509", "-in", certificate, "-checkend", seconds, status=status)
        bob = self.server.connect(credentials=False)
        self.addCleanup(bob.connection.close)
        bob.tls.load_cert_chain(certificate, self.key)
        review = bob.request("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", {}).json
        self.assertEqual(review["status"]["userInfo"]["username"], "bob")
        self.assertEqual(review["status"]["userInfo"]["groups"], ["dev", "system:authenticated"])

    def test_each_signer_checks_subject_and_usages(self):
        for complaint, *request in (
            ("usages", USER, "/CN=bob", CLIENT + ["server auth"]),
            ("usages", USER, "/CN=bob", CLIENT + ["cert sign"]),
            ("common name", USER, "/O=dev", CLIENT),
            ("subject", KUBELET, "/O=system:nodes/CN=bob", CLIENT),
            ("subject", KUBELET, "/O=system:masters" + NODE, CLIENT),
            ("alternative names", KUBELET, NODE, CLIENT, "DNS:a"),
            ("usages", SERVER, NODE, CLIENT, "DNS:a"),
            ("alternative names", SERVER, NODE, SERVING),
            ("alternative names", SERVER, NODE, SERVING, "DNS:a,URI:spiffe://a"),
        ):
            self.assertIn(complaint, approve(self.server, self.ask(self.user, *request)), request)

    def test_only_a_kubelet_s_own_renewal_is_approved(self):
        self.assertIn("BEGIN", outcome(self.server, self.ask(self.node, KUBELET, NODE, CLIENT)))
        self.assert_pending(
            self.ask(self.node, KUBELET, node_subject("b"), CLIENT),
            self.ask(self.node, USER, NODE, CLIENT),
            self.ask(self.user, KUBELET, NODE, CLIENT),
        )

    def test_a_serving_certificate_is_renewed_only_for_approved_names(self):
        first = self.ask(self.node, SERVER, NODE, SERVING, "DNS:a,IP:127.0.0.1")
        self.assert_pending(first)
        text = run("openssl", "x509", "-text", input=approve(self.server, first)).stdout
        self.assertIn("DNS:a, IP Address:127.0.0.1", text)
        again = self.ask(self.node, SERVER, NODE, SERVING, "IP:127.0.0.1,DNS:a")
        self.assertIn("BEGIN", outcome(self.server, again))
        self.assert_pending(self.ask(self.node, SERVER, NODE, SERVING, "DNS:a,DNS:b"))


if __name__ == "__main__":
    unittest.main()
