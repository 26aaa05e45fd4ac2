# A pod network for machines on one Ethernet segment: a bridge on each, and a route to each of the
# others. Each machine needs the CNI plugins `bridge` and `host-local`, and iptables. There are no
# network policies, and a pod on another machine is seen with that machine's address.
# It finds the server through the ConfigMap `api-server`; see docs/real-nodes.md.
apiVersion: v1
kind: ServiceAccount
metadata: {name: pod-network, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: pod-network}
rules: [{apiGroups: [""], resources: [nodes], verbs: [list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: pod-network}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pod-network}
subjects: [{kind: ServiceAccount, name: pod-network, namespace: kube-system}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: pod-network, namespace: kube-system}
data:
  nodes.template: |
    {{range .items}}{{if .spec.podCIDR}}{{.metadata.name}} {{.spec.podCIDR}}
    {{- range .status.addresses}}{{if eq .type "InternalIP"}} {{.address}}{{end}}{{end}}
    {{end}}{{end}}
  run.sh: |
    mark=77 # tells these routes from the machine's others
    config=/cni/10-pods.conflist

    configure_bridge() {
      grep -qsF "\"$1\"" $config && return
      cat >/cni/pods.new <<JSON && mv /cni/pods.new $config
    {"cniVersion": "1.0.0", "name": "pods", "plugins": [{
      "type": "bridge", "bridge": "pods", "isGateway": true, "ipMasq": true, "hairpinMode": true,
      "ipam": {"type": "host-local", "subnet": "$1", "routes": [{"dst": "0.0.0.0/0"}]}}]}
    JSON
    }

    follow_nodes() {
      nodes=$(kubectl get nodes -o go-template-file=/pod-network/nodes.template) || return
      echo "$nodes" | while read -r name range address _; do
        if [ "$name" = "$NODE_NAME" ]; then
          configure_bridge "$range"
        elif [ "$address" ]; then
          ip route replace "$range" via "$address" proto $mark
        fi
      done
      ip route show proto $mark | while read -r range _; do
        echo "$nodes" | grep -qF " $range " || ip route del "$range" proto $mark
      done
    }

    trap exit TERM
    while true; do
      follow_nodes
      sleep "$PERIOD_SECONDS" &
      wait
    done
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: pod-network, namespace: kube-system}
spec:
  selector:
    matchLabels: {app: pod-network}
  template:
    metadata:
      labels: {app: pod-network}
    spec:
      serviceAccountName: pod-network
      priorityClassName: system-node-critical
      hostNetwork: true
      tolerations: [{operator: Exists}]
      containers:
        - name: pod-network
          image: docker.io/alpine/kubectl:1.34.1 # any image with kubectl and busybox will do
          command: [sh, /pod-network/run.sh]
          envFrom: [{configMapRef: {name: api-server}}]
          env:
            - {name: PERIOD_SECONDS, value: "10"}
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          securityContext:
            runAsUser: 0
            capabilities: {drop: [ALL], add: [NET_ADMIN]}
          volumeMounts:
            - {name: script, mountPath: /pod-network}
            - {name: cni, mountPath: /cni}
      volumes:
        - {name: script, configMap: {name: pod-network}}
        - {name: cni, hostPath: {path: /etc/cni/net.d, type: DirectoryOrCreate}}
