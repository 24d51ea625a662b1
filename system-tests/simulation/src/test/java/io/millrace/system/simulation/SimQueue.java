package io.millrace.system.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.groups.share.ShareOffset;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.system.simulation.QueueHistory.Trait;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** A share group with its topic, its dead letter topic, writers and members. */
final class SimQueue implements Workload {
    static final String GROUP = "workers";
    static final String TOPIC = "jobs";
    static final String DEAD_LETTER_TOPIC = "dlq.jobs";
    static final int PARTITIONS = 2;
    static final int LOCK_MS = 1500;
    static final int DELAY_MS = 700;
    static final int DELIVERY_LIMIT = 3;

    private static final int MEMBERS = 3;

    final SimCluster cluster;
    final SimCalls calls;
    final QueueLedger ledger;

    private final Timeline time;
    private final Set<Trait> traits;
    private final int statePartition;
    private final List<SimQueueWriter> writers = new ArrayList<>();
    private final List<SimQueueMember> members = new ArrayList<>();

    SimQueue(SimCluster cluster, Set<Trait> traits) {
        this.cluster = cluster;
        this.time = cluster.time;
        this.traits = traits;
        calls = new SimCalls(cluster);
        cluster.createTopic(TOPIC, List.of(List.of(3, 1, 2), List.of(2, 1, 3)), Map.of("segment.ms", "4000"));
        cluster.createTopic(
                DEAD_LETTER_TOPIC,
                List.of(List.of(1, 2, 3), List.of(2, 3, 1)),
                Map.of("errors.deadletterqueue.group.enable", "true"));
        calls.configureGroup(GROUP, groupConfigs());
        time.runUntil(
                "the group's settings",
                () -> cluster.brokers.stream()
                        .noneMatch(broker -> broker.core()
                                .metadata()
                                .image()
                                .configs(ConfigResource.group(GROUP))
                                .isEmpty()));
        statePartition = calls.partitionFor(InternalTopic.GROUPS, GROUP);
        ledger = new QueueLedger(
                cluster,
                new PartitionId(
                        cluster.quorum.image().topic(InternalTopic.GROUPS).id(), statePartition));
        for (int partition = 0; partition < PARTITIONS; partition++) {
            writers.add(SimQueueWriter.plain(this, partition));
        }
        if (traits.contains(Trait.TRANSACTIONS)) {
            writers.add(SimQueueWriter.transactional(this, "first"));
            writers.add(SimQueueWriter.transactional(this, "second"));
        }
        while (members.size() < MEMBERS) {
            addMember();
        }
    }

    Topic topic() {
        return cluster.quorum.image().topic(TOPIC);
    }

    void addMember() {
        members.add(new SimQueueMember(this, "member-" + members.size()));
    }

    @Override
    public void verify() {
        writers.forEach(SimQueueWriter::stop);
        members.forEach(SimQueueMember::stopFailing);
        time.runUntil("the last writes", () -> writers.stream().allMatch(SimQueueWriter::isStopped));
        List<QueueInvariants> partitions = IntStream.range(0, PARTITIONS)
                .mapToObj(partition -> new QueueInvariants(traits, partition, ledger, finalLog(partition)))
                .toList();
        try {
            // A delay that began by a clock that was a minute behind lasts that much longer.
            time.runUntil(
                    "the group finishing every record",
                    120_000,
                    () -> storedOffsets().stream()
                                    .filter(offset -> offset.startOffset()
                                            > partitions
                                                    .get(offset.partition().index())
                                                    .lastDueOffset())
                                    .count()
                            == PARTITIONS);
            // Long enough for a finished record to come back, if it were to.
            time.runFor(LOCK_MS);
        } finally {
            // A broken invariant says more than the stall that it leads to.
            SimLogContents state = read(InternalTopic.GROUPS, statePartition);
            partitions.forEach(each -> each.checkDeliveries(state));
        }
        for (int partition = 0; partition < PARTITIONS; partition++) {
            partitions.get(partition).checkNoneIsLost(read(DEAD_LETTER_TOPIC, partition));
        }
    }

    /** Expects every record in it that a writer has had acknowledged. */
    private SimLogContents finalLog(int partition) {
        SimLogContents log = read(TOPIC, partition);
        time.runUntil("the end of every transaction", () -> !log.catchUp().hasOpenTransaction());
        ObservedLog observed = cluster.observedLog(topic(), partition);
        log.entries()
                .forEach(entry -> observed.onRead(
                        entry.record().offset(), new String(entry.record().value(), UTF_8)));
        assertThat(log.endOffset()).as("the end of the log").isGreaterThanOrEqualTo(observed.endOffset());
        return log;
    }

    private SimLogContents read(String topic, int partition) {
        return new SimLogContents(cluster, calls, topic, partition).catchUp();
    }

    private List<ShareOffset> storedOffsets() {
        return calls.await(calls.onGroup(GROUP, core -> core.shares().groups().offsets(GROUP)))
                .orElse(List.of());
    }

    private Map<String, String> groupConfigs() {
        var configs = new HashMap<>(Map.of(
                "share.auto.offset.reset", "earliest",
                "share.session.timeout.ms", "2500",
                "share.heartbeat.interval.ms", "400",
                "share.record.lock.duration.ms", Integer.toString(LOCK_MS),
                "share.delivery.count.limit", Integer.toString(DELIVERY_LIMIT)));
        for (Trait trait : traits) {
            configs.putAll(
                    switch (trait) {
                        case KEY_ORDERING -> Map.of("share.key.ordering", "true");
                        case BACKOFF -> Map.of("share.retry.backoff.ms", "200");
                        case DELAY -> Map.of("share.delivery.delay.ms", Integer.toString(DELAY_MS));
                        case DEAD_LETTERS -> Map.of("errors.deadletterqueue.topic.name", DEAD_LETTER_TOPIC);
                        case READ_COMMITTED -> Map.of("share.isolation.level", "read_committed");
                        case FEW_LOCKS -> Map.of("share.partition.max.record.locks", "4");
                        case TRANSACTIONS -> Map.<String, String>of();
                    });
        }
        return configs;
    }
}
