package io.millrace.system.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.common.Outcome;
import io.millrace.core.fetch.FetchLimits;
import io.millrace.core.fetch.FetchPosition;
import io.millrace.core.fetch.FetchSubscription;
import io.millrace.core.fetch.FetchedRecords;
import io.millrace.core.fetch.Isolation;
import io.millrace.core.fetch.OffsetQuery;
import io.millrace.core.fetch.ReadSource;
import io.millrace.metadata.image.Topic;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.records.RecordCursor;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Reads one partition from its start, at whichever broker claims to lead it or now and then at any other, and reports each response to the
 * {@link ObservedLog}.
 */
final class SimReader {
    private static final FetchLimits LIMITS =
            new FetchLimits(400, 1, 1 << 20, Isolation.READ_UNCOMMITTED, ReadSource.ANY_REPLICA);
    private static final long REQUEST_TIMEOUT_MS = 500;

    private final SimCluster cluster;
    private final Timeline time;
    private final String topicName;
    private final int partition;
    private final Map<SimProcess, FetchSubscription> idleSubscriptions = new HashMap<>();
    private UUID topicId;
    private long position;
    private int pauseMs = 100;
    private boolean stopped;
    private boolean readsFollowers;

    SimReader(SimCluster cluster, String topicName, int partition) {
        this.cluster = cluster;
        this.time = cluster.time;
        this.topicName = topicName;
        this.partition = partition;
        poll();
    }

    void readFollowersToo() {
        readsFollowers = true;
    }

    /** Advances time until this reader has read every record that any client has seen, and then stops it. */
    void readToTheEnd() {
        pauseMs = 5;
        ObservedLog observed = cluster.observedLog(cluster.quorum.image().topic(topicName), partition);
        time.runUntil("a fresh reader reaching the end of " + topicName, () -> position >= observed.endOffset());
        stopped = true;
    }

    private void poll() {
        var polledAgain = new AtomicBoolean();
        Runnable again = () -> {
            if (!polledAgain.getAndSet(true) && !stopped) {
                time.after(1 + time.random.nextInt(pauseMs), this::poll);
            }
        };
        Topic topic = cluster.quorum.image().topic(topicName);
        SimBroker broker = topic == null ? null : cluster.supposedLeader(topicName, partition);
        time.after(broker == null ? 0 : REQUEST_TIMEOUT_MS, again);
        if (broker == null) {
            return;
        }
        position = topic.id().equals(topicId) ? position : 0;
        topicId = topic.id();
        ObservedLog observed = cluster.observedLog(topic, partition);
        broker.core().offsets().lookup(topic, partition, -1, OffsetQuery.LATEST).thenAccept(latest -> {
            if (latest.isOk()) {
                observed.onLatestOffset(
                        latest.value().leaderEpoch(), latest.value().offset());
            }
        });
        var wanted = new FetchPosition(topic, partition, -1, position, -1, LIMITS.maxBytes());
        fetch(sourceFor(broker), wanted).thenAccept(outcomes -> {
            if (outcomes.get(0).isOk()) {
                // A bit may flip while the segment is leased, so the bytes are copied at once, as a socket would.
                ByteBuffer copy = ByteBuffer.allocate(outcomes.get(0).value().sizeInBytes());
                try (FetchedRecords fetched = outcomes.get(0).value()) {
                    copy.put(fetched.records()).flip();
                }
                time.after(0, () -> take(wanted, copy, observed));
            }
            time.after(0, again);
        });
    }

    /** Like a connection, the reader keeps its subscription at each broker, unless a fetch there has not ended. */
    private CompletableFuture<List<Outcome<FetchedRecords>>> fetch(SimBroker source, FetchPosition wanted) {
        SimProcess process = source.process();
        FetchSubscription kept = idleSubscriptions.remove(process);
        FetchSubscription subscription =
                kept != null ? kept : source.core().fetchService().subscribe(process);
        return CompletableFuture.supplyAsync(() -> subscription.fetchAll(List.of(wanted), LIMITS), process)
                .thenCompose(fetch -> fetch)
                .whenComplete((outcomes, failure) -> {
                    if (failure != null) {
                        time.fail(failure);
                    } else if (idleSubscriptions.putIfAbsent(process, subscription) != null) {
                        subscription.close();
                    }
                });
    }

    /** A follower must serve only what is committed. A reader that is to meet the leader's damage stays there. */
    private SimBroker sourceFor(SimBroker leader) {
        if (!readsFollowers) {
            return leader;
        }
        SimBroker other = cluster.brokers.get(time.random.nextInt(cluster.brokers.size()));
        return other.isServing() ? other : leader;
    }

    private void take(FetchPosition wanted, ByteBuffer batches, ObservedLog observed) {
        long next = wanted.offset();
        for (RecordBatch batch : RecordBatches.in(batches)) {
            time.require(batch.isCrcValid(), () -> "a damaged batch was served at offset " + batch.baseOffset());
            time.require(batch.baseOffset() == next, () -> "offset " + batch.baseOffset() + " was served out of order");
            try (RecordCursor records = batch.records()) {
                while (records.next()) {
                    observed.onRead(
                            records.offset(), new String(records.toRecord().value(), UTF_8));
                }
            }
            next = batch.nextOffset();
        }
        position = wanted.topic().id().equals(topicId) ? Math.max(position, next) : position;
    }
}
