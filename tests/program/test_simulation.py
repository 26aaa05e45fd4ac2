"""Simulated nodes, their metrics and the admissions that set resources, through kubectl."""

import json
import unittest

from harness import DEFAULT, MUSTER, ServerTest, eventually, pod, run

METRICS = "/apis/metrics.k8s.io/v1beta1"
OPT_IN = "clusterresourceoverrides.admission.autoscaling.openshift.io/enabled=true"

SHOP = """
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: shop}
spec:
  containers: [{name: c, image: shop, volumeMounts: [{name: keys, mountPath: /keys}]}]
  volumes:
  - {name: keys, secret: {secretName: keys}}
  - {name: data, persistentVolumeClaim: {claimName: data}}
---
apiVersion: v1
kind: Service
metadata: {name: shop}
spec: {type: LoadBalancer, ports: [{port: 80}]}
"""


class SimulationTest(ServerTest):
    def start(self, *flags):
        self.server.start("--simulate", "--machines=a", *flags)
        eventually(lambda: self.server.names(f"{DEFAULT}/serviceaccounts"))

    def run_pod(self, name, cpu="250m", memory="64Mi"):
        usage = f"--annotations=muster/cpu-usage={cpu}"
        more = f"--annotations=muster/memory-usage={memory}"
        self.server.kubectl("run", name, "--image=app:1", usage, more)
        self.server.kubectl("wait", "--for=condition=Ready", f"pod/{name}")

    def admitted(self, resources):
        manifest = pod("new")
        manifest["spec"]["containers"][0]["resources"] = resources
        answer = self.server.call("POST", f"{DEFAULT}/pods?dryRun=All", manifest)
        return answer["spec"]["containers"][0]["resources"]

    def test_a_pod_with_storage_and_a_balancer_starts_once_its_secret_exists(self):
        self.start()
        kubectl = self.server.kubectl
        kubectl("apply", "-f", self.write("shop.yaml", SHOP))
        eventually(lambda: 'secret "keys" not found' in kubectl("describe", "pod/shop"))
        self.assertIn("ContainerCreating", kubectl("get", "pods"))
        kubectl("create", "secret", "generic", "keys")
        kubectl("wait", "--for=condition=Ready", "pod/shop")
        kubectl("wait", "--for=jsonpath={.status.loadBalancer.ingress[0].ip}", "service/shop")
        kubectl("delete", "-f", self.scratch / "shop.yaml")
        eventually(lambda: not self.server.names("/api/v1/persistentvolumes"))

    def test_a_restart_keeps_addresses_unique_and_a_deleted_class_away(self):
        self.start()
        self.run_pod("first")
        self.server.kubectl("delete", "storageclass", "standard")
        self.server.stop()
        self.start()
        self.run_pod("second")
        addresses = {each["status"]["podIP"] for each in self.server.items(f"{DEFAULT}/pods")}
        self.assertEqual(len(addresses), 2)
        self.assertEqual(self.server.names("/apis/storage.k8s.io/v1/storageclasses"), [])

    def test_top(self):
        self.start()
        kubectl = self.server.kubectl
        self.run_pod("web")
        self.run_pod("db", cpu="500m", memory="1Gi")
        self.assertRegex(kubectl("top", "nodes"), r"\na +750m +75% +1088Mi +35%")
        self.assertRegex(kubectl("top", "pods", "-A"), r"db +500m +1024Mi *\n.*web +250m +64Mi")
        self.assertRegex(kubectl("top", "pod", "web", "--containers"), r"web +web +250m +64Mi")
        self.assertNotIn("web", kubectl("top", "pods", "-l", "run=db"))
        self.assertRegex(kubectl("get", "podmetrics", "db"), r"db +500m +1Gi +15s")
        self.assertEqual(
            self.server.names(f"{METRICS}/pods?fieldSelector=metadata.name%3Dweb"), ["web"]
        )
        self.server.call("GET", f"{METRICS}/nodes/b", status=404)
        self.server.call("GET", f"{METRICS}/pods?labelSelector=%3D", status=400)
        self.server.call("GET", f"{METRICS}/nodes?watch=1", status=405)
        self.server.call("DELETE", f"{METRICS}/nodes/a", status=405)

    def test_metrics_need_a_role(self):
        self.start()
        ann = {"Impersonate-User": "ann"}
        path = f"{METRICS}/namespaces/default/pods"
        self.server.call("GET", path, headers=ann, status=403)
        self.server.kubectl("create", "rolebinding", "r", "--clusterrole=view", "--user=ann")
        eventually(lambda: self.server.client.request("GET", path, None, ann).status == 200)
        self.server.call("GET", f"{METRICS}/pods", headers=ann, status=403)

    def test_initial_resources_come_from_usage_and_outlive_a_restart(self):
        wanted = {"requests": {"cpu": "256m", "memory": "64Mi"}}
        self.start("--initial-resources")
        self.run_pod("web")
        eventually(lambda: self.admitted({}) == wanted, seconds=120)
        self.server.kubectl("delete", "pod", "web")
        for flags, resources in (([], {}), (["--initial-resources"], wanted)):
            self.server.stop()
            self.start(*flags)
            self.assertEqual(self.admitted({}), resources)

    def test_the_override_acts_where_a_namespace_opts_in(self):
        self.start("--resource-override=memoryRequestToLimitPercent=50,limitCPUToMemoryPercent=200")
        given = {"limits": {"memory": "1Gi"}}
        self.assertEqual(self.admitted(given)["requests"], {"memory": "1Gi"})
        self.server.kubectl("label", "namespace", "default", OPT_IN)
        self.assertEqual(self.admitted(given)["requests"], {"cpu": "2", "memory": "512Mi"})
        exported = self.server.muster("export").stdout.splitlines()
        self.assertTrue(all(json.loads(line)["object"]["kind"] for line in exported))

    def test_bad_flags_are_named(self):
        for flag in (
            "--resource-override=memory=50",
            "--resource-override=cpuRequestToLimitPercent=101",
            "--initial-resources-percentile=0",
        ):
            refusal = run(MUSTER, "run", flag, "--", "true", status=2).stderr
            self.assertIn(flag.partition("=")[0], refusal)


if __name__ == "__main__":
    unittest.main()
