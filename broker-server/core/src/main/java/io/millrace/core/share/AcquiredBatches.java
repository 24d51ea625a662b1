package io.millrace.core.share;

import io.millrace.storage.read.Lease;
import java.util.List;

/**
 * Records of one partition that a member has acquired, in whole batches, which may hold other records too.
 *
 * @param isLastAttempt whether this is a record's last delivery. It then comes alone, so that a record which stops its
 *     member takes no other along
 * @param undo takes the records back, without counting a delivery, if they cannot be sent. Any thread may run it
 */
public record AcquiredBatches(Lease lease, List<AcquiredRange> ranges, boolean isLastAttempt, Runnable undo)
        implements AutoCloseable {

    public long recordCount() {
        return ranges.stream()
                .mapToLong(range -> range.lastOffset() - range.firstOffset() + 1)
                .sum();
    }

    @Override
    public void close() {
        lease.close();
    }
}
