{{/* Each takes a list of the chart's root and the workload's name. */}}

{{- define "server" -}}
{{- $values := (first .).Values -}}
selector:
  matchLabels: {app: {{ last . }}}
template:
  metadata:
    labels: {app: {{ last . }}}
    annotations: {muster/ready-after: {{ $values.readyAfter }}}
  spec:
    containers:
      - name: main
        image: {{ $values.image }}
        resources: {requests: {cpu: 10m}}
{{- end }}

{{- define "task" -}}
{{- $values := (first .).Values -}}
backoffLimit: 0
template:
  metadata:
    labels: {app: {{ last . }}}
    annotations:
      muster/run-time: 100ms
      muster/exit-code: {{ eq (last .) "migrate" | ternary $values.hookExitCode 0 | quote }}
  spec:
    restartPolicy: Never
    containers: [{name: main, image: "task:1"}]
{{- end }}
