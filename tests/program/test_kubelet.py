"""A stock kubelet joins, runs a pod and answers for it. It needs root; see with-kubelet.

This file runs twice: as the test, and then as the check inside the kubelet's sandbox.
"""

import json
import os
import random
import re
import subprocess
import sys
import unittest
import urllib.request
from pathlib import Path

from harness import MUSTER, ROOT, eventually, kube, run, stock_program

START = """
data=$SANDBOX/data
"$MUSTER" serve --data-dir "$data" --listen 127.0.0.1:0 --machines "$NODE_NAME" \
  >"$SANDBOX/muster.log" 2>&1 &
until [[ -f $data/admin.kubeconfig ]]; do kill -0 $!; sleep 0.05; done
"$MUSTER" kubeconfig --data-dir "$data" --node "$NODE_NAME" >"$SANDBOX/node.kubeconfig"
printf '%s\n' "$data/admin.kubeconfig" "$SANDBOX/node.kubeconfig" "$data/pki/ca.crt"
"""
SCRIPT = """
mkdir /tmp/www; echo served >/tmp/www/index.html; httpd -p 8080 -h /tmp/www
echo started; while read -r line; do echo "heard $line"; done
"""


class KubeletTest(unittest.TestCase):
    def check_inside(self, test, config=""):
        stock_program("kubelet")
        check = f"'{sys.executable}' -B '{Path(__file__).resolve()}' --verbose {test}"
        done = subprocess.run(
            [ROOT / "tools/stock/with-kubelet", START, check],
            env=os.environ | {"MUSTER": MUSTER, "KUBELET_CONFIG": config, "IN_SANDBOX": "1"},
            timeout=280,
        )
        if done.returncode == 77:
            self.skipTest("a kubelet cannot run here")
        self.assertEqual(done.returncode, 0)

    def test_with_its_own_certificate(self):
        self.check_inside("PodChecks")

    def test_with_certificates_from_the_cluster(self):
        self.check_inside("CertificateChecks", "rotateCertificates: true\nserverTLSBootstrap: true")


def kubectl(*words, **options):
    return run("kubectl", *words, **options).stdout


def get(*words):
    return json.loads(kubectl("get", *words, "-o", "json"))


def create(**manifest):
    kubectl("create", "-f", "-", input=json.dumps(manifest))


inside = unittest.skipUnless("IN_SANDBOX" in os.environ, "KubeletTest runs this in its sandbox")


@inside
class PodChecks(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        image = "--image=" + os.environ["IMAGE"]
        overrides = '--overrides=[{"op": "add", "path": "/spec/containers/0/stdin", "value": true}]'
        flags = [image, "--port=8080", "--override-type=json", overrides]
        kubectl("run", "web", *flags, "--", "sh", "-c", SCRIPT)
        kubectl("wait", "--for=condition=Ready", "pod/web", "--timeout=120s")
        eventually(lambda: "started" in kubectl("logs", "web"))

    def spawn(self, *words):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        process = self.enterContext(subprocess.Popen(["kubectl", *words], text=True, **pipes))
        self.addCleanup(process.kill)
        return process

    def test_the_kubelet_has_claimed_its_minion(self):
        node = get("node", os.environ["NODE_NAME"])
        self.assertEqual(node["metadata"]["labels"]["muster/source"], "static")
        self.assertRegex(node["status"]["nodeInfo"]["kubeletVersion"], r"^v1\.34")

    def test_attach_and_followed_logs(self):
        logs = self.spawn("logs", "--follow", "web")
        self.assertEqual(logs.stdout.readline(), "started\n")
        attached = self.spawn("attach", "--stdin", "--quiet", "web")
        print("hello", file=attached.stdin, flush=True)
        self.assertEqual(attached.stdout.readline(), "heard hello\n")
        self.assertEqual(logs.stdout.readline(), "heard hello\n")
        self.assertEqual(kubectl("logs", "--tail=1", "web"), "heard hello\n")

    def test_a_complaint_of_the_kubelet_is_shown(self):
        refusal = run("kubectl", "logs", "--previous", "web", status=1).stderr
        self.assertIn("previous terminated container", refusal)

    def test_exec(self):
        self.assertEqual(kubectl("exec", "web", "--", "echo", "a b", "&c"), "a b &c\n")
        self.assertEqual(kubectl("exec", "-i", "web", "--", "cat", input="piped"), "piped")
        kubectl("exec", "web", "--", "sh", "-c", "exit 7", status=7)

    def test_top(self):
        eventually(lambda: get("podmetrics")["items"] and get("nodemetrics")["items"], 120)
        self.assertRegex(kubectl("top", "pods"), r"\nweb +\d+m +\d+Mi")
        self.assertRegex(kubectl("top", "nodes"), r" \d+m +\d+% +[1-9]\d*Mi")

    def test_cp(self):
        sent, back = (Path(os.environ["SANDBOX"]) / name for name in ("sent", "back"))
        sent.write_bytes(random.Random(1).randbytes(20 << 20))
        kubectl("cp", sent, "web:/tmp/copy")
        kubectl("cp", "web:/tmp/copy", back)
        self.assertTrue(sent.read_bytes() == back.read_bytes())

    def test_port_forward(self):
        port = re.search(r":(\d+) ->", self.spawn("port-forward", "web", ":8080").stdout.readline())
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{port[1]}/", timeout=30) as reply:
            self.assertEqual(reply.read(), b"served\n")

    def test_proxies(self):
        node = f"/api/v1/nodes/{os.environ['NODE_NAME']}/proxy"
        self.assertIn("node_cpu_usage", kubectl("get", "--raw", node + "/metrics/resource"))
        create(
            apiVersion="v1",
            kind="Service",
            metadata={"name": "web"},
            spec={"ports": [{"name": "http", "port": 80}]},
        )
        ip = get("pod", "web")["status"]["podIP"]
        create(
            apiVersion="discovery.k8s.io/v1",
            kind="EndpointSlice",
            metadata={"name": "web", "labels": {"kubernetes.io/service-name": "web"}},
            addressType="IPv4",
            ports=[{"name": "http", "port": 8080}],
            endpoints=[{"addresses": [ip], "targetRef": {"kind": "Pod", "name": "web"}}],
        )
        client = kube.Client(os.environ["KUBECONFIG"])
        self.addCleanup(client.connection.close)
        for name in ("pods/web", "pods/http:web:8080", "services/web:80", "services/web:http"):
            reply = client.request("GET", f"/api/v1/namespaces/default/{name}/proxy/index.html")
            self.assertEqual((reply.status, reply.raw), (200, b"served\n"), name)


@inside
class CertificateChecks(unittest.TestCase):
    def request_to(self, signer):
        selector = "--field-selector=spec.signerName=kubernetes.io/" + signer
        return eventually(lambda: get("csr", selector)["items"], 90)[0]

    def test_the_client_certificate_is_renewed(self):
        eventually(lambda: self.request_to("kube-apiserver-client-kubelet")["status"])
        eventually(lambda: list(Path("/var/lib/kubelet/pki").glob("kubelet-client-2*.pem")))

    def test_the_serving_certificate_is_used_once_approved(self):
        request = self.request_to("kubelet-serving")
        self.assertEqual(request["status"], {})
        kubectl("certificate", "approve", request["metadata"]["name"])
        health = [
            "kubectl",
            "get",
            "--raw",
            f"/api/v1/nodes/{os.environ['NODE_NAME']}/proxy/healthz",
        ]
        eventually(lambda: subprocess.run(health, capture_output=True).stdout == b"ok", 60)


if __name__ == "__main__":
    unittest.main(defaultTest="KubeletTest")
