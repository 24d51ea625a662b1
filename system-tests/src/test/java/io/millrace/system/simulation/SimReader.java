package io.millrace.system.simulation;

import io.millrace.core.FetchLimits;
import io.millrace.core.FetchPosition;
import io.millrace.core.Fetched;
import io.millrace.core.OffsetQuery;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.records.RecordCursor;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.atomic.AtomicBoolean;

/** Reads one partition from its start, from whoever claims to lead it, and tells the ledger all that it is told. */
final class SimReader {
    private static final FetchLimits LIMITS = new FetchLimits(200, 1, 1 << 20);
    private static final long PATIENCE_MS = 500;

    private final SimCluster cluster;
    private final int partition;
    private final Ledger ledger;
    private long position;

    SimReader(SimCluster cluster, int partition) {
        this.cluster = cluster;
        this.partition = partition;
        this.ledger = cluster.ledger(partition);
        poll();
    }

    long position() {
        return position;
    }

    private void poll() {
        var polledAgain = new AtomicBoolean();
        Runnable again = () -> {
            if (!polledAgain.getAndSet(true)) {
                cluster.time.after(20, this::poll);
            }
        };
        SimBroker broker = cluster.supposedLeader(partition);
        cluster.time.after(broker == null ? 0 : PATIENCE_MS, again);
        if (broker == null) {
            return;
        }
        broker.core()
                .offsets()
                .lookup(cluster.topic(), partition, -1, OffsetQuery.LATEST)
                .thenAccept(latest -> {
                    if (latest.isOk()) {
                        ledger.onLatestOffset(
                                latest.value().leaderEpoch(), latest.value().offset());
                    }
                });
        var wanted = new FetchPosition(cluster.topic(), partition, -1, position, -1, LIMITS.maxBytes());
        broker.core()
                .fetches()
                .fetch(wanted, LIMITS)
                .thenAccept(outcomes -> cluster.time.after(0, () -> {
                    if (outcomes.get(0).isOk()) {
                        take(outcomes.get(0).value());
                    }
                    again.run();
                }));
    }

    private void take(Fetched fetched) {
        try (fetched) {
            for (RecordBatch batch : RecordBatches.in(fetched.records())) {
                ledger.require(batch.isCrcValid(), "a damaged batch was served at offset " + batch.baseOffset());
                ledger.require(batch.baseOffset() <= position, "offset " + position + " was skipped");
                try (RecordCursor records = batch.records()) {
                    while (records.next()) {
                        ledger.onRead(
                                records.offset(), new String(records.toRecord().value(), StandardCharsets.UTF_8));
                    }
                }
                position = Math.max(position, batch.nextOffset());
            }
        }
    }
}
