# kube-proxy on every node, so that Services' addresses answer. It needs Linux 5.13 or later.
# It finds the server through the ConfigMap `api-server`; see docs/real-nodes.md.
apiVersion: v1
kind: ServiceAccount
metadata: {name: kube-proxy, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: kube-proxy}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:node-proxier"}
subjects: [{kind: ServiceAccount, name: kube-proxy, namespace: kube-system}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-proxy, namespace: kube-system}
spec:
  selector:
    matchLabels: {app: kube-proxy}
  template:
    metadata:
      labels: {app: kube-proxy}
    spec:
      serviceAccountName: kube-proxy
      priorityClassName: system-node-critical
      hostNetwork: true
      tolerations: [{operator: Exists}]
      containers:
        - name: kube-proxy
          image: registry.k8s.io/kube-proxy:v1.34.3
          command:
            - kube-proxy
            - --proxy-mode=nftables
            - --hostname-override=$(NODE_NAME)
            - --cluster-cidr=10.244.0.0/16 # as the server's
            # These leave the kernel's settings alone, so that the container need not be privileged.
            - --conntrack-max-per-core=0
            - --conntrack-tcp-timeout-established=0
            - --conntrack-tcp-timeout-close-wait=0
          envFrom: [{configMapRef: {name: api-server}}]
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          readinessProbe:
            httpGet: {path: /livez, port: 10256}
            periodSeconds: 2
          securityContext:
            capabilities: {drop: [ALL], add: [NET_ADMIN]}
