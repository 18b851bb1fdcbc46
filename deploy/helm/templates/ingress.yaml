{{- with .Values.ingress }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "splitjudge.name" $ }}
  labels: {{- include "splitjudge.labels" $ | nindent 4 }}
  {{- /* nginx would refuse a request over 1 MB. Events may have 16, and traces more. */}}
  {{- $bytes := max 16000000 ($.Values.settings.OTLP_REQUEST_BYTES | default 67108864 | int64) }}
  {{- $size := printf "%dm" (div (add $bytes 1048575) 1048576) }}
  annotations: {{ merge (deepCopy .annotations) (dict "nginx.ingress.kubernetes.io/proxy-body-size" $size) | toJson }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tlsSecret }}
  tls:
    - {hosts: [{{ quote .host }}], secretName: {{ quote .tlsSecret }}}
  {{- end }}
  rules:
    - host: {{ required "ingress.enabled needs ingress.host" .host | quote }}
      http:
        paths:
          {{- /* All but /metrics, which needs no key. An Ingress cannot leave one path out. */}}
          {{- $backend := dict "service" (dict "name" (printf "%s-serve" (include "splitjudge.name" $)) "port" (dict "name" "http")) | toJson }}
          {{- range list
            "api" "v1" "ofrep" "docs" "healthz" "readyz" "static" "login" "logout" "agent" "agents" "case"
            "assignments" "experiments" "new-experiment" "prompt" "prompts" "report" "run" "runs"
            "keys" "review" "sessions" "system" "thread"
          }}
          - {path: /{{ . }}, pathType: Prefix, backend: {{ $backend }}}
          {{- end }}
          {{- /* ingress-nginx takes a dot only in this type of path. */}}
          - {path: /openapi.json, pathType: ImplementationSpecific, backend: {{ $backend }}}
          - {path: /, pathType: Exact, backend: {{ $backend }}}
{{- end }}
{{- end }}
