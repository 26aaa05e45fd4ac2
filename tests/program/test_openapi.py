"""The OpenAPI documents, and what kubectl does with them."""

import json
import re
import subprocess
import unittest

from harness import DEFAULT, ServerTest, eventually, pod

DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
WIDGETS = "/openapi/v3/apis/example.com/v1"
SPEC = {
    "type": "object",
    "required": ["size", "note"],
    "properties": {
        "size": {"type": "integer", "description": "How big it is."},
        "note": {"type": "string", "nullable": True},
        "port": {
            "x-kubernetes-int-or-string": True,
            "anyOf": [{"type": "integer"}, {"type": "string"}],
        },
        "extra": {
            "type": "object",
            "x-kubernetes-preserve-unknown-fields": True,
            "properties": {"known": {"type": "string"}},
        },
    },
}


def widget(**spec):
    metadata = {"name": "one"}
    return {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": metadata, "spec": spec}


def service(*ports):
    return {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": "web"},
        "spec": {"ports": [{"name": f"p{port}", "port": port} for port in ports]},
    }


class OpenApiTest(ServerTest):
    def setUp(self):
        super().setUp()
        self.server.start()
        self.kubectl = self.server.kubectl

    def get(self, path):
        return self.server.call("GET", path)

    def has_widgets(self):
        return "apis/example.com/v1" in self.get("/openapi/v3")["paths"]

    def define_widgets(self):
        schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": SPEC}}}
        spec = {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"plural": "widgets", "kind": "Widget"},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        }
        body = {"metadata": {"name": "widgets.example.com"}, "spec": spec}
        self.server.call("POST", DEFINITIONS, body)
        eventually(self.has_widgets)

    def with_file(self, verb, body):
        command = [*self.server.kubectl_command(), verb, "-f", "-"]
        return subprocess.run(
            command, input=json.dumps(body), capture_output=True, text=True, timeout=60
        )

    def create_list(self, *items):
        return self.with_file("create", {"apiVersion": "v1", "kind": "List", "items": items})

    def test_every_reference_resolves(self):
        self.define_widgets()
        index = self.get("/openapi/v3")["paths"]
        for path in ["/openapi/v2", *(each["serverRelativeURL"] for each in index.values())]:
            document = self.get(path)
            schemas = document.get("definitions") or document["components"]["schemas"]
            names = re.findall(r'"\$ref": "#/[\w/]+/([^"]+)"', json.dumps(document))
            self.assertTrue(names, path)
            self.assertEqual(set(names) - set(schemas), set(), path)

    def test_explain(self):
        self.define_widgets()
        for output in ["plaintext", "plaintext-openapiv2"]:
            with self.subTest(output):
                explained = self.kubectl("explain", "deployment.spec.template.spec", "-o", output)
                self.assertRegex(explained, r"containers\s+<\[\]\w+> -required-")
                explained = self.kubectl("explain", "widget.spec.size", "-o", output)
                self.assertIn("How big it is.", explained)

    def test_apply_merges_lists_by_their_keys(self):
        self.assertEqual(self.with_file("apply", service(80, 81)).stderr, "")
        theirs = {"spec": {"ports": [{"name": "theirs", "port": 90}]}}
        self.kubectl("patch", "service", "web", "-p", json.dumps(theirs))
        self.assertRegex(self.with_file("diff", service(80, 82)).stdout, r"\n\+ +port: 82")
        self.assertEqual(self.with_file("apply", service(80, 82)).stderr, "")
        ports = self.get(f"{DEFAULT}/services/web")["spec"]["ports"]
        self.assertCountEqual([each["port"] for each in ports], [80, 82, 90])

    def test_apply_of_a_list(self):
        body = {"apiVersion": "v1", "kind": "List", "items": [service(80)]}
        self.assertEqual(self.with_file("apply", body).stdout, "service/web created\n")

    def test_kubectl_checks_a_list_against_v2(self):
        self.define_widgets()
        valid = widget(size=1, note=None, port="http", extra={"unknown": 1})
        created = self.create_list({**pod("one"), "apiVersion": "v1", "kind": "Pod"}, valid)
        self.assertEqual((created.returncode, created.stderr), (0, ""))
        refused = self.create_list(widget(size=1, note="", colour="red"))
        self.assertRegex(refused.stderr, 'unknown field "(spec.)?colour"')

    def test_documents_follow_definitions(self):
        self.server.call("GET", WIDGETS, status=404)
        self.define_widgets()
        document = self.get(WIDGETS)
        schema = document["components"]["schemas"]["com.example.v1.Widget"]
        self.assertEqual(schema["properties"]["spec"], SPEC)
        self.assertNotIn("strategic", json.dumps(document))
        self.server.call("DELETE", f"{DEFINITIONS}/widgets.example.com")
        eventually(lambda: not self.has_widgets())
        self.server.call("GET", WIDGETS, status=404)


if __name__ == "__main__":
    unittest.main()
