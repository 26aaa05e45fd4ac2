# A guestbook: three web servers in front of a Redis leader and its two followers.
apiVersion: v1
kind: ReplicationController
metadata:
  name: redis-leader
spec:
  replicas: 1
  template:
    metadata:
      labels: {app: redis, role: leader}
    spec:
      containers:
        - name: redis
          image: redis:7
          ports: [{containerPort: 6379}]
          resources:
            requests: {cpu: 300m, memory: 512Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: redis-leader
spec:
  selector: {app: redis, role: leader}
  ports: [{port: 6379}]
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: redis-follower
spec:
  replicas: 2
  selector:
    matchLabels: {app: redis, role: follower}
  template:
    metadata:
      labels: {app: redis, role: follower}
    spec:
      containers:
        - name: redis
          image: redis:7
          args: [--replicaof, redis-leader, "6379"]
          ports: [{containerPort: 6379}]
          resources:
            requests: {cpu: 200m, memory: 512Mi}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: guestbook-page
data:
  index.html: |
    <!doctype html>
    <title>Guestbook</title>
    <h1>Sign our guestbook</h1>
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: frontend
spec:
  replicas: 3
  selector:
    matchLabels: {app: guestbook}
  template:
    metadata:
      labels: {app: guestbook}
    spec:
      containers:
        - name: web
          image: nginx:1.27
          ports: [{containerPort: 80}]
          resources:
            requests: {cpu: 100m, memory: 128Mi}
          volumeMounts:
            - {name: page, mountPath: /usr/share/nginx/html}
      volumes:
        - name: page
          configMap: {name: guestbook-page, defaultMode: 0644}
---
apiVersion: v1
kind: Service
metadata:
  name: frontend
spec:
  type: NodePort
  selector: {app: guestbook}
  ports: [{port: 80}]
