# docs/live.md says how to use this. Only loopback ports are published.
name: debatewatch

x-monitor: &monitor
  build: {context: .., dockerfile: infra/Dockerfile}
  restart: unless-stopped
  environment: &settings
    DEBATEWATCH_KAFKA: kafka:9092
    DEBATEWATCH_MILVUS: http://milvus:19530
    DEBATEWATCH_TOKEN: ${DEBATEWATCH_TOKEN:?set it to a secret of at least 16 characters}
  volumes: [state:/state, cache:/home/monitor/.cache]
  depends_on:
    kafka: {condition: service_healthy}
    milvus: {condition: service_healthy}

services:
  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: [kafka:/var/lib/kafka/data]
    healthcheck:
      test: /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:9092 --list
      interval: 10s
      retries: 12

  milvus:
    image: milvusdb/milvus:v3.0.6
    restart: unless-stopped
    command: [milvus, run, standalone]
    # This, and etcd's limits, are as in Milvus's own standalone script.
    security_opt: ["seccomp:unconfined"]
    configs: [{source: etcd, target: /milvus/configs/embedEtcd.yaml}]
    environment:
      DEPLOY_MODE: STANDALONE
      ETCD_USE_EMBED: "true"
      ETCD_DATA_DIR: /var/lib/milvus/etcd
      ETCD_CONFIG_PATH: /milvus/configs/embedEtcd.yaml
      COMMON_STORAGETYPE: local
    volumes: [milvus:/var/lib/milvus]
    healthcheck:
      test: curl -f http://localhost:9091/healthz
      interval: 10s
      retries: 18

  worker:
    <<: *monitor
    command: [worker]
    deploy: {replicas: 2}

  dashboard:
    <<: *monitor
    command: [dashboard, --host, 0.0.0.0, --port, "8501", --metrics-port, "9464"]
    ports: ["127.0.0.1:8501:8501", "127.0.0.1:9464:9464"]

  # Its job port stays inside the container: docker compose exec ray ray job submit -- ...
  ray:
    <<: *monitor
    profiles: [batch]
    build: {context: .., dockerfile: infra/Dockerfile, args: {EXTRAS: "[train]"}}
    command: [cluster]
    shm_size: 2gb
    environment:
      <<: *settings
      RAY_API_SERVER_ADDRESS: http://127.0.0.1:8265
      RAY_AUTH_MODE: token
      RAY_AUTH_TOKEN_PATH: /state/ray/auth_token

# Without compaction, etcd fills its quota and Milvus stops taking writes.
configs:
  etcd:
    content: |
      listen-client-urls: http://127.0.0.1:2379
      advertise-client-urls: http://127.0.0.1:2379
      quota-backend-bytes: 4294967296
      auto-compaction-mode: revision
      auto-compaction-retention: "1000"

volumes: {state: {}, cache: {}, kafka: {}, milvus: {}}
