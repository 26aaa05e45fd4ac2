"""Credentials that the server hands out, and the flags that let others in."""

import base64
import json
import ssl
import unittest

from harness import DEFAULT, ServerTest, eventually, kube, run

ACCOUNT = f"{DEFAULT}/serviceaccounts/robot"


def decoded(part):
    return json.loads(base64.urlsafe_b64decode(part + "=="))


class AccessTest(ServerTest):
    def client_for(self, *flags):
        path = self.write("issued.kubeconfig", self.server.muster("kubeconfig", *flags).stdout)
        client = kube.Client(str(path), True)
        self.addCleanup(client.connection.close)
        return client

    def status_with(self, token):
        client = self.server.connect(credentials=False)
        self.addCleanup(client.connection.close)
        return client.request("GET", "/apis", None, {"Authorization": f"Bearer {token}"}).status

    def robot_token(self):
        self.server.kubectl("create", "serviceaccount", "robot")
        return self.server.kubectl("create", "token", "robot").strip()

    def test_a_user_has_only_what_roles_give(self):
        self.server.start()
        client = self.client_for("--user", "ci", "--group", "readers")
        self.assertEqual(client.request("GET", f"{DEFAULT}/pods").status, 403)
        self.server.kubectl("create", "rolebinding", "r", "--clusterrole=view", "--group=readers")
        eventually(lambda: client.request("GET", f"{DEFAULT}/pods").status == 200)
        self.assertEqual(client.request("GET", f"{DEFAULT}/secrets").status, 403)

    def test_a_right_to_all_paths_does_not_open_the_log(self):
        self.server.start()
        self.server.kubectl("create", "clusterrole", "paths", "--verb=get", "--non-resource-url=*")
        self.server.kubectl("create", "clusterrolebinding", "p", "--clusterrole=paths", "--user=ci")
        client = self.client_for("--user", "ci")
        self.assertEqual(client.request("GET", "/metrics").status, 200)
        self.assertEqual(client.request("GET", "/muster/v1/log").status, 403)

    def test_creating_by_apply_needs_the_right_to_create(self):
        self.server.start()
        self.server.kubectl("create", "role", "patch", "--verb=patch", "--resource=configmaps")
        self.server.kubectl("create", "rolebinding", "p", "--role=patch", "--user=ci")
        body = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}
        headers = {"Content-Type": "application/apply-patch+yaml"}
        apply = ("PATCH", f"{DEFAULT}/configmaps/a?fieldManager=ci", body, headers)
        client = self.client_for("--user", "ci")
        self.assertEqual(client.request(*apply).status, 403)
        self.server.kubectl("create", "configmap", "a")
        self.assertEqual(client.request(*apply).status, 200)

    def test_a_node_registers_only_itself(self):
        self.server.start()
        client = self.client_for("--node", "n1")
        for name, status in (("n1", 201), ("n2", 403)):
            node = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}}
            self.assertEqual(client.request("POST", "/api/v1/nodes", node).status, status)

    def test_kubeconfig_needs_one_subject_and_a_served_folder(self):
        self.assertIn("serve", self.server.muster("kubeconfig", "--user=a", status=1).stderr)
        self.assertIn("--user or --node", self.server.muster("kubeconfig", status=2).stderr)

    def test_a_token_outlives_a_restart_but_not_its_account(self):
        self.server.start()
        token = self.robot_token()
        self.server.stop()
        self.server.start()
        self.assertEqual(self.status_with(token), 200)
        self.server.call("DELETE", ACCOUNT)
        self.server.kubectl("create", "serviceaccount", "robot")
        self.assertEqual(self.status_with(token), 401)

    def test_a_changed_token_is_refused(self):
        self.server.start()
        header, claims, signature = self.robot_token().split(".")
        longer = json.dumps(decoded(claims) | {"exp": 2**40}).encode()
        forged = base64.urlsafe_b64encode(longer).decode().rstrip("=")
        self.assertEqual(self.status_with(f"{header}.{forged}.{signature}"), 401)

    def test_discovery_names_the_key_and_the_issuer(self):
        self.server.start()
        header, claims, _ = self.robot_token().split(".")
        provider = self.server.call("GET", "/.well-known/openid-configuration")
        self.assertEqual(provider["issuer"], decoded(claims)["iss"])
        keys = self.server.call("GET", provider["jwks_uri"].removeprefix(provider["issuer"]))
        self.assertEqual([key["kid"] for key in keys["keys"]], [decoded(header)["kid"]])

    def test_a_token_secret_is_filled_and_dies_with_the_secret(self):
        self.server.start()
        self.robot_token()
        annotations = {"kubernetes.io/service-account.name": "robot"}
        secret = {"type": "kubernetes.io/service-account-token"}
        secret["metadata"] = {"name": "s", "annotations": annotations}
        self.server.call("POST", f"{DEFAULT}/secrets", secret)
        data = eventually(lambda: self.server.call("GET", f"{DEFAULT}/secrets/s").get("data"))
        token = base64.b64decode(data["token"]).decode()
        self.assertEqual(self.status_with(token), 200)
        self.server.call("DELETE", f"{DEFAULT}/secrets/s")
        self.assertEqual(self.status_with(token), 401)

    def test_only_allowed_origins_get_cors_headers(self):
        self.server.start(r"--cors-allowed-origins=^https://a\.example$")
        connection = self.server.client.connect()
        self.addCleanup(connection.close)
        for origin, allowed in (("https://a.example", True), ("https://a.example.org", False)):
            connection.request("OPTIONS", f"{DEFAULT}/pods", headers={"Origin": origin})
            reply = connection.getresponse()
            reply.read()
            self.assertEqual(reply.status, 204 if allowed else 405)
            granted = reply.getheader("Access-Control-Allow-Origin")
            self.assertEqual(granted, origin if allowed else None)

    def test_the_serving_certificate_has_the_extra_names(self):
        self.server.start("--tls-san=API.example,192.0.2.7")
        connection = self.server.client.connection
        pem = ssl.get_server_certificate((connection.host, connection.port))
        names = run("openssl", "x509", "-noout", "-ext", "subjectAltName", input=pem).stdout
        self.assertIn("DNS:api.example", names)
        self.assertIn("IP Address:192.0.2.7", names)


if __name__ == "__main__":
    unittest.main()
