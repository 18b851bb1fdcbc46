{{- range $role := list "worker" "judge" "serve" }}
{{- $context := dict "Values" $.Values "Release" $.Release "Chart" $.Chart "role" $role }}
{{- $own := get $.Values $role }}
{{- $name := printf "%s-%s" (include "splitjudge.name" $) $role }}
{{- $kind := eq $role "worker" | ternary (include "splitjudge.workerKind" $) "Deployment" }}
---
apiVersion: apps/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  labels: {{- include "splitjudge.labels" $context | nindent 4 }}
spec:
  {{- if not (dig "autoscaling" "enabled" false $own) }}
  replicas: {{ $own.replicas }}
  {{- end }}
  {{- if and (ne $role "serve") (eq $kind "Deployment") }}
  # All at once: a new pod is not ready before the migration, which waits for the old ones to stop.
  strategy:
    rollingUpdate: {maxUnavailable: 100%, maxSurge: 0}
  {{- end }}
  selector:
    matchLabels: {{- include "splitjudge.selector" $context | nindent 6 }}
  template: {{- include "splitjudge.pod" $context | nindent 4 }}
  {{- if eq $kind "StatefulSet" }}
  serviceName: {{ $name }}
  podManagementPolicy: Parallel
  volumeClaimTemplates:
    - metadata: {name: table}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $own.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote $own.persistence.size }}}
  {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "splitjudge.labels" $context | nindent 4 }}
spec:
  selector: {{- include "splitjudge.selector" $context | nindent 4 }}
  {{- if eq $role "serve" }}
  type: {{ $.Values.service.type }}
  ports:
    - {name: http, port: {{ $.Values.service.port }}, targetPort: http}
  {{- else }}
  # Only there to be scraped.
  clusterIP: None
  ports:
    - {name: http, port: 8000, targetPort: http}
  {{- end }}
{{- if $own.disruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  labels: {{- include "splitjudge.labels" $context | nindent 4 }}
spec:
  maxUnavailable: {{ $own.disruptionBudget.maxUnavailable }}
  # A pod that is not ready, such as a judge with no credit, must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "splitjudge.selector" $context | nindent 6 }}
{{- end }}
{{- end }}
