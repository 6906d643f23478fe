# One Kafka broker, the hub, and Kerf observing the cluster of your kubeconfig. It changes nothing there.
#
#   KERF_USER="$(id -u)" docker compose up --build
#   docker compose exec kerf kerf log kafka://kafka:19092 --follow
#
# The kubeconfig must be one file that stands alone: the image has no credential plugin such as `aws`, and a server on
# the host's loopback is out of the container's reach.
#
# The hub's dashboard is at http://127.0.0.1:8090. In a container it cannot listen on loopback, so it needs a token:
#
#   docker compose exec hub cat /etc/kerf/tokens/write
#
# Or with no cluster at all: a simulated fleet on Kafka, at http://127.0.0.1:8091.
#
#   docker compose --profile demo up --build demo
#   docker compose exec demo cat /etc/kerf/tokens/write
#
# The demo needs empty logs, so run `docker compose --profile demo down` before you start it again.
name: kerf

services:
  kafka: &kafka
    image: apache/kafka:4.1.2
    environment: &broker
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_LISTENERS: INTERNAL://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    ports:
      - 127.0.0.1:9092:9092
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "localhost:19092", --list]
      interval: 10s
      timeout: 20s
      retries: 12

  kerf:
    build: .
    command: [run, --mode, observe, --log, "kafka://kafka:19092", --listen, "0.0.0.0:8080"]
    # A kubeconfig is usually readable by its owner alone.
    user: "${KERF_USER:-1000}"
    read_only: true
    environment:
      KUBECONFIG: /etc/kerf/kubeconfig
      # These come from your shell, where they are set. Without AWS credentials Kerf uses its built-in prices.
      CLUSTER_NAME:
      AWS_REGION:
      AWS_ACCESS_KEY_ID:
      AWS_SECRET_ACCESS_KEY:
      AWS_SESSION_TOKEN:
      AWS_EC2_METADATA_DISABLED: "true"
    volumes:
      - type: bind
        source: ${KUBECONFIG:-~/.kube/config}
        target: /etc/kerf/kubeconfig
        read_only: true
        bind:
          create_host_path: false
    ports:
      - 127.0.0.1:8080:8080
    depends_on:
      kafka:
        condition: service_healthy
    stop_grace_period: 20s

  # Makes a read token and a write token, once.
  tokens:
    build: .
    user: root
    entrypoint: [node, --eval]
    command:
      - |
        for (const name of ["read", "write"]) {
          const path = process.env.TOKENS + "/" + name;
          if (!fs.existsSync(path)) fs.writeFileSync(path, crypto.randomUUID() + "\n");
        }
    network_mode: none
    environment:
      TOKENS: /etc/kerf/tokens
    volumes:
      - tokens:/etc/kerf/tokens

  hub: &hub
    build: .
    command: [serve, "kafka://kafka:19092", --listen, "0.0.0.0:8090"]
    read_only: true
    environment:
      KERF_READ_TOKENS_FILE: /etc/kerf/tokens/read
      KERF_WRITE_TOKENS_FILE: /etc/kerf/tokens/write
    volumes:
      - tokens:/etc/kerf/tokens:ro
    ports:
      - 127.0.0.1:8090:8090
    depends_on:
      kafka:
        condition: service_healthy
      tokens:
        condition: service_completed_successfully

  demo:
    <<: *hub
    profiles: [demo]
    command: [demo, --duration, 744h, --log, "kafka://demo-kafka:19092", --listen, "0.0.0.0:8091"]
    ports:
      - 127.0.0.1:8091:8091
    depends_on:
      demo-kafka:
        condition: service_healthy
      tokens:
        condition: service_completed_successfully

  # A broker has one fleet log, and the demo has a hub of its own.
  demo-kafka:
    <<: *kafka
    profiles: [demo]
    environment:
      <<: *broker
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://demo-kafka:19092,HOST://127.0.0.1:9092
    ports: []
    volumes: []

volumes:
  kafka:
  tokens:
