# docs/deployment.md has the steps to install; values.schema.json refuses any other.

image:
  repository: splitjudge
  tag: ""  # the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []

kafka:
  brokers: kafka:9092
  topicPrefix: splitjudge
  consumerGroup: splitjudge
  partitions: null  # those of the topics that exist, or else 12. A number raises them, for good
  replicationFactor: null  # 3, or every broker if there are fewer
  securityProtocol: PLAINTEXT  # or SSL, SASL_PLAINTEXT, SASL_SSL
  saslMechanism: PLAIN  # or SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER, AWS_MSK_IAM
  username: ""  # where no Secret holds it

# Keys of Secrets that exist before the install. One without a name is not used.
secrets:
  databaseUrl: {name: splitjudge, key: database-url}
  adminKey: {name: splitjudge, key: admin-key}
  oidcClientSecret: {name: "", key: oidc-client-secret}  # with settings.OIDC_ISSUER and OIDC_CLIENT_ID
  judgeApiKey: {name: "", key: judge-api-key}
  embeddingApiKey: {name: "", key: embedding-api-key}
  webhookUrl: {name: "", key: webhook-url}
  webhookSecret: {name: "", key: webhook-secret}
  schemaRegistryUrl: {name: "", key: schema-registry-url}  # with its login in it
  kafkaUsername: {name: "", key: username}
  kafkaPassword: {name: "", key: password}
  kafkaCa: {name: "", key: ca.crt}
  kafkaCert: {name: "", key: user.crt}
  kafkaKey: {name: "", key: user.key}
  kafkaKeyPassword: {name: "", key: key-password}

# Any other setting, without its SPLITJUDGE_ prefix: {JUDGE_MODEL: my-model, MASK_EMAILS: true}
settings: {}

# How long a role may take to finish its work after SIGTERM.
drainSeconds: 20

# For every pod, the migration's included.
serviceAccountName: ""
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: {type: RuntimeDefault}

worker:
  replicas: 2
  resources:
    requests: {cpu: 500m, memory: 512Mi}
    limits: {memory: 2Gi}
  # A volume each for the table of assignments. It only shortens a restart.
  persistence: {enabled: false, size: 2Gi, storageClass: ""}
  # Needs KEDA. `target` is the lag, in records, that one worker should have.
  autoscaling: {enabled: false, minReplicas: 1, maxReplicas: 12, target: 20000}
  disruptionBudget: {enabled: true, maxUnavailable: 1}
  podLabels: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []
  initContainers: []
  # Each starts before the role and stops after it, as a database's proxy must.
  sidecars: []

judge:
  replicas: 1
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    limits: {memory: 2Gi}
  # Needs KEDA. `target` is the number of pending judgments that one judge should have.
  autoscaling: {enabled: false, minReplicas: 1, maxReplicas: 8, target: 500}
  disruptionBudget: {enabled: true, maxUnavailable: 1}
  podLabels: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []
  initContainers: []
  sidecars: []

serve:
  replicas: 2
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {memory: 1Gi}
  disruptionBudget: {enabled: true, maxUnavailable: 1}
  podLabels: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []
  initContainers: []
  sidecars: []

migrate:
  enabled: true  # false if you run `splitjudge migrate` yourself
  hook: true  # false makes it a plain Job at an install too
  deadlineSeconds: 600
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 512Mi}
  podLabels: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []
  initContainers: []
  sidecars: []

service:
  type: ClusterIP
  port: 8000

ingress:
  enabled: false
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

monitoring:
  # The first two need the Prometheus Operator. `labels` are those that your Prometheus selects.
  labels: {}
  serviceMonitor: {enabled: false, interval: 30s}
  alerts:
    enabled: false
    deadLetters: 100  # in ten minutes
    lag: 100000
    outboxDepth: 50000
    judgeBacklog: 10000
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}
