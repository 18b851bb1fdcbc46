# One host, one broker. From the project's root, with the three secrets exported:
#   docker compose -f deploy/compose.yaml up --build
name: splitjudge

x-splitjudge: &splitjudge
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Docker's default driver never trims a log.
  logging: &logging {driver: local}
  environment: &settings
    SPLITJUDGE_KAFKA_BROKERS: kafka:9092
    SPLITJUDGE_DATABASE_URL: postgresql://splitjudge@postgres/splitjudge
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for Postgres}
    SPLITJUDGE_KAFKA_PASSWORD: ${SPLITJUDGE_KAFKA_PASSWORD:?choose a password for Kafka}
    # Each of these comes from your shell or from deploy/.env, if it is set there.
    SPLITJUDGE_KAFKA_SECURITY_PROTOCOL: ${SPLITJUDGE_KAFKA_SECURITY_PROTOCOL:-SASL_PLAINTEXT}
    SPLITJUDGE_KAFKA_SASL_MECHANISM: ${SPLITJUDGE_KAFKA_SASL_MECHANISM:-PLAIN}
    SPLITJUDGE_KAFKA_USERNAME: ${SPLITJUDGE_KAFKA_USERNAME:-splitjudge}
    SPLITJUDGE_KAFKA_CA_FILE:
    SPLITJUDGE_KAFKA_CERT_FILE:
    SPLITJUDGE_KAFKA_KEY_FILE:
    SPLITJUDGE_KAFKA_KEY_PASSWORD:
    SPLITJUDGE_KAFKA_OAUTH_TOKEN_URL:
    SPLITJUDGE_KAFKA_OAUTH_TOKEN_FILE:
    SPLITJUDGE_KAFKA_OAUTH_SCOPE:
    SPLITJUDGE_KAFKA_OAUTH_EXTENSIONS:
    SPLITJUDGE_KAFKA_AWS_REGION:
    SPLITJUDGE_KAFKA_REQUEST_SECONDS:
    SPLITJUDGE_KAFKA_REQUEST_BYTES:
    SPLITJUDGE_KAFKA_MANAGE_TOPICS:
    SPLITJUDGE_SCHEMA_REGISTRY_URL:
    SPLITJUDGE_TOPIC_PREFIX:
    SPLITJUDGE_CONSUMER_GROUP:
    SPLITJUDGE_PARTITIONS:
    SPLITJUDGE_REPLICATION_FACTOR:
    SPLITJUDGE_DATABASE_CONNECTIONS:
    SPLITJUDGE_DRAIN_SECONDS:
    SPLITJUDGE_LOG_LEVEL:
    SPLITJUDGE_URL:
    SPLITJUDGE_API_KEY:
    SPLITJUDGE_ENVIRONMENT:
    SPLITJUDGE_OTLP_REQUEST_BYTES:
    SPLITJUDGE_TABLE_DIR:
    SPLITJUDGE_SESSION_TIMEOUT_SECONDS:
    SPLITJUDGE_WEBHOOK_URL:
    SPLITJUDGE_WEBHOOK_SECRET:
    SPLITJUDGE_MASK_EMAILS:
    SPLITJUDGE_MASK_PATTERNS:
    SPLITJUDGE_TEXT_RETENTION_DAYS:
    SPLITJUDGE_RETENTION_DAYS:
    SPLITJUDGE_JUDGE_BASE_URL:
    SPLITJUDGE_JUDGE_MODEL:
    SPLITJUDGE_JUDGE_API_KEY:
    SPLITJUDGE_EMBEDDING_MODEL:
    SPLITJUDGE_EMBEDDING_BASE_URL:
    SPLITJUDGE_EMBEDDING_API_KEY:
    SPLITJUDGE_JUDGE_PARAMETERS:
    SPLITJUDGE_JUDGE_TIMEOUT_SECONDS:
    SPLITJUDGE_JUDGE_ATTEMPTS:
    SPLITJUDGE_JUDGE_CONCURRENCY:
    SPLITJUDGE_JUDGE_BACKLOG:
    OPENAI_API_KEY:

x-role: &role
  <<: *splitjudge
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    migrate: {condition: service_completed_successfully}
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
    interval: 10s
    start_period: 60s

services:
  migrate:
    <<: *splitjudge
    command: [migrate]
    depends_on:
      kafka: {condition: service_healthy}
      postgres: {condition: service_healthy}

  worker:
    <<: *role
    command: [worker, --port, "8000"]

  judge:
    <<: *role
    command: [judge, --port, "8000"]

  serve:
    <<: *role
    command: [serve, --port, "8000"]
    ports: ["127.0.0.1:8000:8000"]
    # Large exports of traces wait in /tmp, so here it is a disk and not memory.
    tmpfs: []
    volumes: [/tmp]
    environment:
      <<: *settings
      SPLITJUDGE_ADMIN_KEY: ${SPLITJUDGE_ADMIN_KEY:?choose the first admin key}
      SPLITJUDGE_OIDC_ISSUER:
      SPLITJUDGE_OIDC_CLIENT_ID:
      SPLITJUDGE_OIDC_CLIENT_SECRET:
      SPLITJUDGE_OIDC_GROUPS_CLAIM:

  kafka:
    image: apache/kafka:4.2.0
    restart: unless-stopped
    logging: *logging
    ports: ["127.0.0.1:9094:9094"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_LISTENERS: INTERNAL://:9092,CONTROLLER://:9093,CLIENT://:9094
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:9092,CLIENT://127.0.0.1:9094
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CLIENT:SASL_PLAINTEXT,INTERNAL:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT
      # Any user of the host can reach a container's ports, published or not.
      KAFKA_SASL_ENABLED_MECHANISMS: PLAIN
      KAFKA_SASL_MECHANISM_INTER_BROKER_PROTOCOL: PLAIN
      KAFKA_SASL_MECHANISM_CONTROLLER_PROTOCOL: PLAIN
      KAFKA_LISTENER_NAME_CLIENT_PLAIN_SASL_JAAS_CONFIG: &login >-
        org.apache.kafka.common.security.plain.PlainLoginModule required
        username="${SPLITJUDGE_KAFKA_USERNAME:-splitjudge}" password="${SPLITJUDGE_KAFKA_PASSWORD}"
        user_${SPLITJUDGE_KAFKA_USERNAME:-splitjudge}="${SPLITJUDGE_KAFKA_PASSWORD}";
      KAFKA_LISTENER_NAME_INTERNAL_PLAIN_SASL_JAAS_CONFIG: *login
      KAFKA_LISTENER_NAME_CONTROLLER_PLAIN_SASL_JAAS_CONFIG: *login
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      # A broker opens this port last, once the controller has let it in.
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/9094"]
      interval: 10s
      start_period: 60s

  postgres:
    image: postgres:16
    restart: unless-stopped
    logging: *logging
    shm_size: 256mb
    volumes: ["postgres:/var/lib/postgresql/data"]
    environment:
      POSTGRES_USER: splitjudge
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for Postgres}
    healthcheck:
      # Over TCP, because the image's first, temporary server listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, splitjudge]
      interval: 5s
      start_period: 60s

volumes:
  kafka:
  postgres:
