# Three nodes that are each both broker and controller. See docs/containers.md.
#   ./mvnw -DskipTests package
#   docker compose -f deploy/compose.yaml up --build --wait
# Programs on this machine connect to localhost:19092, 29092 or 39092, and other services to millrace-1:19092.
# Nothing is encrypted or authenticated, so the ports are published only on the loopback address.
name: millrace

x-node: &node
  build: .
  restart: unless-stopped
  # The heap may grow to a quarter of this.
  mem_limit: 2g
  # On SIGTERM a node does a controlled shutdown and flushes its logs.
  stop_grace_period: 5m
  ulimits:
    nofile: 262144

x-settings: &settings
  # Give each cluster its own: kafka-storage.sh random-uuid
  CLUSTER_ID: q7Zr0cXhTnK3mB1uYw9dLg
  KAFKA_PROCESS_ROLES: broker,controller
  KAFKA_CONTROLLER_QUORUM_VOTERS: 1@millrace-1:9093,2@millrace-2:9093,3@millrace-3:9093
  KAFKA_LISTENERS: INTERNAL://:19092,HOST://:9092,CONTROLLER://:9093
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
  KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
  KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
  KAFKA_LOG_DIRS: /var/lib/kafka/data
  # An acknowledged record outlives any one node.
  KAFKA_DEFAULT_REPLICATION_FACTOR: "3"
  KAFKA_MIN_INSYNC_REPLICAS: "2"

services:
  millrace-1:
    <<: *node
    ports: ["127.0.0.1:19092:9092"]
    volumes: ["data-1:/var/lib/kafka/data"]
    environment:
      <<: *settings
      KAFKA_NODE_ID: "1"
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://millrace-1:19092,HOST://localhost:19092

  millrace-2:
    <<: *node
    ports: ["127.0.0.1:29092:9092"]
    volumes: ["data-2:/var/lib/kafka/data"]
    environment:
      <<: *settings
      KAFKA_NODE_ID: "2"
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://millrace-2:19092,HOST://localhost:29092

  millrace-3:
    <<: *node
    ports: ["127.0.0.1:39092:9092"]
    volumes: ["data-3:/var/lib/kafka/data"]
    environment:
      <<: *settings
      KAFKA_NODE_ID: "3"
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://millrace-3:19092,HOST://localhost:39092

volumes:
  data-1:
  data-2:
  data-3:
