# Three nodes with PostgreSQL, Kafka and Redis on one machine. See docs/deployment.md.
name: pothik

x-node: &node
  build: ..
  restart: unless-stopped
  stop_grace_period: 60s
  user: ${POTHIK_USER:?set it to the UID and GID that own the installation's folder}
  volumes:
    - ${POTHIK_FOLDER:?set it to the installation's folder}:/srv/pothik
  environment:
    POTHIK_STORE_URL: postgres://pothik:${POSTGRES_PASSWORD:?set it to letters and digits}@postgres/pothik
    POTHIK_KAFKA_URL: kafka://kafka:9092
    POTHIK_REDIS_URL: redis://redis:6379
  ulimits:
    nofile: 200000
  depends_on:
    postgres: { condition: service_healthy }
    kafka: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  node-a:
    <<: *node
    hostname: node-a
    ports: ["127.0.0.1:8080:8080"]
  node-b:
    <<: *node
    hostname: node-b
    ports: ["127.0.0.1:8081:8080"]
  node-c:
    <<: *node
    hostname: node-c
    ports: ["127.0.0.1:8082:8080"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: pothik
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to letters and digits}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that makes the database listens on a socket file only.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=pothik]
      interval: 2s
      start_period: 60s

  kafka:
    image: apache/kafka:4.3.1
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:9092"]
      interval: 15s
      start_period: 60s

  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s

volumes:
  postgres:
  kafka:
