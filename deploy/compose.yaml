# One host, one broker. From the project's root, with the two secrets exported:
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
  environment: &settings
    SPLITJUDGE_KAFKA_BROKERS: kafka:9092
    SPLITJUDGE_DATABASE_URL: postgresql://splitjudge@postgres/splitjudge
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for Postgres}
    SPLITJUDGE_JUDGE_BASE_URL: ${SPLITJUDGE_JUDGE_BASE_URL:-}
    SPLITJUDGE_JUDGE_MODEL: ${SPLITJUDGE_JUDGE_MODEL:-}
    SPLITJUDGE_JUDGE_API_KEY: ${SPLITJUDGE_JUDGE_API_KEY:-}
    SPLITJUDGE_EMBEDDING_MODEL: ${SPLITJUDGE_EMBEDDING_MODEL:-}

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
    environment:
      <<: *settings
      SPLITJUDGE_ADMIN_KEY: ${SPLITJUDGE_ADMIN_KEY:?choose the first admin key}

  kafka:
    image: apache/kafka:4.2.0
    restart: unless-stopped
    ports: ["127.0.0.1:9094:9094"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_LISTENERS: INTERNAL://:9092,CONTROLLER://:9093,HOST://:9094
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:9092,HOST://127.0.0.1:9094
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT,HOST:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 10s
      start_period: 60s

  postgres:
    image: postgres:16
    restart: unless-stopped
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
