package io.millrace.system.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.core.admin.TopicSpec;
import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.link.source.SourceConnector;
import io.millrace.core.security.Permissions;
import io.millrace.core.settings.BalancerSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.balance.BalanceSettings;
import io.millrace.metadata.controller.ControllerSettings;
import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Brokers, a controller and their clients. The nodes are production code, and all run on one thread. */
final class SimCluster {
    static final String ID = "simulated";
    static final int PARTITIONS = 2;
    static final long MAX_LAG_MS = 1500;

    static final String TOPIC = "t";
    private static final long SESSION_TIMEOUT_MS = 2000;

    static final long LEADER_CHECK_MS = 1000;
    static final long REPAIR_DELAY_MS = 4000;
    private static final BalanceSettings DEFAULT_BALANCING = BalancerSettings.of(SimBroker.CONFIGS.get(0));
    private static final BalanceSettings FAST_BALANCING =
            new BalanceSettings(true, true, LEADER_CHECK_MS, 500, 4, 90, 2000, 0, REPAIR_DELAY_MS, 40);

    final Timeline time;
    final SimNetwork network;
    final SimQuorum quorum;
    final List<SimBroker> brokers;
    final SimObjectStore store;
    final InvariantChecker invariants = new InvariantChecker(this);

    /** Makes the producers write enough for a throttle to matter: about 33 kB a second each. */
    boolean writesInBulk;

    private final boolean syncs;
    private final Map<PartitionId, ObservedLog> observedLogs = new HashMap<>();
    private final List<SimPlainProducer> plainProducers = new ArrayList<>();
    private final List<SimProducer> producers = new ArrayList<>();
    /** The store of another cluster, which this one restores from. */
    private SimObjectStore source;

    /** The broker that has lost data and has not copied it back yet. */
    private SimBroker brokerWithDataLoss;

    /** With {@code syncs}, replicas fsync before they acknowledge. */
    SimCluster(long seed, boolean syncs) {
        this(seed, syncs, FinalizedFeatures.NEWEST);
    }

    SimCluster(long seed, boolean syncs, FinalizedFeatures features) {
        this(seed, syncs, features, SimBroker.CONFIGS);
    }

    SimCluster(long seed, boolean syncs, FinalizedFeatures features, List<NodeConfig> configs) {
        this(seed, syncs, configs.subList(0, 3), DEFAULT_BALANCING, features);
        addClients();
    }

    private SimCluster(
            long seed, boolean syncs, List<NodeConfig> configs, BalanceSettings balancing, FinalizedFeatures features) {
        this(new Timeline(seed), syncs, configs, balancing, features, id -> null);
    }

    private SimCluster(
            Timeline time,
            boolean syncs,
            List<NodeConfig> configs,
            BalanceSettings balancing,
            FinalizedFeatures features,
            IntFunction<SourceConnector> sources) {
        this.syncs = syncs;
        this.time = time;
        network = new SimNetwork(time);
        quorum = new SimQuorum(
                time,
                network,
                new ControllerSettings(
                        ID, 101, SESSION_TIMEOUT_MS, false, Map.of(), image -> balancing, List.of(), features));
        store = new SimObjectStore(time);
        store.onDeleted(invariants.store::onDeleted);
        brokers = configs.stream()
                .map(config -> new SimBroker(
                        config,
                        time,
                        network,
                        url -> url.toString().equals(SimObjectStore.URL) ? store : source,
                        sources.apply(config.nodeId()),
                        invariants::afterTask))
                .toList();
        quorum.onCommit(invariants::onCommit);
        brokers.forEach(SimBroker::start);
        time.runUntil("every broker", () -> brokers.stream().allMatch(SimBroker::isServing));

        createTopic(
                TOPIC,
                List.of(List.of(1, 2, 3), List.of(2, 3, 1)),
                Map.of("segment.bytes", "1048576", "segment.ms", "4000"));
    }

    static SimCluster withoutClients(long seed) {
        return withoutClients(seed, FinalizedFeatures.NEWEST);
    }

    static SimCluster withoutClients(long seed, FinalizedFeatures features) {
        return new SimCluster(seed, false, SimBroker.CONFIGS.subList(0, 3), DEFAULT_BALANCING, features);
    }

    /** Without clients, and on the other cluster's clock. {@code sources} gives each broker its way to a link's source. */
    static SimCluster beside(SimCluster other, IntFunction<SourceConnector> sources) {
        return new SimCluster(
                other.time,
                false,
                SimBroker.CONFIGS.subList(0, 3),
                DEFAULT_BALANCING,
                FinalizedFeatures.NEWEST,
                sources);
    }

    /** Without clients. */
    static SimCluster withStore(long seed) {
        return new SimCluster(
                seed, false, SimBroker.TIERING_CONFIGS.subList(0, 3), DEFAULT_BALANCING, FinalizedFeatures.NEWEST);
    }

    /** Without clients, and with these objects at {@link SimObjectStore#SOURCE_URL}. */
    static SimCluster restoringFrom(long seed, NavigableMap<String, byte[]> objects) {
        SimCluster cluster = withStore(seed);
        cluster.source = SimObjectStore.readOnly(cluster.time, objects);
        return cluster;
    }

    private void addClients() {
        for (int partition = 0; partition < PARTITIONS; partition++) {
            addProducer(partition);
            new SimReader(this, TOPIC, partition).readFollowersToo();
        }
    }

    /** With a fourth broker, which starts out empty, and a controller that balances and repairs within seconds. */
    static SimCluster withSpare(long seed, boolean syncs) {
        return withSpare(seed, syncs, FinalizedFeatures.NEWEST);
    }

    static SimCluster withSpare(long seed, boolean syncs, FinalizedFeatures features) {
        return withSpare(seed, syncs, features, SimBroker.CONFIGS);
    }

    static SimCluster withSpare(long seed, boolean syncs, FinalizedFeatures features, List<NodeConfig> configs) {
        var cluster = new SimCluster(seed, syncs, configs, FAST_BALANCING, features);
        cluster.addClients();
        return cluster;
    }

    /** Whether the topic has {@code flush.messages=1}. The internal topics keep their default. */
    boolean syncs(String topic) {
        return syncs && !topic.startsWith("__");
    }

    Map<String, String> configsWith(Map<String, String> own) {
        var configs = new TreeMap<>(own);
        configs.putIfAbsent("flush.messages", syncs ? "1" : "1000000");
        return configs;
    }

    void createTopic(String name, List<List<Integer>> layout, Map<String, String> ownConfigs) {
        var created = broker(1)
                .core()
                .topics()
                .create(
                        Permissions.unrestricted(),
                        new TopicSpec(name, -1, -1, layout, configsWith(ownConfigs)),
                        false,
                        30_000);
        time.runUntil("the topic", created::isDone);
        assertThat(created.join().error()).isEqualTo(ErrorCode.NONE);
    }

    SimBroker broker(int id) {
        return brokers.get(id - 1);
    }

    Topic topic() {
        return quorum.image().topic(TOPIC);
    }

    Partition partition(int index) {
        return topic().partition(index);
    }

    ObservedLog observedLog(int partition) {
        return observedLog(topic(), partition);
    }

    ObservedLog observedLog(Topic topic, int partition) {
        return observedLogs.computeIfAbsent(
                new PartitionId(topic.id(), partition), id -> new ObservedLog(time, () -> invariants.committedEnd(id)));
    }

    void addPlainProducers() {
        IntStream.range(0, PARTITIONS)
                .forEach(partition -> plainProducers.add(new SimPlainProducer(this, TOPIC, partition)));
    }

    void addProducer(int partition) {
        producers.add(
                new SimProducer(this, TOPIC, producers.size(), partition, observedLog(partition)::onAcknowledged));
    }

    /** The leader according to a random broker, whose metadata may be stale. Null if none is known or serving. */
    SimBroker supposedLeader(int partition) {
        return supposedLeader(TOPIC, partition);
    }

    SimBroker supposedLeader(String topic, int partition) {
        SimBroker asked = brokers.get(time.random.nextInt(brokers.size()));
        Topic known = asked.isServing() ? asked.core().metadata().image().topic(topic) : null;
        if (known == null || !known.partition(partition).hasLeader()) {
            return null;
        }
        SimBroker leader = broker(known.partition(partition).leader());
        return leader.isServing() ? leader : null;
    }

    /** With a minimum ISR of two, only one broker at a time may lose data. For a second one, this is only a kill. */
    void losePower(SimBroker broker) {
        if ((syncs && quorum.image().topic(InternalTopic.GROUPS) == null) || mayLoseData(broker)) {
            broker.losePower();
        } else {
            broker.kill();
        }
    }

    void replaceDisk(SimBroker broker) {
        if (mayLoseData(broker)) {
            broker.replaceDisk();
        }
    }

    void failDirectory(SimBroker broker) {
        if (mayLoseData(broker)) {
            broker.disks().failDirectory();
        }
    }

    void flipBit(SimBroker broker) {
        List<TopicPartition> all = new SimOperator(this).partitions();
        TopicPartition name = all.get(time.random.nextInt(all.size()));
        if (broker.isServing() && mayLoseData(broker)) {
            broker.disks().flipBit(name, name.topic().equals(SimCompactedTopic.TOPIC));
        }
    }

    void setStores(SimObjectStore.Condition condition) {
        store.setCondition(condition);
        if (source != null) {
            source.setCondition(condition);
        }
    }

    void heal() {
        setStores(SimObjectStore.Condition.UP);
        network.restoreLinks();
        quorum.elect();
        brokers.forEach(SimBroker::heal);
    }

    void healAndAwaitReplicas() {
        heal();
        time.runUntil(
                "a full ISR, and the end of all moves",
                () -> isFullyReplicated() && quorum.image().reassigning().isEmpty());
    }

    /** Heals, and then expects progress, every acknowledged record in its place, and identical replicas. */
    void healAndVerify() {
        healAndAwaitReplicas();
        List<Integer> before = IntStream.range(0, PARTITIONS)
                .mapToObj(p -> observedLog(p).acknowledged())
                .toList();
        time.runUntil(
                "progress",
                () -> IntStream.range(0, PARTITIONS)
                        .allMatch(p -> observedLog(p).acknowledged() > before.get(p) + 5));
        plainProducers.forEach(SimPlainProducer::stop);
        producers.forEach(SimProducer::stop);
        time.runUntil("the last acknowledgements", () -> producers.stream().allMatch(SimProducer::isIdle));
        for (int partition = 0; partition < PARTITIONS; partition++) {
            verifyReplicas(TOPIC, partition);
        }
    }

    /** Reads the partition, and waits for identical replicas. The scrubber finds damage that no client has read. */
    void verifyReplicas(String topic, int partition) {
        var name = new TopicPartition(topic, partition);
        new SimReader(this, topic, partition).readToTheEnd();
        time.runUntil(
                "identical replicas of " + name,
                () -> replicasOf(topic, partition).stream()
                                .map(broker -> ByteBuffer.wrap(broker.storedBytes(topic, partition)))
                                .distinct()
                                .count()
                        == 1);
        time.runUntil(
                "the deletion of former replicas",
                () -> brokers.stream()
                        .filter(broker -> broker.storedBytes(topic, partition).length > 0)
                        .toList()
                        .equals(replicasOf(topic, partition)));
    }

    /** The partition's replicas, in order of broker id. */
    List<SimBroker> replicasOf(String topic, int partition) {
        return quorum.image().topic(topic).partition(partition).replicas().stream()
                .sorted()
                .map(this::broker)
                .toList();
    }

    private boolean isFullyReplicated() {
        return brokers.stream().allMatch(SimBroker::isServing)
                && quorum.image().topics().stream()
                        .flatMap(each -> each.partitions().stream())
                        .noneMatch(Partition::isUnderReplicated);
    }

    private boolean mayLoseData(SimBroker broker) {
        if (brokerWithDataLoss == null
                || (isFullyReplicated() && !brokerWithDataLoss.disks().isImpaired())) {
            brokerWithDataLoss = broker;
        }
        return brokerWithDataLoss == broker;
    }
}
