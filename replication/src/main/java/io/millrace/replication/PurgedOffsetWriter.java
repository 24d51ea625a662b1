package io.millrace.replication;

import io.millrace.storage.LogFlags;

/** Stores the purged offset, below which tombstones and markers may be removed although a replica is offline. */
final class PurgedOffsetWriter {
    private static final long RETRY_DELAY_MS = 1000;

    private final EpochContext context;
    private long goal;
    private boolean isStoring;
    private boolean isClosed;

    PurgedOffsetWriter(EpochContext context) {
        this.context = context;
    }

    /** {@link ReplicaRole#onPersisted} is called once the offset is on disk. */
    void raiseTo(long offset) {
        LogFlags flags = context.log().flags();
        goal = Math.max(goal, offset);
        long stored = goal;
        if (stored > flags.purgedOffset() && !isStoring && !isClosed) {
            isStoring = true;
            context.replica()
                    .runInOrder(
                            () -> flags.raisePurgedOffset(stored),
                            failure -> context.loop().schedule(failure.isPresent() ? RETRY_DELAY_MS : 0, this::resume));
        }
    }

    void close() {
        isClosed = true;
    }

    private void resume() {
        isStoring = false;
        raiseTo(goal);
    }
}
