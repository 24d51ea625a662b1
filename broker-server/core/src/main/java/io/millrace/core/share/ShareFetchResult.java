package io.millrace.core.share;

import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.PartitionId;
import java.util.List;
import java.util.Map;

/**
 * The answer to a {@link ShareFetch}. Close it once the batches are sent or copied.
 *
 * @param acknowledged an outcome for each partition that had acknowledgements. Success means that they are replicated
 * @param acquired only the partitions that gave records or were refused
 */
public record ShareFetchResult(
        Map<PartitionId, Outcome<Done>> acknowledged,
        Map<PartitionId, Outcome<AcquiredBatches>> acquired,
        int lockDurationMs)
        implements AutoCloseable {

    public List<AcquiredBatches> batches() {
        return acquired.values().stream()
                .filter(Outcome::isOk)
                .map(Outcome::value)
                .toList();
    }

    @Override
    public void close() {
        batches().forEach(AcquiredBatches::close);
    }
}
