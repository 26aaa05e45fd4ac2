"""Health probes, and what follows a node's coming and going, on the built program."""

import http.server
import socketserver
import ssl
import threading
import unittest

from harness import DEFAULT, MERGE, ServerTest, eventually, pod, run

NODES = "/api/v1/nodes"
UNPROBED = "--health-check-minions=false"


class Healthz(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path != "/metrics/resource":  # Which is no probe.
            self.server.paths.append(self.path)
        self.server.may_answer.wait()
        self.send_response(self.server.status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


class Kubelet(socketserver.ThreadingTCPServer):
    """Unlike an HTTPServer, it does not look its own address up."""

    def handle_error(self, *_):
        pass


class ProbeTest(ServerTest):
    def kubelet(self, minion, status=200):
        """Serves /healthz, to the cluster's clients alone, for a minion named by its address."""
        pem = self.scratch / "kubelet.pem"
        make = "openssl req -x509 -nodes -newkey ed25519 -subj /CN=kubelet"
        run(*make.split(), "-keyout", pem, "-out", pem.with_suffix(".crt"))
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(pem.with_suffix(".crt"), pem)
        tls.load_verify_locations(self.server.folder / "pki" / "ca.crt")
        tls.verify_mode = ssl.CERT_REQUIRED
        kubelet = Kubelet((minion, 0), Healthz)
        kubelet.socket = tls.wrap_socket(kubelet.socket, server_side=True)
        kubelet.status, kubelet.paths, kubelet.may_answer = status, [], threading.Event()
        threading.Thread(target=kubelet.serve_forever, args=[0.02], daemon=True).start()
        for cleanup in kubelet.server_close, kubelet.shutdown, kubelet.may_answer.set:
            self.addCleanup(cleanup)
        where = {"daemonEndpoints": {"kubeletEndpoint": {"Port": kubelet.server_address[1]}}}
        self.server.call("PATCH", f"{NODES}/{minion}/status", {"status": where}, MERGE)
        return kubelet

    def reasons(self):
        return [node["status"]["conditions"][0]["reason"] for node in self.server.items(NODES)]

    def test_a_minion_is_ready_only_if_its_kubelet_answers(self):
        names = ["127.0.0.2", "127.0.0.3", "127.0.0.4"]
        flags = [f"--machines={','.join(names)}", "--minion-cache-ttl=20ms"]
        self.server.start(*flags, UNPROBED)
        hung, sick, well = map(self.kubelet, names, (200, 500, 200))
        sick.may_answer.set()
        well.may_answer.set()
        self.server.stop()
        self.server.start(*flags, UNPROBED)
        self.assertEqual(self.reasons(), ["Listed"] * 3)
        self.server.stop()
        self.assertEqual(well.paths, [])

        self.server.start(*flags)
        eventually(lambda: self.reasons() == ["NodeStatusNeverUpdated"] * 2 + ["KubeletAnswers"])
        self.assertEqual({*hung.paths, *sick.paths, *well.paths}, {"/healthz"})
        self.server.call("POST", f"{DEFAULT}/pods", pod("web"))
        bound = eventually(lambda: self.server.items(f"{DEFAULT}/pods")[0]["spec"].get("nodeName"))
        self.assertEqual(bound, names[2])


class LifecycleTest(ServerTest):
    def test_a_removed_minion_takes_its_pods_along_and_stays_removed(self):
        flags = "--machines=a", UNPROBED
        self.server.start(*flags)
        self.server.muster("minions", "add", "b")
        eventually(lambda: self.server.items(f"{DEFAULT}/serviceaccounts"))
        for name in "ab":
            self.server.call("POST", f"{DEFAULT}/pods", pod(name, nodeName=name))
        self.server.muster("minions", "remove", "a")
        eventually(lambda: self.server.names(f"{DEFAULT}/pods") == ["b"])
        self.server.stop(kill=True)
        self.server.start(*flags)
        self.assertEqual(self.server.names(NODES), ["b"])
        self.assertEqual(self.server.muster_json("minions")["minions"][0]["listed"], True)

    def test_nodes_get_parts_of_the_cluster_cidr(self):
        ranges = "--cluster-cidr=172.16.0.0/20", "--node-cidr-mask-size=26"
        self.server.start("--simulate", "--machines=a,b", *ranges)

        def given():
            return {node["spec"].get("podCIDR") for node in self.server.items(NODES)}

        eventually(lambda: given() == {"172.16.0.0/26", "172.16.0.64/26"})

    def test_a_cluster_cidr_too_small_for_one_node_stops_the_start(self):
        flags = "--listen=127.0.0.1:0", "--cluster-cidr=10.0.0.0/25"
        self.assertIn("--cluster-cidr", self.server.muster("serve", *flags, status=2).stderr)


if __name__ == "__main__":
    unittest.main()
