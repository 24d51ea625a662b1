package io.millrace.system.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.groups.offsets.OffsetCommit;
import io.millrace.core.produce.ProduceService;
import io.millrace.core.transactions.ProducerIdentity;
import io.millrace.core.transactions.TransactionalWriter;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.RecordBatch;
import io.millrace.replication.Acks;
import io.millrace.replication.Appended;
import io.millrace.storage.TopicPartition;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Counts exactly once. Each transaction writes the next number to two partitions, and commits it as a group's offset.
 * At random the producer aborts, lets a transaction time out, or initialises again and resumes from the committed
 * offset.
 */
final class SimTransactionalProducer implements Workload {
    private static final int TIMEOUT_MS = 2500;
    private static final int PARTITIONS = 2;

    private final SimCluster cluster;
    private final Timeline time;
    private final SimCalls calls;
    private final String name;
    private final boolean bumpsEpoch;
    private final TopicPartition source;
    private ProducerIdentity producer;
    private int sequence;
    private long next;
    private long acknowledged;
    private long mayBeCommitted;
    private boolean stopping;
    private boolean stopped;

    /**
     * {@code name} is the topic, the group and the transactional id. {@code bumpsEpoch} chooses the protocol of
     * KIP-890.
     */
    SimTransactionalProducer(SimCluster cluster, String name, boolean bumpsEpoch) {
        this(cluster, name, bumpsEpoch, Map.of());
    }

    SimTransactionalProducer(SimCluster cluster, String name, boolean bumpsEpoch, Map<String, String> configs) {
        this.cluster = cluster;
        this.time = cluster.time;
        this.calls = new SimCalls(cluster);
        this.name = name;
        this.bumpsEpoch = bumpsEpoch;
        this.source = new TopicPartition(name, 0);
        cluster.createTopic(name, List.of(List.of(3, 1, 2), List.of(2, 3, 1)), configs);
        reinitialize();
        var unused = reader(0);
    }

    private void awaitProgress() {
        long before = acknowledged;
        time.runUntil("transactions to commit", () -> acknowledged > before + 1);
    }

    /** Leaves the last transaction open, so that it must time out for the readers to reach the end. */
    @Override
    public void verify() {
        awaitProgress();
        stopping = true;
        time.runUntil("the last transaction", () -> stopped);
        long count = calls.await(calls.committed(name, source)).value();
        assertThat(count).isEqualTo(acknowledged);
        for (int partition = 0; partition < PARTITIONS; partition++) {
            SimCommittedReader fresh = reader(partition);
            time.runUntil("the end of every transaction", fresh::isAtTheEnd);
            assertThat(fresh.count()).isEqualTo(count);
        }
    }

    @Override
    public List<String> restoredTopics() {
        return List.of(name);
    }

    /** Each transaction is in both partitions and in the group's offset, or in none of them. */
    @Override
    public void verifyRestored(SimCluster restored) {
        var restoredCalls = new SimCalls(restored);
        long count = Math.max(
                0, restoredCalls.await(restoredCalls.committed(name, source)).value());
        for (int partition = 0; partition < PARTITIONS; partition++) {
            var reader = new SimCommittedReader(
                    restored, restoredCalls, restored.quorum.image().topic(name), partition, () -> mayBeCommitted);
            restored.time.runUntil("the end of every restored transaction", reader::isAtTheEnd);
            assertThat(reader.count())
                    .as("the transactions in partition %d", partition)
                    .isEqualTo(count);
        }
    }

    private SimCommittedReader reader(int partition) {
        return new SimCommittedReader(cluster, calls, topic(), partition, () -> mayBeCommitted);
    }

    private void reinitialize() {
        then(
                calls.onTransaction(name, core -> core.transactions().init(name, TIMEOUT_MS, ProducerIdentity.NONE)),
                fresh -> {
                    producer = fresh;
                    sequence = 0;
                    then(calls.committed(name, source), offset -> {
                        next = Math.max(0, offset);
                        time.require(next >= acknowledged, () -> "offset " + acknowledged + " fell to " + next);
                        transact();
                    });
                });
    }

    private void transact() {
        var writer = new TransactionalWriter(name, producer, bumpsEpoch);
        long number = next;
        int ownSequence = sequence++;
        var offsets = Map.of(source, new OffsetCommit(number + 1, -1, ""));
        CompletableFuture<Outcome<Object>> written = addPartitions()
                .thenCompose(added -> !added.isOk()
                        ? completedFuture(added.refusal())
                        : all(List.of(
                                write(writer, 0, ownSequence, number),
                                write(writer, 1, ownSequence, number),
                                calls.onGroup(
                                        name,
                                        core -> core.groups()
                                                .commitInTransaction(name, MemberIdentity.NONE, writer, offsets)
                                                .thenApply(outcome -> outcome.flatMap(refused -> refused.isEmpty()
                                                        ? Done.OK
                                                        : Outcome.refused(
                                                                refused.get(source),
                                                                "The partition was refused.")))))));
        then(written, done -> {
            int choice = time.random.nextInt(40);
            if (stopping) {
                stopped = true;
            } else if (choice == 0) {
                reinitialize();
            } else {
                time.after(choice == 1 ? TIMEOUT_MS : time.jitterMs(), () -> end(choice > 8));
            }
        });
    }

    private void end(boolean commit) {
        ProducerIdentity ending = producer;
        mayBeCommitted = commit ? next + 1 : mayBeCommitted;
        then(
                calls.onTransaction(name, core -> core.transactions().end(name, ending, commit, bumpsEpoch)),
                successor -> {
                    sequence = successor.equals(producer) ? sequence : 0;
                    producer = successor;
                    if (commit) {
                        acknowledged = ++next;
                    }
                    time.after(time.random.nextInt(300), this::transact);
                });
    }

    private CompletableFuture<Outcome<Done>> addPartitions() {
        var writer = new TransactionalWriter(name, producer, true);
        var partitions = new LinkedHashSet<>(List.of(
                new PartitionId(topic().id(), 0),
                new PartitionId(topic().id(), 1),
                new PartitionId(
                        cluster.quorum.image().topic(InternalTopic.GROUPS).id(),
                        calls.partitionFor(InternalTopic.GROUPS, name))));
        return bumpsEpoch
                ? completedFuture(Done.OK)
                : calls.onTransaction(name, core -> core.transactions().addPartitions(writer, partitions));
    }

    private CompletableFuture<Outcome<Appended>> write(
            TransactionalWriter writer, int partition, int ownSequence, long number) {
        return calls.onLeader(name, partition, core -> {
            RecordBatch batch = new BatchBuilder(Compression.NONE)
                    .producer(writer.producer().id(), writer.producer().epoch(), ownSequence)
                    .transactional()
                    .add(time.nowMs(), null, Long.toString(number).getBytes(UTF_8), List.of())
                    .build();
            return core.produce()
                    .append(
                            topic(),
                            partition,
                            batch.bytes(),
                            Acks.ALL,
                            700,
                            new ProduceService.InTransaction(name, bumpsEpoch));
        });
    }

    /** After any error the producer initialises again, under a new epoch. */
    private <T> void then(CompletableFuture<Outcome<T>> step, Consumer<T> onSuccess) {
        step.thenAccept(outcome -> time.after(0, () -> {
            if (outcome.isOk()) {
                onSuccess.accept(outcome.value());
            } else {
                reinitialize();
            }
        }));
    }

    private Topic topic() {
        return cluster.quorum.image().topic(name);
    }

    private static CompletableFuture<Outcome<Object>> all(List<CompletableFuture<? extends Outcome<?>>> steps) {
        return CompletableFuture.allOf(steps.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> steps.stream()
                        .map(step -> step.join().<Object>map(value -> value))
                        .reduce((first, second) -> first.isOk() ? second : first)
                        .orElseThrow());
    }
}
