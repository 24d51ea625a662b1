package io.millrace.system.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.core.NewTopic;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.balance.BalanceSettings;
import io.millrace.metadata.controller.ControllerSettings;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Topic;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Three brokers, a controller and their clients, all production code on one thread. */
final class SimCluster {
    static final String ID = "simulated";
    static final int PARTITIONS = 2;
    static final long MAX_LAG_MS = 1500;

    private static final String TOPIC = "t";
    private static final long SESSION_TIMEOUT_MS = 2000;

    private static final BalanceSettings BALANCING =
            new BalanceSettings(true, true, 15_000, 10_000, 4, 90, 120_000, 1 << 20, 900_000, 40);

    final Timeline time;
    final SimNetwork network;
    final SimQuorum quorum;
    final List<SimBroker> brokers;
    private final boolean syncs;
    private final List<Ledger> ledgers;
    private final List<SimProducer> producers = new ArrayList<>();
    /** The broker that has lost data and has not copied it back yet. */
    private SimBroker bereft;

    /** With {@code syncs}, replicas fsync before they acknowledge. */
    SimCluster(long seed, boolean syncs) {
        this.syncs = syncs;
        time = new Timeline(seed);
        network = new SimNetwork(time);
        quorum = new SimQuorum(
                time, network, new ControllerSettings(ID, 101, SESSION_TIMEOUT_MS, false, image -> BALANCING));
        brokers = IntStream.rangeClosed(1, 3)
                .mapToObj(id -> new SimBroker(id, time, network, MAX_LAG_MS))
                .toList();
        ledgers = IntStream.range(0, PARTITIONS)
                .mapToObj(partition -> new Ledger(time))
                .toList();
        brokers.forEach(SimBroker::start);
        time.runUntil("every broker", () -> brokers.stream().allMatch(SimBroker::isServing));

        createTopic(TOPIC, List.of(List.of(1, 2, 3), List.of(2, 3, 1)), Map.of("segment.bytes", "1048576"));
        for (int partition = 0; partition < PARTITIONS; partition++) {
            addProducer(partition);
            addProducer(partition);
            var unused = new SimReader(this, partition);
        }
    }

    void createTopic(String name, List<List<Integer>> layout, Map<String, String> ownConfigs) {
        var configs = new TreeMap<>(ownConfigs);
        configs.put("flush.messages", syncs ? "1" : "1000000");
        var created = broker(1).core().topics().create(new NewTopic(name, -1, -1, layout, configs), false, 30_000);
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

    Ledger ledger(int partition) {
        return ledgers.get(partition);
    }

    void addProducer(int partition) {
        producers.add(new SimProducer(this, producers.size(), partition));
    }

    /** The leader according to a broker picked by chance, whose image may be stale. */
    SimBroker supposedLeader(int partition) {
        return supposedLeader(TOPIC, partition);
    }

    SimBroker supposedLeader(String topic, int partition) {
        SimBroker asked = brokers.get(time.random.nextInt(brokers.size()));
        Topic known = asked.isServing() ? asked.core().image().topic(topic) : null;
        if (known == null || !known.partition(partition).hasLeader()) {
            return null;
        }
        SimBroker leader = broker(known.partition(partition).leader());
        return leader.isServing() ? leader : null;
    }

    /** A record is promised only while one of two copies lasts, so a second loss becomes a mere kill. */
    void losePower(SimBroker broker) {
        if (syncs || mayLoseData(broker)) {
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

    void heal() {
        network.mendLinks();
        quorum.elect();
        brokers.forEach(SimBroker::start);
    }

    /** Heals, and then expects progress, every acknowledged record in its place, and identical replicas. */
    void healAndVerify() {
        heal();
        time.runUntil("a full ISR", this::isWhole);
        List<Integer> before = ledgers.stream().map(Ledger::acknowledged).toList();
        time.runUntil(
                "progress",
                () -> IntStream.range(0, PARTITIONS).allMatch(p -> ledger(p).acknowledged() > before.get(p) + 10));
        producers.forEach(SimProducer::stop);
        time.runUntil("the last acknowledgements", () -> producers.stream().allMatch(SimProducer::isIdle));
        for (int partition = 0; partition < PARTITIONS; partition++) {
            verify(partition);
        }
    }

    private void verify(int partition) {
        var fresh = new SimReader(this, partition);
        time.runUntil(
                "a fresh reader to reach the end",
                () -> fresh.position() >= ledger(partition).endOffset());
        time.runUntil(
                "identical replicas",
                () -> brokers.stream()
                        .allMatch(broker -> Arrays.equals(
                                broker.storedBytes(TOPIC, partition), broker(1).storedBytes(TOPIC, partition))));
    }

    private boolean isWhole() {
        return brokers.stream().allMatch(SimBroker::isServing)
                && quorum.image().topics().stream()
                        .flatMap(each -> each.partitions().stream())
                        .noneMatch(Partition::isUnderReplicated);
    }

    private boolean mayLoseData(SimBroker broker) {
        if (bereft == null || isWhole()) {
            bereft = broker;
        }
        return bereft == broker;
    }
}
