package io.millrace.core.link.copy;

import io.millrace.common.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ProducerIdRange;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.replication.Appended;
import java.nio.ByteBuffer;

/**
 * Tells when somebody has last written to one partition at the source without passing through this cluster: the source's
 * log then holds offsets that no forwarded write accounts for.
 */
final class DirectWrites {
    private static final long UNKNOWN = -1;

    /** The source's log is accounted for up to this offset. */
    private long knownOffset = UNKNOWN;

    private boolean isForwarding;
    private boolean hasSeenOne;
    private long quietSinceMs;
    private long producerId = UNKNOWN;

    void onForwarding() {
        isForwarding = true;
    }

    /** A write whose result is unknown will count as a direct one, which only delays a promotion. */
    void onForwarded(Outcome<Appended> outcome, int records, long nowMs) {
        isForwarding = false;
        if (outcome.isOk()) {
            onSourceEnd(outcome.value().baseOffset(), nowMs);
            knownOffset = Math.max(knownOffset, outcome.value().baseOffset() + records);
        }
    }

    void onSourceEnd(long offset, long nowMs) {
        if (!isForwarding && offset > knownOffset) {
            hasSeenOne = knownOffset != UNKNOWN;
            knownOffset = offset;
            quietSinceMs = nowMs;
        }
    }

    void onCopied(ByteBuffer batches, ClusterImage image) {
        for (RecordBatch batch : RecordBatches.in(batches)) {
            if (!ProducerIdRange.seemsOwn(batch.producerId(), image)) {
                producerId = batch.producerId();
            }
        }
    }

    void onTruncated() {
        knownOffset = UNKNOWN;
    }

    /** Why the partition does not count as quiet; empty if it does. */
    String obstacle(long quietMs, long nowMs) {
        if (knownOffset != UNKNOWN && nowMs - quietSinceMs >= quietMs) {
            return "";
        }
        if (knownOffset == UNKNOWN || !hasSeenOne) {
            return "Its leader has not yet watched the source for " + quietMs + " ms.";
        }
        return (producerId == UNKNOWN ? "A producer without an id" : "Producer " + producerId)
                + " still writes to the source directly, last " + (nowMs - quietSinceMs)
                + " ms ago. Move it here, or stop it.";
    }
}
