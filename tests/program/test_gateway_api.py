"""Installs the Gateway API's definitions, and tries the examples that come with them."""

import os
import unittest
from pathlib import Path

from harness import ROOT, ServerTest, run

GATEWAY_API = Path(os.environ.get("MUSTER_GATEWAY_API", ROOT.parent / "shared" / "gateway-api"))


@unittest.skipUnless(GATEWAY_API.is_dir(), "the Gateway API is not here; set MUSTER_GATEWAY_API")
class GatewayApiTest(ServerTest):
    def setUp(self):
        super().setUp()
        self.server.start("--controllers=none")
        self.server.kubectl("apply", "--server-side", "-f", GATEWAY_API / "crds")
        self.server.kubectl("wait", "--for=condition=Established", "crd", "--all")

    def test_valid_examples_are_accepted(self):
        said = self.server.kubectl("apply", "--recursive", "-f", GATEWAY_API / "valid")
        self.assertGreater(said.count(" created\n"), 50)

    def test_invalid_examples_are_refused(self):
        examples = sorted((GATEWAY_API / "invalid").rglob("*.yaml"))
        self.assertGreater(len(examples), 10)
        for example in examples:
            with self.subTest(example.name):
                refusal = run(*self.server.kubectl_command(), "apply", "-f", example, status=1)
                self.assertRegex(refusal.stderr, "is invalid|strict decoding error")


if __name__ == "__main__":
    unittest.main()
