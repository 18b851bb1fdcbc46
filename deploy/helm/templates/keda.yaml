{{- $name := include "splitjudge.name" . }}
{{- $kafka := .Values.kafka }}
{{- $secrets := .Values.secrets }}

{{- with .Values.worker.autoscaling }}
{{- if .enabled }}
{{- $sasl := hasPrefix "SASL" $kafka.securityProtocol }}
{{- $tls := hasSuffix "SSL" $kafka.securityProtocol }}
{{- $credentials := ternary (dict "username" $secrets.kafkaUsername "password" $secrets.kafkaPassword) dict $sasl }}
{{- if and $tls $secrets.kafkaCa.name }}
{{- $_ := set $credentials "ca" $secrets.kafkaCa }}
{{- end }}
{{- /* A worker beyond the partitions would be idle. */}}
{{- $most := min .maxReplicas $kafka.partitions }}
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
        sasl: {{ get (dict "PLAIN" "plaintext" "SCRAM-SHA-256" "scram_sha256" "SCRAM-SHA-512" "scram_sha512") $kafka.saslMechanism }}
        {{- end }}
      {{- if $credentials }}
      authenticationRef: {name: {{ $name }}-kafka}
      {{- end }}
    {{- end }}
{{- if $credentials }}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: {{ $name }}-kafka
  labels: {{- include "splitjudge.labels" $ | nindent 4 }}
spec:
  secretTargetRef:
    {{- range $parameter, $secret := $credentials }}
    - {{ merge (dict "parameter" $parameter) $secret | toJson }}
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
