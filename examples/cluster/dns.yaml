# CoreDNS at 10.96.0.10, which each kubelet names as its `clusterDNS`; see docs/real-nodes.md.
apiVersion: v1
kind: ServiceAccount
metadata: {name: dns, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: dns}
rules:
  - {apiGroups: [""], resources: [namespaces, services], verbs: [list, watch]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: dns}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: dns}
subjects: [{kind: ServiceAccount, name: dns, namespace: kube-system}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: dns, namespace: kube-system}
data:
  Corefile: |
    .:1053 {
      kubernetes cluster.local in-addr.arpa {
        fallthrough in-addr.arpa
      }
      forward . /etc/resolv.conf
      cache 30
      errors
      ready :8181
      reload
    }
---
apiVersion: v1
kind: Service
metadata: {name: dns, namespace: kube-system}
spec:
  clusterIP: 10.96.0.10 # within the server's --service-cluster-ip-range
  selector: {app: dns}
  ports:
    - {name: udp, protocol: UDP, port: 53, targetPort: 1053}
    - {name: tcp, protocol: TCP, port: 53, targetPort: 1053}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: dns, namespace: kube-system}
spec:
  replicas: 2
  selector:
    matchLabels: {app: dns}
  template:
    metadata:
      labels: {app: dns}
    spec:
      serviceAccountName: dns
      priorityClassName: system-cluster-critical
      dnsPolicy: Default # other names go to the machine's own resolvers
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app: dns}}
      containers:
        - name: coredns
          image: registry.k8s.io/coredns/coredns:v1.12.1
          command: [/coredns, -conf, /config/Corefile]
          resources:
            requests: {cpu: 50m, memory: 64Mi}
          readinessProbe:
            httpGet: {path: /ready, port: 8181}
            periodSeconds: 2
          securityContext:
            runAsUser: 65532
            readOnlyRootFilesystem: true
            # The image's program carries this capability, and does not start without it.
            capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}
          volumeMounts: [{name: config, mountPath: /config}]
      volumes: [{name: config, configMap: {name: dns}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: dns, namespace: kube-system}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: dns}
