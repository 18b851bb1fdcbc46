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

{{/* The secrets that have a name. */}}
{{- define "splitjudge.secrets" -}}
{{- $named := dict }}
{{- range $value, $secret := .Values.secrets }}
{{- if $secret.name }}
{{- $_ := set $named $value $secret }}
{{- end }}
{{- end }}
{{- if .Values.settings.WEBHOOK_URL }}
{{- if $named.webhookUrl }}
{{- fail "set secrets.webhookUrl or settings.WEBHOOK_URL, not both" }}
{{- end }}
{{- $_ := set $named "webhookUrl" (dict "name" (printf "%s-webhook" (include "splitjudge.name" .)) "key" "url") }}
{{- end }}
{{- toJson $named }}
{{- end }}

{{/* Those of them that are files, each in a folder of its own. */}}
{{- define "splitjudge.files" -}}
{{- $named := include "splitjudge.secrets" . | fromJson }}
{{- $files := dict }}
{{- range $value, $file := dict "kafkaCa" "ca.crt" "kafkaCert" "tls.crt" "kafkaKey" "tls.key" }}
{{- with get $named $value }}
{{- $_ := set $files (kebabcase $value) (merge (dict "file" $file) .) }}
{{- end }}
{{- end }}
{{- toJson $files }}
{{- end }}

{{/* A role's environment. Each secret goes only to the roles that use it. */}}
{{- define "splitjudge.env" -}}
{{- $kafka := .Values.kafka }}
{{- $named := include "splitjudge.secrets" . | fromJson }}
{{- $own := dict
  "DRAIN_SECONDS" .Values.drainSeconds
  "KAFKA_BROKERS" $kafka.brokers
  "TOPIC_PREFIX" $kafka.topicPrefix
  "CONSUMER_GROUP" $kafka.consumerGroup
  "PARTITIONS" ($kafka.partitions | default "")
  "KAFKA_SECURITY_PROTOCOL" $kafka.securityProtocol
  "KAFKA_SASL_MECHANISM" $kafka.saslMechanism
  "REPLICATION_FACTOR" ($kafka.replicationFactor | default "")
  "KAFKA_USERNAME" ($named.kafkaUsername | empty | ternary ($kafka.username | default "") "")
  "KAFKA_CA_FILE" ($named.kafkaCa | empty | ternary "" "/etc/kafka-ca/ca.crt")
  "KAFKA_CERT_FILE" ($named.kafkaCert | empty | ternary "" "/etc/kafka-cert/tls.crt")
  "KAFKA_KEY_FILE" ($named.kafkaKey | empty | ternary "" "/etc/kafka-key/tls.key")
  "TABLE_DIR" (and (eq .role "worker") .Values.worker.persistence.enabled | ternary "/var/lib/splitjudge" "")
}}
{{- $secrets := dict "databaseUrl" "DATABASE_URL" "kafkaUsername" "KAFKA_USERNAME" "kafkaPassword" "KAFKA_PASSWORD" "kafkaKeyPassword" "KAFKA_KEY_PASSWORD" }}
{{- $secretsOf := dict
  "worker" (dict "webhookUrl" "WEBHOOK_URL" "webhookSecret" "WEBHOOK_SECRET" "schemaRegistryUrl" "SCHEMA_REGISTRY_URL")
  "judge" (dict "judgeApiKey" "JUDGE_API_KEY" "embeddingApiKey" "EMBEDDING_API_KEY")
  "serve" (dict "judgeApiKey" "JUDGE_API_KEY" "embeddingApiKey" "EMBEDDING_API_KEY" "adminKey" "ADMIN_KEY" "oidcClientSecret" "OIDC_CLIENT_SECRET")
  "migrate" dict
}}
{{- $secrets = merge $secrets (get $secretsOf .role) }}
{{- /* A registry's URL is a secret only if it has a login. */}}
{{- if not (or $named.schemaRegistryUrl (contains "@" (.Values.settings.SCHEMA_REGISTRY_URL | default ""))) }}
{{- $secrets = omit $secrets "schemaRegistryUrl" }}
{{- end }}
{{- $has_token := or (eq $kafka.saslMechanism "AWS_MSK_IAM") .Values.settings.KAFKA_OAUTH_TOKEN_FILE }}
{{- $has_login := and (or $named.kafkaUsername $kafka.username) $named.kafkaPassword }}
{{- if and (hasPrefix "SASL" $kafka.securityProtocol) (not (or $has_token $has_login)) }}
{{- fail (printf "%s needs secrets.kafkaPassword.name, and secrets.kafkaUsername.name or kafka.username" $kafka.securityProtocol) }}
{{- end }}
{{- $settings := omit .Values.settings "WEBHOOK_URL" }}
{{- range $name, $_ := $settings }}
{{- if or (hasKey $own $name) (has $name (values $secrets)) }}
{{- fail (printf "settings.%s has a value of its own in this chart: set that one" $name) }}
{{- end }}
{{- end }}
{{- $defaults := dict "HOST" "0.0.0.0" }}
{{- if and (eq .role "worker") .Values.ingress.enabled }}
{{- /* For the webhook's link to the console. */}}
{{- $_ := set $defaults "URL" (printf "%s://%s" (.Values.ingress.tlsSecret | empty | ternary "http" "https") .Values.ingress.host) }}
{{- end }}
{{- range $name, $value := merge $own $settings $defaults }}
{{- with ternary $value (toJson $value) (kindIs "string" $value) }}
- name: SPLITJUDGE_{{ $name }}
  {{- /* Kubernetes expands $(NAME) in a value, and reads $$ as $. */}}
  value: {{ replace "$" "$$" . | quote }}
{{- end }}
{{- end }}
{{- range $value, $name := $secrets }}
{{- with get $named $value }}
- name: SPLITJUDGE_{{ $name }}
  valueFrom:
    secretKeyRef: {{ toJson . }}
{{- end }}
{{- end }}
{{- with .Values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* The pod of a role, or of the migration. */}}
{{- define "splitjudge.pod" -}}
{{- $own := get .Values .role -}}
{{- $files := include "splitjudge.files" . | fromJson -}}
metadata:
  labels: {{ merge (include "splitjudge.labels" . | fromYaml) ($own.podLabels | default dict) | toJson }}
  {{- $annotations := deepCopy $own.podAnnotations }}
  {{- if and (eq .role "worker") .Values.settings.WEBHOOK_URL }}
  {{- /* So that a new URL restarts the workers. */}}
  {{- $_ := set $annotations "checksum/webhook" (sha256sum .Values.settings.WEBHOOK_URL) }}
  {{- end }}
  annotations: {{ toJson $annotations }}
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
  {{- with $own.topologySpreadConstraints }}
  topologySpreadConstraints:
    {{- range . }}
    - {{ merge (deepCopy .) (ternary dict (dict "labelSelector" (dict "matchLabels" (include "splitjudge.selector" $ | fromYaml))) (hasKey . "labelSelector")) | toJson }}
    {{- end }}
  {{- end }}
  {{- if or $own.sidecars $own.initContainers }}
  initContainers:
    {{- /* Kubernetes' own kind of sidecar, which lets the migration's Job finish. */}}
    {{- range $own.sidecars }}
    - {{ merge (dict "restartPolicy" "Always") . | toJson }}
    {{- end }}
    {{- range $own.initContainers }}
    - {{ toJson . }}
    {{- end }}
  {{- end }}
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
        {{- range $folder, $_ := $files }}
        - {name: {{ $folder }}, mountPath: /etc/{{ $folder }}, readOnly: true}
        {{- end }}
        {{- if and (eq .role "worker") .Values.worker.persistence.enabled }}
        - {name: table, mountPath: /var/lib/splitjudge}
        {{- end }}
        {{- range .Values.extraVolumeMounts }}
        - {{ toJson . }}
        {{- end }}
  volumes:
    - {name: tmp, emptyDir: {}}
    {{- range $folder, $secret := $files }}
    - name: {{ $folder }}
      secret:
        secretName: {{ quote $secret.name }}
        items:
          - {key: {{ quote $secret.key }}, path: {{ $secret.file }}}
    {{- end }}
    {{- range .Values.extraVolumes }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
