"""The manifests in examples/cluster make a cluster of a stock kubelet. See with-kubelet.

This file runs twice: as the test, and then as the check inside the kubelet's sandbox. Nothing can
be pulled there, so an image of this machine's programs stands in for those that the manifests name.
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import unittest
from pathlib import Path

from harness import MUSTER, ROOT, ServerTest, eventually, run, stock_program
from test_kubelet import create, get, inside, kubectl

EXAMPLES = ROOT / "examples" / "cluster"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
COREDNS = shutil.which("coredns") or shutil.which(CACHE / "muster-coredns/bin/coredns")
SYSTEM = "--namespace=kube-system"
WORKLOADS = "daemonset/pod-network", "daemonset/kube-proxy", "deployment/dns"
ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"
KUBELET_CONFIG = "clusterDNS: [10.96.0.10]\nclusterDomain: cluster.local"
START = """
data=$SANDBOX/data
"$MUSTER" serve --data-dir "$data" --listen "$NODE_IP:6443" >"$SANDBOX/muster.log" 2>&1 &
until [[ -f $data/admin.kubeconfig ]]; do kill -0 $!; sleep 0.05; done
"$MUSTER" kubeconfig --data-dir "$data" --node "$NODE_NAME" >"$SANDBOX/node.kubeconfig"
printf '%s\n' "$data/admin.kubeconfig" "$SANDBOX/node.kubeconfig" "$data/pki/ca.crt"
"""


def name_the_server(kubectl, host):
    values = f"KUBERNETES_SERVICE_HOST={host}", "KUBERNETES_SERVICE_PORT=6443"
    flags = (f"--from-literal={value}" for value in values)
    kubectl(SYSTEM, "create", "configmap", "api-server", *flags)


class SimulatedTest(ServerTest):
    def test_the_examples_roll_out(self):
        kubectl = self.server.start("--simulate", "--machines=node-{1..3}").kubectl
        name_the_server(kubectl, "192.0.2.1")
        kubectl("apply", "-f", EXAMPLES)
        for workload in WORKLOADS:
            kubectl(SYSTEM, "rollout", "status", workload, "--timeout=20s")
        pods = self.server.items("/api/v1/namespaces/kube-system/pods")
        self.assertEqual(
            sorted(each["metadata"]["labels"]["app"] for each in pods),
            ["dns"] * 2 + ["kube-proxy"] * 3 + ["pod-network"] * 3,
        )


class RealTest(unittest.TestCase):
    def test_the_examples_make_a_cluster(self):
        stock_program("kube-proxy")
        if not (COREDNS and shutil.which("nft") and shutil.which("iptables")):
            self.skipTest("coredns, nft or iptables is not installed; tools/test fetches them")
        check = f"'{sys.executable}' -B '{Path(__file__).resolve()}' --verbose ClusterChecks"
        settings = {"MUSTER": MUSTER, "KUBELET_CONFIG": KUBELET_CONFIG, "IN_SANDBOX": "1"}
        done = subprocess.run(
            [ROOT / "tools/stock/with-kubelet", START, check],
            env=os.environ | settings,
            timeout=280,
        )
        if done.returncode == 77:
            self.skipTest("a kubelet cannot run here")
        self.assertEqual(done.returncode, 0)


def import_image(folder, names):
    """Gives containerd one image under all the names: the sandbox's busybox, and more programs."""
    programs = {f"bin/{name}": shutil.which(name) for name in ("kubectl", "kube-proxy", "nft")}
    libraries = re.findall(r"/\S+", run("ldd", programs["bin/nft"]).stdout)
    files = programs | {"coredns": COREDNS} | {path: path for path in libraries}
    layer = folder / "layer.tar"
    with tarfile.open(layer, "a", dereference=True) as archive:
        for name, path in files.items():
            archive.add(path, name)
    config = json.loads((folder / "config.json").read_text())
    config["rootfs"]["diff_ids"] = ["sha256:" + hashlib.sha256(layer.read_bytes()).hexdigest()]
    (folder / "config.json").write_text(json.dumps(config))
    manifest = {"Config": "config.json", "RepoTags": names, "Layers": [layer.name]}
    (folder / "manifest.json").write_text(json.dumps([manifest]))
    pack = "tar -c manifest.json config.json layer.tar"
    run("sh", "-c", f"{pack} | ctr --namespace k8s.io images import -", cwd=folder)


def in_client(*command):
    words = ["kubectl", "exec", "client", "--", *command]
    return subprocess.run(words, capture_output=True, text=True, timeout=60)


def fetch(host):
    return in_client("timeout", "2", "wget", "-qO-", f"http://{host}/hostname").stdout.strip()


@inside
class ClusterChecks(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        sandbox = Path(os.environ["SANDBOX"])
        manifests = "---\n".join(path.read_text() for path in sorted(EXAMPLES.glob("*.yaml")))
        images = re.findall(r"image: (\S+)", manifests)
        import_image(sandbox / "image", images)

        # The example's network takes the place of the sandbox's own, and looks more often.
        (sandbox / "cni/pods.conflist").unlink()
        kubectl("wait", "--for=condition=Ready=False", "nodes", "--all", "--timeout=60s")
        for old, new in ("/etc/cni/net.d", str(sandbox / "cni")), ('value: "10"', 'value: "1"'):
            assert old in manifests
            manifests = manifests.replace(old, new)
        name_the_server(kubectl, os.environ["NODE_IP"])
        kubectl("apply", "-f", "-", input=manifests)
        for workload in WORKLOADS:
            cls.await_rollout(workload, SYSTEM)

        image = f"--image={images[0]}"
        kubectl("create", "deployment", "web", image, "--", *"httpd -f -p 8080 -h /etc".split())
        kubectl("expose", "deployment", "web", "--port=80", "--target-port=8080")
        kubectl("run", "client", image)
        cls.await_rollout("deployment/web")
        kubectl("wait", "--for=condition=Ready", "pod/client", "--timeout=60s")

    @staticmethod
    def await_rollout(workload, *flags):
        try:
            kubectl("rollout", "status", workload, "--timeout=60s", *flags)
        except AssertionError:
            subprocess.run(["kubectl", "get", "pods,events", "--all-namespaces"])
            subprocess.run(["kubectl", "logs", SYSTEM, "--selector=app", "--prefix"])
            raise

    def web_pods(self):
        pods = (each["metadata"] for each in get("pods", "--selector=app=web")["items"])
        return [each["name"] for each in pods if "deletionTimestamp" not in each]

    def test_a_service_reaches_a_deployment_also_after_a_rollout(self):
        address = get("service", "web")["spec"]["clusterIP"]
        [first] = self.web_pods()
        eventually(lambda: fetch(address) == first)
        kubectl("rollout", "restart", "deployment/web")
        self.await_rollout("deployment/web")
        [second] = self.web_pods()
        self.assertNotEqual(first, second)
        eventually(lambda: fetch(address) == second)

    def test_a_service_is_found_by_name(self):
        eventually(lambda: [fetch("web")] == self.web_pods())
        own = "exec deployment/web -- timeout 5 wget -qO- http://web/hostname"
        self.assertEqual(kubectl(*own.split()).split(), self.web_pods())
        answer = in_client("nslookup", "-type=a", "kubernetes.default.svc.cluster.local").stdout
        self.assertIn("Address: 10.96.0.1\n", answer)

    def test_a_pod_calls_the_api_with_its_own_token_and_authority(self):
        self.assertEqual(
            in_client("sh", "-c", "echo $KUBERNETES_SERVICE_HOST").stdout, "10.96.0.1\n"
        )
        for host in "10.96.0.1", "kubernetes.default.svc":
            call = f"kubectl auth whoami --server=https://{host} --token=$(cat {ACCOUNT}/token)"
            trusting = in_client("sh", "-c", f"{call} --certificate-authority={ACCOUNT}/ca.crt")
            self.assertIn("system:serviceaccount:default:default", trusting.stdout, trusting.stderr)
            self.assertIn("unknown authority", in_client("sh", "-c", call).stderr)
        refusal = in_client("kubectl", "get", "secrets").stderr
        self.assertIn('"system:serviceaccount:default:default" cannot list', refusal)

    def test_the_add_ons_have_the_rights_that_they_need(self):
        logs = kubectl(SYSTEM, "logs", "--selector=app", "--tail=-1")
        self.assertIn("Using nftables Proxier", logs)
        self.assertNotRegex(logs, "(?i)forbidden|failed to (list|watch)")

    def test_the_route_to_another_node_comes_and_goes(self):
        before = run("ip", "route").stdout
        self.assertIn("default dev pods", before)
        status = {"addresses": [{"type": "InternalIP", "address": "10.244.0.200"}]}
        create(apiVersion="v1", kind="Node", metadata={"name": "other"}, status=status)
        self.addCleanup(kubectl, "delete", "node/other", "--ignore-not-found")
        route = eventually(lambda: get("node/other")["spec"].get("podCIDR")) + " via 10.244.0.200"
        eventually(lambda: route in run("ip", "route").stdout)
        kubectl("delete", "node/other")
        eventually(lambda: run("ip", "route").stdout == before)


if __name__ == "__main__":
    unittest.main(defaultTest=["SimulatedTest", "RealTest"])
