{{- with .Values.monitoring }}
{{- if .serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "splitjudge.name" $ }}
  labels: {{ include "splitjudge.labels" $ | fromYaml | merge (deepCopy .labels) | toJson }}
spec:
  selector:
    matchLabels: {{- include "splitjudge.selector" $ | nindent 6 }}
  endpoints:
    - {port: http, path: /metrics, interval: {{ .serviceMonitor.interval }}}
{{- end }}
{{- if .dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "splitjudge.name" $ }}-dashboard
  labels: {{ include "splitjudge.labels" $ | fromYaml | merge (deepCopy .dashboard.labels) | toJson }}
data:
  splitjudge.json: |
    {{- $.Files.Get "dashboard.json" | nindent 4 }}
{{- end }}
{{- end }}
