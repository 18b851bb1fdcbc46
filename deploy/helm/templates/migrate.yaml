{{- /* A hook runs before the release's other objects exist, so it may refer to none of them. */}}
{{- $context := dict "Values" .Values "Release" .Release "Chart" .Chart "role" "migrate" -}}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "splitjudge.name" . }}-migrate
  labels: {{- include "splitjudge.labels" $context | nindent 4 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 3
  activeDeadlineSeconds: {{ int .Values.migrate.deadlineSeconds }}
  template: {{- include "splitjudge.pod" $context | nindent 4 }}
