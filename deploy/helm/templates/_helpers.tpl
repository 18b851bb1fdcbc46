{{/* Short enough for "-worker", and for the suffix that a StatefulSet adds to that. */}}
{{- define "splitjudge.name" -}}
{{- $name := ternary .Release.Name (printf "splitjudge-%s" .Release.Name) (hasPrefix "splitjudge" .Release.Name) | replace "." "-" -}}
{{- if gt (len $name) 44 -}}
{{- printf "%s-%s" (trunc 35 $name) (sha256sum $name | trunc 8) -}}
{{- else -}}
{{- $name -}}
{{- end -}}
{{- end }}

{{- define "splitjudge.selector" -}}
app.kubernetes.io/name: splitjudge
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- with .role }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{- define "splitjudge.labels" -}}
{{ include "splitjudge.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "splitjudge.workerKind" -}}
{{ ternary "StatefulSet" "Deployment" .Values.worker.persistence.enabled }}
{{- end }}

{{/* A role's environment. Each secret goes only to the roles that use it. */}}
{{- define "splitjudge.env" -}}
{{- $kafka := .Values.kafka }}
{{- $own := dict
  "HOST" "0.0.0.0"
  "DRAIN_SECONDS" .Values.drainSeconds
  "KAFKA_BROKERS" $kafka.brokers
  "TOPIC_PREFIX" $kafka.topicPrefix
  "CONSUMER_GROUP" $kafka.consumerGroup
  "PARTITIONS" $kafka.partitions
  "KAFKA_SECURITY_PROTOCOL" $kafka.securityProtocol
  "KAFKA_SASL_MECHANISM" $kafka.saslMechanism
  "REPLICATION_FACTOR" ($kafka.replicationFactor | default "")
  "KAFKA_CA_FILE" (.Values.secrets.kafkaCa.name | empty | ternary "" "/etc/kafka-ca/ca.crt")
  "TABLE_DIR" (and (eq .role "worker") .Values.worker.persistence.enabled | ternary "/var/lib/splitjudge" "")
}}
{{- $secrets := dict "databaseUrl" "DATABASE_URL" "kafkaUsername" "KAFKA_USERNAME" "kafkaPassword" "KAFKA_PASSWORD" }}
{{- $secretsOf := dict
  "worker" (dict "webhookSecret" "WEBHOOK_SECRET")
  "judge" (dict "judgeApiKey" "JUDGE_API_KEY")
  "serve" (dict "judgeApiKey" "JUDGE_API_KEY" "adminKey" "ADMIN_KEY")
  "migrate" dict
}}
{{- $secrets = merge $secrets (get $secretsOf .role) }}
{{- if and (hasPrefix "SASL" $kafka.securityProtocol) (not (and .Values.secrets.kafkaUsername.name .Values.secrets.kafkaPassword.name)) }}
{{- fail (printf "%s needs secrets.kafkaUsername.name and secrets.kafkaPassword.name" $kafka.securityProtocol) }}
{{- end }}
{{- range $name, $_ := .Values.settings }}
{{- if or (hasKey $own $name) (has $name (values $secrets)) }}
{{- fail (printf "settings.%s has a value of its own in this chart: set that one" $name) }}
{{- end }}
{{- end }}
{{- range $name, $value := merge $own .Values.settings }}
{{- with ternary $value (toJson $value) (kindIs "string" $value) }}
- name: SPLITJUDGE_{{ $name }}
  {{- /* Kubernetes expands $(NAME) in a value, and reads $$ as $. */}}
  value: {{ replace "$" "$$" . | quote }}
{{- end }}
{{- end }}
{{- range $value, $name := $secrets }}
{{- $secret := get $.Values.secrets $value }}
{{- if $secret.name }}
- name: SPLITJUDGE_{{ $name }}
  valueFrom:
    secretKeyRef: {{ toJson $secret }}
{{- end }}
{{- end }}
{{- with .Values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* The pod of a role, or of the migration. */}}
{{- define "splitjudge.pod" -}}
{{- $own := get .Values .role -}}
metadata:
  labels: {{- include "splitjudge.labels" . | nindent 4 }}
  annotations: {{ toJson $own.podAnnotations }}
spec:
  restartPolicy: {{ eq .role "migrate" | ternary "Never" "Always" }}
  # A Service named splitjudge-* would otherwise add SPLITJUDGE_* variables.
  enableServiceLinks: false
  automountServiceAccountToken: false
  {{- with .Values.serviceAccountName }}
  serviceAccountName: {{ quote . }}
  {{- end }}
  terminationGracePeriodSeconds: {{ add .Values.drainSeconds 15 }}
  securityContext: {{ toJson .Values.podSecurityContext }}
  imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
  nodeSelector: {{ toJson $own.nodeSelector }}
  tolerations: {{ toJson $own.tolerations }}
  affinity: {{ toJson $own.affinity }}
  containers:
    - name: {{ .role }}
      image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      {{- if eq .role "migrate" }}
      command: [splitjudge, migrate]
      {{- else }}
      command: [splitjudge, {{ .role }}, --port, "8000"]
      ports:
        - {name: http, containerPort: 8000}
      startupProbe:
        httpGet: {path: /healthz, port: http}
        periodSeconds: 5
        timeoutSeconds: 5
        failureThreshold: 60
      livenessProbe:
        httpGet: {path: /healthz, port: http}
        periodSeconds: 10
        timeoutSeconds: 5
        failureThreshold: 6
      readinessProbe:
        httpGet: {path: /readyz, port: http}
        periodSeconds: 10
        timeoutSeconds: 5
      {{- end }}
      {{- if eq .role "serve" }}
      # Requests still arrive for a moment after a pod leaves its Service.
      lifecycle:
        preStop:
          exec: {command: [sleep, "5"]}
      {{- end }}
      env: {{- include "splitjudge.env" . | trim | nindent 8 }}
      resources: {{ toJson $own.resources }}
      securityContext:
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: tmp, mountPath: /tmp}
        {{- if .Values.secrets.kafkaCa.name }}
        - {name: kafka-ca, mountPath: /etc/kafka-ca, readOnly: true}
        {{- end }}
        {{- if and (eq .role "worker") .Values.worker.persistence.enabled }}
        - {name: table, mountPath: /var/lib/splitjudge}
        {{- end }}
        {{- range .Values.extraVolumeMounts }}
        - {{ toJson . }}
        {{- end }}
  volumes:
    - {name: tmp, emptyDir: {}}
    {{- if .Values.secrets.kafkaCa.name }}
    - name: kafka-ca
      secret:
        secretName: {{ quote .Values.secrets.kafkaCa.name }}
        items:
          - {key: {{ quote .Values.secrets.kafkaCa.key }}, path: ca.crt}
    {{- end }}
    {{- range .Values.extraVolumes }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
