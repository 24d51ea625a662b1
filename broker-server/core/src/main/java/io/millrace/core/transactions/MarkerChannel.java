package io.millrace.core.transactions;

import io.millrace.common.Outcome;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import java.util.function.Consumer;

/** How the coordinator of one {@code __transaction_state} partition reaches the leaders of a transaction's partitions. */
interface MarkerChannel {
    /** A sequence that is after all that this channel has given out or sent with a marker. */
    CoordinatorSequence nextSequence();

    /** Sends the marker to the partition's leader, once. The callback runs on the coordinator's shard, in a later task. */
    void send(
            PartitionId id,
            Partition partition,
            ProducerIdentity producer,
            boolean commit,
            Consumer<Outcome<CoordinatorSequence>> callback);
}
