{{- /* A webhook's URL is often its password, so it stands in no pod's spec. */}}
{{- with .Values.settings.WEBHOOK_URL }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "splitjudge.name" $ }}-webhook
  labels: {{- include "splitjudge.labels" $ | nindent 4 }}
data:
  url: {{ b64enc . | quote }}
{{- end }}
