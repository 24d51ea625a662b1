package io.millrace.core.routing;

import io.millrace.common.Outcome;
import io.millrace.core.fetch.FetchedRecords;
import io.millrace.core.routing.PartitionLeader.BatchRead;
import io.millrace.metadata.image.PartitionId;
import java.util.List;

/** What a poll has read, in the order of {@code partitions}. Batches may be in a log's mapping, so touch none after {@link #close}. */
record LeasedReads(List<PartitionId> partitions, List<Outcome<BatchRead>> reads, List<Outcome<FetchedRecords>> leases)
        implements AutoCloseable {
    @Override
    public void close() {
        FetchedRecords.close(leases);
    }
}
