package io.millrace.core.settings;

import static io.millrace.core.settings.types.ValueType.BOOLEAN;
import static io.millrace.core.settings.types.ValueType.LIST;
import static io.millrace.core.settings.types.ValueType.TEXT;
import static io.millrace.core.settings.types.ValueType.intBetween;
import static io.millrace.core.settings.types.ValueType.intFrom;
import static io.millrace.core.settings.types.ValueType.longFrom;
import static io.millrace.core.settings.types.ValueType.oneOf;

import io.millrace.core.settings.types.Endpoint;
import io.millrace.core.settings.types.NetworkTypes;
import io.millrace.core.settings.types.Setting;
import io.millrace.core.settings.types.ValueType;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The settings of a node. Cleaning, groups, transactions and the defaults for topics have their own classes. */
public final class BrokerSettings {
    static final SettingDeclarations DECLARED = new SettingDeclarations();

    static final Setting<List<String>> PROCESS_ROLES = DECLARED.add(
            "process.roles",
            oneOf("broker", "controller").list("broker, controller or broker,controller"),
            "",
            "What this node does. Required.");
    static final Setting<Optional<Integer>> NODE_ID =
            DECLARED.add("node.id", intFrom(0).optional(), "", "This node's id, unique in the cluster. Required.");
    static final Setting<Optional<Integer>> BROKER_ID =
            DECLARED.add("broker.id", intFrom(-1).optional(), "", "Another name for `node.id`; -1 means not set.");
    static final Setting<Optional<String>> BROKER_RACK = DECLARED.add(
            "broker.rack",
            TEXT.where("at most 255 characters", rack -> rack.length() <= 255).optional(),
            "",
            "This broker's rack. A partition's replicas are spread over racks.");
    static final Setting<Map<String, Endpoint>> LISTENERS = DECLARED.add(
            "listeners",
            NetworkTypes.LISTENERS,
            "PLAINTEXT://:9092",
            "The ports to open. An empty host means every interface, and port 0 any free port.");
    static final Setting<Map<String, Endpoint>> ADVERTISED_LISTENERS = DECLARED.add(
            "advertised.listeners",
            NetworkTypes.LISTENERS,
            "",
            "The addresses that others are told to use. A listener that is left out advertises the address it"
                    + " binds, or the machine's name if that is every interface.");
    static final Setting<Map<String, String>> LISTENER_SECURITY_PROTOCOL_MAP = DECLARED.add(
            "listener.security.protocol.map",
            NetworkTypes.PROTOCOL_MAP,
            "PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_PLAINTEXT:SASL_PLAINTEXT,SASL_SSL:SASL_SSL",
            "Each listener's protocol. While this is not set and no listener uses SSL or SASL, controller listeners are PLAINTEXT.");
    static final Setting<Optional<String>> INTER_BROKER_LISTENER_NAME = DECLARED.add(
            "inter.broker.listener.name",
            NetworkTypes.NAME.optional(),
            "",
            "The listener that brokers use among themselves. If not set: the only broker listener, or else the"
                    + " one that `security.inter.broker.protocol` names.");
    static final Setting<String> SECURITY_INTER_BROKER_PROTOCOL = DECLARED.add(
            "security.inter.broker.protocol",
            NetworkTypes.PROTOCOL,
            "PLAINTEXT",
            "The protocol between brokers. If set, it must be that of their listener.");
    public static final Setting<List<String>> CONTROLLER_LISTENER_NAMES = DECLARED.add(
            "controller.listener.names",
            NetworkTypes.NAMES,
            "",
            "The listeners that belong to the metadata quorum; only the first is opened. Required.");
    static final Setting<Optional<String>> HTTP_LISTENER_NAME = DECLARED.add(
            "http.listener.name",
            NetworkTypes.NAME.optional(),
            "",
            "One of `listeners` that serves HTTP alone, as a node that is only a controller needs for its health and"
                    + " metrics. Not a Kafka setting.");

    public static final Setting<List<String>> HTTP_ALLOWED_HOSTS = DECLARED.add(
            "http.allowed.hosts",
            ValueType.TEXT
                    .where("a name", name -> name.matches("\\*|[\\w.-]+"))
                    .list("a list of host names without ports, or *"),
            "",
            "Names that HTTP clients may use for this node, besides IP addresses, `localhost`, the machine's name and"
                    + " those in its listeners. Not a Kafka setting.");

    static final Setting<Map<Integer, Endpoint>> CONTROLLER_QUORUM_VOTERS = DECLARED.add(
            "controller.quorum.voters",
            NetworkTypes.VOTERS,
            "",
            "The first voters of the metadata quorum. This or `controller.quorum.bootstrap.servers` is required.");
    static final Setting<List<Endpoint>> CONTROLLER_QUORUM_BOOTSTRAP_SERVERS = DECLARED.add(
            "controller.quorum.bootstrap.servers",
            NetworkTypes.SERVERS,
            "",
            "Controllers through which to find the quorum, besides the voters that the node remembers.");
    static final Setting<List<String>> LOG_DIRS =
            DECLARED.add("log.dirs", LIST, "", "The directories that hold partitions. This or `log.dir` is required.");
    static final Setting<List<String>> LOG_DIR =
            DECLARED.add("log.dir", LIST, "", "The directory that holds partitions when `log.dirs` is not set.");
    static final Setting<Optional<String>> METADATA_LOG_DIR = DECLARED.add(
            "metadata.log.dir",
            TEXT.optional(),
            "",
            "The directory that holds the metadata log. If not set, the first log directory.");
    public static final Setting<Long> METADATA_LOG_MAX_ENTRIES_BETWEEN_SNAPSHOTS = DECLARED.add(
            "metadata.log.max.entries.between.snapshots",
            longFrom(1),
            "10000",
            "Entries in the metadata log after which a controller takes a snapshot. Not a Kafka setting.");
    public static final Setting<String> LOG_APPEND_METHOD = DECLARED.add(
            "log.append.method",
            oneOf("write", "mmap"),
            "write",
            "How batches reach a segment: by positional writes, or by stores through its mapping. Not a Kafka"
                    + " setting.");
    static final Setting<Integer> NUM_NETWORK_THREADS = DECLARED.add(
            "num.network.threads",
            intBetween(1, 1024),
            "1",
            "The least number of shards. They also do the work of Kafka's request handlers, so a lower value than `num.shards` has no effect.");
    static final Setting<Integer> NUM_SHARDS = DECLARED.add(
            new Setting<>(
                    "num.shards",
                    intBetween(1, 1024),
                    "half the cores",
                    Math.max(1, Runtime.getRuntime().availableProcessors() / 2),
                    "The number of shards, unless `num.network.threads` is higher: event loops that serve the connections and own the partitions. Not a Kafka setting."));
    public static final Setting<Integer> NUM_IO_THREADS = DECLARED.addDynamic(
            "num.io.threads",
            intBetween(1, 1024),
            "8",
            "The most threads of each I/O pool. Every log directory has pools for flushes, cold reads and compaction, and one more serves the node. Idle threads end.");
    public static final Setting<Integer> NUM_PARTITIONS =
            DECLARED.add("num.partitions", intFrom(1), "1", "Partitions of a topic that is created without a count.");
    public static final Setting<Integer> DEFAULT_REPLICATION_FACTOR = DECLARED.add(
            "default.replication.factor",
            intBetween(1, Short.MAX_VALUE),
            "3",
            "Replicas of a topic that is created without a replication factor. Unless set, no more than there are brokers.");
    public static final Setting<Boolean> AUTO_CREATE_TOPICS_ENABLE = DECLARED.add(
            "auto.create.topics.enable", BOOLEAN, "true", "Whether a client's first use of a topic creates it.");
    public static final Setting<Boolean> DELETE_TOPIC_ENABLE =
            DECLARED.add("delete.topic.enable", BOOLEAN, "true", "Whether topics can be deleted.");
    public static final Setting<Integer> BROKER_HEARTBEAT_INTERVAL_MS = DECLARED.add(
            "broker.heartbeat.interval.ms",
            intFrom(1),
            "250",
            "The longest time between a broker's heartbeats to the controller. At least four are sent in each session timeout.");
    public static final Setting<Integer> BROKER_SESSION_TIMEOUT_MS = DECLARED.add(
            "broker.session.timeout.ms",
            intFrom(1),
            "2000",
            "Silence after which the controller fences a broker and moves its leaderships. A broker that sets a longer one than the controller gets it.");
    public static final Setting<Integer> CONTROLLER_QUORUM_FETCH_TIMEOUT_MS = DECLARED.add(
            "controller.quorum.fetch.timeout.ms",
            intBetween(100, 3_600_000),
            "750",
            "Silence after which voters replace the active controller. They do not wait for one whose process has died."
                    + " Give every voter the same value.");
    public static final Setting<Boolean> CONTROLLER_QUORUM_AUTO_JOIN_ENABLE = DECLARED.add(
            "controller.quorum.auto.join.enable",
            BOOLEAN,
            "false",
            "Whether a controller that is not a voter asks the quorum to add it.");
    public static final Setting<Boolean> CONTROLLED_SHUTDOWN_ENABLE = DECLARED.add(
            "controlled.shutdown.enable",
            BOOLEAN,
            "true",
            "Whether a stopping broker first has the controller move its leaderships to other brokers.");
    public static final Setting<Long> REPLICA_LAG_TIME_MAX_MS = DECLARED.add(
            "replica.lag.time.max.ms", longFrom(1), "30000", "How long a follower may lag before it leaves the ISR.");
    public static final Setting<Long> REPLICA_HIGH_WATERMARK_CHECKPOINT_INTERVAL_MS = DECLARED.add(
            "replica.high.watermark.checkpoint.interval.ms",
            longFrom(1),
            "5000",
            "Time between writes of the high watermarks to disk.");
    public static final Setting<Long> PRODUCER_ID_EXPIRATION_MS = DECLARED.addDynamic(
            "producer.id.expiration.ms",
            longFrom(1),
            "86400000",
            "How long a partition remembers an idle idempotent producer.");
    public static final String RACK_AWARE_SELECTOR = "org.apache.kafka.common.replica.RackAwareReplicaSelector";
    public static final Setting<String> REPLICA_SELECTOR_CLASS = DECLARED.add(
            "replica.selector.class",
            TEXT.where("empty, or " + RACK_AWARE_SELECTOR, name -> name.isEmpty() || name.equals(RACK_AWARE_SELECTOR)),
            "",
            "Lets a consumer with a `client.rack` read from an in-sync follower in that rack.");
    public static final Setting<Integer> FETCH_MAX_BYTES = DECLARED.add(
            "fetch.max.bytes",
            intFrom(1024),
            "57671680",
            "The most record bytes in one fetch response, whatever the client asks. A first batch that is larger is"
                    + " still sent.");
    public static final Setting<Integer> MAX_INCREMENTAL_FETCH_SESSION_CACHE_SLOTS = DECLARED.add(
            "max.incremental.fetch.session.cache.slots",
            intFrom(0),
            "1000",
            "The most fetch sessions that a broker keeps. Clients without one send full requests.");
    public static final Setting<Integer> MAX_REQUEST_PARTITION_SIZE_LIMIT = DECLARED.add(
            "max.request.partition.size.limit",
            intFrom(1),
            "2000",
            "The most partitions in one DescribeTopicPartitions response.");
    public static final Setting<Integer> SOCKET_REQUEST_MAX_BYTES = DECLARED.add(
            "socket.request.max.bytes",
            intFrom(1),
            "104857600",
            "The largest request. A larger one closes its connection.");
    public static final Setting<Long> QUEUED_MAX_REQUEST_BYTES = DECLARED.add(
            "queued.max.request.bytes",
            ValueType.ANY_LONG,
            "-1",
            "While clients hold more memory than this, a Kafka connection with a request in flight reads no further request. -1 means a quarter of the heap.");
    public static final Setting<Integer> MAX_CONNECTIONS = DECLARED.addDynamic(
            "max.connections",
            intFrom(0),
            "2147483647",
            "The most client connections that a broker holds at once. Its heap and its limit on open files may allow fewer.");
    public static final Setting<Long> CONNECTIONS_MAX_IDLE_MS = DECLARED.add(
            "connections.max.idle.ms",
            longFrom(-1),
            "600000",
            "Idle time after which a Kafka connection is closed; -1 means never.");

    public static final Setting<Long> SLOW_REQUEST_THRESHOLD_MS = DECLARED.addDynamic(
            "slow.request.threshold.ms",
            longFrom(-1),
            "1000",
            "A request that takes this long, apart from a wait that it asked for, is logged as slow; -1 means none is. Not a Kafka setting.");

    private BrokerSettings() {}
}
