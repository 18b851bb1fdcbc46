{{- $name := include "splitjudge.name" . }}
{{- $kafka := .Values.kafka }}
{{- $secrets := .Values.secrets }}

{{- with .Values.worker.autoscaling }}
{{- if .enabled }}
{{- $sasl := hasPrefix "SASL" $kafka.securityProtocol }}
{{- $tls := hasSuffix "SSL" $kafka.securityProtocol }}
{{- $iam := and $sasl (eq $kafka.saslMechanism "AWS_MSK_IAM") }}
{{- $named := include "splitjudge.secrets" $ | fromJson }}
{{- $credentials := dict }}
{{- $wanted := dict
  "username" (and $sasl $named.kafkaUsername) "password" (and $sasl $named.kafkaPassword)
  "ca" (and $tls $named.kafkaCa) "cert" $named.kafkaCert
  "key" (or $named.kafkaKey $named.kafkaCert) "keyPassword" $named.kafkaKeyPassword
}}
{{- range $parameter, $secret := $wanted }}
{{- with $secret }}
{{- $_ := set $credentials $parameter . }}
{{- end }}
{{- end }}
{{- /* KEDA takes these from no trigger's metadata, but it can read the worker's variables. */}}
{{- $variables := dict }}
{{- if and $sasl $kafka.username (not $named.kafkaUsername) }}
{{- $_ := set $variables "username" "KAFKA_USERNAME" }}
{{- end }}
{{- range $parameter, $setting := dict "oauthTokenEndpointUri" "KAFKA_OAUTH_TOKEN_URL" "scopes" "KAFKA_OAUTH_SCOPE" }}
{{- if get $.Values.settings $setting }}
{{- $_ := set $variables $parameter $setting }}
{{- end }}
{{- end }}
{{- if or $.Values.settings.KAFKA_OAUTH_TOKEN_FILE $.Values.settings.KAFKA_OAUTH_EXTENSIONS }}
{{- fail "worker.autoscaling cannot pass KAFKA_OAUTH_TOKEN_FILE or KAFKA_OAUTH_EXTENSIONS to KEDA: write a ScaledObject of your own" }}
{{- end }}
{{- /* A worker beyond the partitions would be idle. Where the chart does not know them, KEDA does. */}}
{{- $most := min .maxReplicas ($kafka.partitions | default .maxReplicas) }}
{{- $target := int .target }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ $name }}-worker
  labels: {{- include "splitjudge.labels" $ | nindent 4 }}
spec:
  scaleTargetRef:
    kind: {{ include "splitjudge.workerKind" $ }}
    name: {{ $name }}-worker
  minReplicaCount: {{ min .minReplicas $most }}
  maxReplicaCount: {{ $most }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # Every change rebalances the group, so shrink slowly.
        scaleDown: {stabilizationWindowSeconds: 600}
  triggers:
    {{- range list "turns" "feedback" "assignments" }}
    - type: kafka
      metadata:
        bootstrapServers: {{ nospace $kafka.brokers | quote }}
        consumerGroup: {{ quote $kafka.consumerGroup }}
        topic: {{ printf "%s.%s" $kafka.topicPrefix . | quote }}
        lagThreshold: {{ quote $target }}
        offsetResetPolicy: earliest
        # The oldest protocol that Kafka 4 supports; KEDA's default is older.
        version: 2.1.0
        tls: {{ ternary "enable" "disable" $tls }}
        {{- if $sasl }}
        sasl: {{ get (dict "PLAIN" "plaintext" "SCRAM-SHA-256" "scram_sha256" "SCRAM-SHA-512" "scram_sha512") $kafka.saslMechanism | default "oauthbearer" }}
        {{- end }}
        {{- if $iam }}
        saslTokenProvider: aws_msk_iam
        awsRegion: {{ required "KEDA needs settings.KAFKA_AWS_REGION" $.Values.settings.KAFKA_AWS_REGION | quote }}
        {{- end }}
      {{- if or $credentials $iam }}
      authenticationRef: {name: {{ $name }}-kafka}
      {{- end }}
    {{- end }}
{{- if or $credentials $iam }}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: {{ $name }}-kafka
  labels: {{- include "splitjudge.labels" $ | nindent 4 }}
spec:
  {{- if $iam }}
  podIdentity: {provider: aws}
  {{- end }}
  {{- with $credentials }}
  secretTargetRef:
    {{- range $parameter, $secret := . }}
    - {{ merge (dict "parameter" $parameter) $secret | toJson }}
    {{- end }}
  {{- end }}
  {{- with $variables }}
  env:
    {{- range $parameter, $setting := . }}
    - {parameter: {{ $parameter }}, name: SPLITJUDGE_{{ $setting }}, containerName: worker}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- with .Values.judge.autoscaling }}
{{- if .enabled }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ $name }}-judge
  labels: {{- include "splitjudge.labels" $ | nindent 4 }}
spec:
  scaleTargetRef:
    kind: Deployment
    name: {{ $name }}-judge
  minReplicaCount: {{ min .minReplicas .maxReplicas }}
  maxReplicaCount: {{ .maxReplicas }}
  triggers:
    - type: postgresql
      metadata:
        query: SELECT count(*) FROM judgments WHERE status = 'pending'
        targetQueryValue: {{ int .target | quote }}
      authenticationRef: {name: {{ $name }}-postgres}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: {{ $name }}-postgres
  labels: {{- include "splitjudge.labels" $ | nindent 4 }}
spec:
  secretTargetRef:
    - {{ merge (dict "parameter" "connection") $secrets.databaseUrl | toJson }}
{{- end }}
{{- end }}
