package io.millrace.core.link.source;

import io.millrace.common.Outcome;
import io.millrace.storage.segment.EpochEnd;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The response to a fetch, with a result for each wanted partition in their order. Closing it frees the batches. */
public record SourceFetch(List<Outcome<Fetched>> results, Runnable release) implements AutoCloseable {
    /** The epoch is that of the batch before the offset, or -1. */
    public record Wanted(SourcePartition partition, long offset, int lastFetchedEpoch) {}

    /**
     * One partition's part.
     *
     * @param batches the last may be cut short
     * @param divergence set if the source's log does not continue the reader's (KIP-320); nothing else counts then
     */
    public record Fetched(
            ByteBuffer batches,
            long highWatermark,
            long logStartOffset,
            @Nullable EpochEnd divergence) {}

    @Override
    public void close() {
        release.run();
    }
}
