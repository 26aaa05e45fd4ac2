apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    helm.sh/hook: pre-install,pre-upgrade,pre-rollback
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  {{- include "task" (list . "migrate") | nindent 2 }}
---
apiVersion: batch/v1
kind: Job
metadata: {name: seed}
spec:
  completions: 2
  {{- include "task" (list . "seed") | nindent 2 }}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report}
spec:
  schedule: "@yearly"
  jobTemplate:
    spec:
      {{- include "task" (list . "report") | nindent 6 }}
