{{- with .Values.monitoring.alerts }}
{{- if .enabled }}
{{- $name := include "splitjudge.name" $ }}
{{- /* The Prometheus Operator names each job after its Service. */}}
{{- $worker := printf `namespace="%s", job="%s-worker"` $.Release.Namespace $name }}
{{- $judge := printf `namespace="%s", job="%s-judge"` $.Release.Namespace $name }}
{{- $serve := printf `namespace="%s", job="%s-serve"` $.Release.Namespace $name }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  labels: {{ include "splitjudge.labels" $ | fromYaml | merge (deepCopy $.Values.monitoring.labels) | toJson }}
spec:
  groups:
    - name: {{ $name }}
      rules:
        {{- range $role, $job := dict "Worker" $worker "Judge" $judge "Serve" $serve }}
        - alert: Splitjudge{{ $role }}Down
          expr: |
            max by (namespace, job) (up{ {{- $job }}}) == 0 or absent(up{ {{- $job }}})
          for: 5m
          labels: {severity: {{ eq $role "Judge" | ternary "warning" "critical" }}}
          annotations:
            summary: No {{ lower $role }} pod answers.
        {{- end }}
        - alert: SplitjudgeLagHigh
          expr: |
            sum by (namespace, job) (splitjudge_consumer_lag{ {{- $worker }}}) > {{ int .lag }}
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Workers are behind, so verdicts and rollbacks are late. Add workers, or look at Postgres.
        - alert: SplitjudgeIngestionStalled
          expr: |
            sum by (namespace, job, instance) (splitjudge_consumer_lag{ {{- $worker }}}) > 0
            unless sum by (namespace, job, instance) (rate(splitjudge_events_total{ {{- $worker }}}[5m])) > 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: A worker has records waiting and stores none. Is Postgres up?
        {{- range $role, $job := dict "Worker" $worker "Judge" $judge "Serve" $serve }}
        - alert: Splitjudge{{ $role }}Stalled
          expr: |
            max by (namespace, job, task) (splitjudge_stalled{ {{- $job }}}) == 1
          for: 2m
          labels: {severity: {{ eq $role "Judge" | ternary "warning" "critical" }}}
          annotations:
            summary: A {{ lower $role }} pod has work and makes no progress. The label `task` says where, and its log why.
        {{- end }}
        {{- /* A worker finds a loss as it starts, so its first sample may already hold it. */}}
        - alert: SplitjudgeRecordsLost
          expr: |
            sum by (namespace, job) (
              (splitjudge_lost_records_total{ {{- $worker }}} unless splitjudge_lost_records_total{ {{- $worker }}} offset 10m)
              or increase(splitjudge_lost_records_total{ {{- $worker }}}[10m])
            ) > 0
          labels: {severity: critical}
          annotations:
            summary: Kafka deleted records before they were read. Lengthen the input topics' retention.
        - alert: SplitjudgeAnalysisFailing
          expr: |
            sum by (namespace, job) (increase(splitjudge_analysis_failures_total{ {{- $worker }}}[10m])) > 0
          for: 15m
          labels: {severity: critical}
          annotations:
            summary: An experiment's analysis keeps failing, so its verdict is stale. The worker's log says why.
        - alert: SplitjudgeDeadLetterFlood
          expr: |
            sum by (namespace, job) (increase(splitjudge_dead_letters_total{ {{- $worker }}}[10m])) > {{ int .deadLetters }}
          labels: {severity: warning}
          annotations:
            summary: Many events are being refused. `splitjudge dead-letters list` gives the reasons.
        - alert: SplitjudgeOutboxDeep
          expr: |
            max by (namespace, job) (splitjudge_outbox_depth{ {{- $worker }}}) > {{ int .outboxDepth }}
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: The output topics are behind Postgres. Does Kafka accept writes?
        - alert: SplitjudgeWebhookFailing
          expr: |
            sum by (namespace, job) (increase(splitjudge_webhook_failures_total{ {{- $worker }}}[10m])) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Verdicts or alerts are not reaching the webhook.
        - alert: SplitjudgeJudgePaused
          expr: |
            max by (namespace, job) (splitjudge_judge_paused{ {{- $judge }}}) == 1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: The judge model cannot be used. The judge's log says why.
        - alert: SplitjudgeJudgeBacklog
          expr: |
            max by (namespace, job) (splitjudge_judge_backlog{ {{- $worker }}}) > {{ int .judgeBacklog }}
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: Judgments are piling up. Add judges, or lower the sample rate.
        - alert: SplitjudgeJudgmentsFailing
          expr: |
            sum by (namespace, job) (rate(splitjudge_judgments_total{ {{- $judge }}, status="failed"}[15m]))
            / sum by (namespace, job) (rate(splitjudge_judgments_total{ {{- $judge }}}[15m])) > 0.2
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: More than a fifth of judgments fail. Each run's page gives the reason.
        - alert: SplitjudgeServerErrors
          expr: |
            sum by (namespace, job) (rate(splitjudge_request_seconds_count{ {{- $serve }}, status="5xx"}[5m]))
            / sum by (namespace, job) (rate(splitjudge_request_seconds_count{ {{- $serve }}}[5m])) > 0.05
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: More than 5% of requests fail on the server.
{{- end }}
{{- end }}
