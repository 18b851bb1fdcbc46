# Values that turn on every option of the chart.
image: {tag: "2", pullSecrets: [{name: pull}]}
kafka:
  brokers: one.kafka.svc:9093, two.kafka.svc:9093
  partitions: 6
  replicationFactor: 3
  securityProtocol: SASL_SSL
  saslMechanism: SCRAM-SHA-512
  username: splitjudge
secrets:
  judgeApiKey: {name: splitjudge}
  oidcClientSecret: {name: splitjudge}
  webhookSecret: {name: splitjudge}
  embeddingApiKey: {name: splitjudge}
  schemaRegistryUrl: {name: splitjudge}
  kafkaCert: {name: kafka-user}
  kafkaKey: {name: kafka-user}
  kafkaPassword: {name: kafka-user}
  kafkaCa: {name: kafka-ca}
settings:
  WEBHOOK_URL: https://hooks.example.com/T0/private-token
  HOST: "::"
  JUDGE_BACKLOG: 2000000
  JUDGE_PARAMETERS: {temperature: 0}
  MASK_EMAILS: false
  MASK_PATTERNS: ['\$$(\d+)$']
serviceAccountName: splitjudge
extraEnv: [{name: PGSSLROOTCERT, value: /etc/postgres-ca/ca.crt}]
extraVolumes: [{name: postgres-ca, secret: {secretName: postgres-ca}}]
extraVolumeMounts: [{name: postgres-ca, mountPath: /etc/postgres-ca, readOnly: true}]
worker:
  persistence: {enabled: true, storageClass: fast}
  autoscaling: {enabled: true, minReplicas: 2, maxReplicas: 20, target: 1000000}
  nodeSelector: {pool: streams}
  tolerations: [{key: streams, operator: Exists}]
  podAnnotations: {team: ml}
  podLabels: {team: ml, app.kubernetes.io/component: mine}
  topologySpreadConstraints:
    - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway}
  initContainers:
    - {name: prepare, image: prepare, securityContext: &restricted {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}
  sidecars: &proxy [{name: proxy, image: proxy, securityContext: *restricted}]
migrate:
  sidecars: *proxy
judge:
  autoscaling: {enabled: true}
serve:
  replicas: 3
  disruptionBudget: {maxUnavailable: 50%}
service: {port: 80}
ingress: {enabled: true, host: splitjudge.example.com, className: nginx, tlsSecret: tls}
monitoring:
  labels: {release: prometheus}
  serviceMonitor: {enabled: true}
  alerts: {enabled: true}
  dashboard: {enabled: true}
