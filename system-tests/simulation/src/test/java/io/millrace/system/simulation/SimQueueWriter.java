package io.millrace.system.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.produce.ProduceService;
import io.millrace.core.transactions.ProducerIdentity;
import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.Header;
import io.millrace.replication.Acks;
import io.millrace.replication.Appended;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Writes batches of one to four records to a {@link SimQueue}. They have few keys, and timestamps out of order. */
final class SimQueueWriter {
    private static final int KEYS = 5;
    private static final int TRANSACTION_TIMEOUT_MS = 2500;

    /** Above the ids that the transaction coordinator gives out. */
    private static final long FIRST_PLAIN_ID = 1L << 40;

    private final SimQueue queue;
    private final Timeline time;
    private final String name;
    private final boolean isTransactional;
    private final int[] sequences = new int[SimQueue.PARTITIONS];
    private ProducerIdentity producer;
    private int written;
    private boolean isStopping;
    private boolean isStopped;

    private SimQueueWriter(SimQueue queue, String name, boolean isTransactional) {
        this.queue = queue;
        this.time = queue.cluster.time;
        this.name = name;
        this.isTransactional = isTransactional;
    }

    /** An idempotent producer for one partition. */
    static SimQueueWriter plain(SimQueue queue, int partition) {
        var writer = new SimQueueWriter(queue, "plain-" + partition, false);
        writer.producer = new ProducerIdentity(FIRST_PLAIN_ID + partition, (short) 0);
        writer.writePlain(partition);
        return writer;
    }

    /** It aborts a third of its transactions. */
    static SimQueueWriter transactional(SimQueue queue, String transactionalId) {
        var writer = new SimQueueWriter(queue, transactionalId, true);
        writer.initialize();
        return writer;
    }

    void stop() {
        isStopping = true;
    }

    boolean isStopped() {
        return isStopped;
    }

    private void writePlain(int partition) {
        write(partition).thenAccept(outcome -> {
            time.require(outcome.isOk(), () -> "a write was refused: " + outcome);
            pauseAnd(() -> writePlain(partition));
        });
    }

    private void initialize() {
        beginAfter(queue.calls.onTransaction(
                name, core -> core.transactions().init(name, TRANSACTION_TIMEOUT_MS, ProducerIdentity.NONE)));
    }

    /** Each transaction has an epoch of its own (KIP-890). */
    private void beginAfter(CompletableFuture<Outcome<ProducerIdentity>> newEpoch) {
        then(newEpoch, identity -> {
            producer = identity;
            Arrays.fill(sequences, 0);
            pauseAnd(this::writeInTransaction);
        });
    }

    private void writeInTransaction() {
        then(
                write(time.random.nextInt(SimQueue.PARTITIONS)),
                appended -> time.after(
                        time.random.nextInt(200), time.random.nextBoolean() ? this::writeInTransaction : this::end));
    }

    private void end() {
        ProducerIdentity ending = producer;
        boolean commits = time.random.nextInt(3) > 0;
        beginAfter(queue.calls.onTransaction(name, core -> core.transactions().end(name, ending, commits, true)));
    }

    private <T> void then(CompletableFuture<Outcome<T>> step, Consumer<T> onSuccess) {
        step.thenAccept(
                outcome -> time.after(0, outcome.isOk() ? () -> onSuccess.accept(outcome.value()) : this::initialize));
    }

    private void pauseAnd(Runnable next) {
        if (isStopping) {
            isStopped = true;
        } else {
            time.after(time.random.nextInt(700), next);
        }
    }

    private CompletableFuture<Outcome<Appended>> write(int partition) {
        var builder =
                new BatchBuilder(Compression.NONE).producer(producer.id(), producer.epoch(), sequences[partition]);
        if (isTransactional) {
            builder.transactional();
        }
        String firstValue = name + ":" + written;
        for (int left = 1 + time.random.nextInt(4); left > 0; left--) {
            int key = time.random.nextInt(KEYS + 1);
            byte[] value = (name + ":" + written++).getBytes(UTF_8);
            builder.add(
                    time.nowMs() + time.random.nextInt(300),
                    key == KEYS ? null : new byte[] {(byte) key},
                    value,
                    List.of(new Header("copy", value)));
            sequences[partition]++;
        }
        ByteBuffer batch = builder.build().bytes();
        var transaction = isTransactional ? new ProduceService.InTransaction(name, true) : null;
        return queue.calls
                .<Appended>onLeader(SimQueue.TOPIC, partition, core -> {
                    // A leader stamps the batch in place.
                    ByteBuffer copy = ByteBuffer.allocate(batch.remaining())
                            .put(batch.duplicate())
                            .flip();
                    return core.produce()
                            .append(queue.topic(), partition, copy, Acks.ALL, 700, transaction)
                            .thenApply(SimQueueWriter::retryingIfOutOfOrder);
                })
                .thenApply(outcome -> {
                    if (outcome.isOk()) {
                        queue.cluster
                                .observedLog(queue.topic(), partition)
                                .onAcknowledged(outcome.value().baseOffset(), firstValue);
                    }
                    return outcome;
                });
    }

    /** A deposed leader lacks the batches that its successor took, so the writer looks for the leader again. */
    private static Outcome<Appended> retryingIfOutOfOrder(Outcome<Appended> outcome) {
        return outcome.error() == ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER
                ? Outcome.refused(ErrorCode.NOT_LEADER_OR_FOLLOWER, outcome.message())
                : outcome;
    }
}
