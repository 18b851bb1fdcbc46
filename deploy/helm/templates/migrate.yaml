{{- /*
At an install it is a hook, which runs before the release's other objects exist and may refer to
none of them. At an upgrade it runs beside the change, since the earlier workers must stop first.
*/}}
{{- $context := dict "Values" .Values "Release" .Release "Chart" .Chart "role" "migrate" }}
{{- if dig "enabled" true .Values.migrate }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "splitjudge.name" . }}-migrate{{ if .Release.IsUpgrade }}-{{ .Release.Revision }}{{ end }}
  labels: {{- include "splitjudge.labels" $context | nindent 4 }}
  {{- if and (dig "hook" true .Values.migrate) (not .Release.IsUpgrade) }}
  annotations:
    helm.sh/hook: pre-install
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
  {{- end }}
spec:
  backoffLimit: {{ .Release.IsUpgrade | ternary 10 3 }}
  {{- /* An upgrade that is cut short would leave the workers shut out. */}}
  {{- if not .Release.IsUpgrade }}
  activeDeadlineSeconds: {{ int .Values.migrate.deadlineSeconds }}
  {{- end }}
  template: {{- include "splitjudge.pod" $context | nindent 4 }}
{{- end }}
