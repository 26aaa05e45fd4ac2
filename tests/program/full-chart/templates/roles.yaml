apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: shop}
aggregationRule:
  clusterRoleSelectors: [{matchLabels: {example.com/aggregate-to-shop: "true"}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: shop-pods
  labels: {example.com/aggregate-to-shop: "true"}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
