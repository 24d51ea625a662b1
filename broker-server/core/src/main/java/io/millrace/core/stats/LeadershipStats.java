package io.millrace.core.stats;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.Partition;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Counts leader elections and ISR changes. Only a partition's leader counts them, so the brokers add up to the cluster.
 */
public final class LeadershipStats {
    private final int nodeId;
    private final LongAdder elections = new LongAdder();
    private final LongAdder isrShrinks = new LongAdder();
    private final LongAdder isrExpansions = new LongAdder();

    LeadershipStats(int nodeId) {
        this.nodeId = nodeId;
    }

    public long elections() {
        return elections.sum();
    }

    public long isrShrinks() {
        return isrShrinks.sum();
    }

    public long isrExpansions() {
        return isrExpansions.sum();
    }

    public void onChange(ClusterImage before, @Nullable MetadataChange change) {
        if (change == null) {
            return;
        }
        for (MetadataRecord record : change.records()) {
            if (record instanceof MetadataRecord.PartitionChanged changed
                    && changed.partition().leader() == nodeId) {
                Partition was = before.partition(changed.id());
                if (was != null) {
                    count(was, changed.partition());
                }
            }
        }
    }

    private void count(Partition was, Partition is) {
        elections.add(was.leader() == is.leader() ? 0 : 1);
        isrShrinks.add(is.isr().containsAll(was.isr()) ? 0 : 1);
        isrExpansions.add(was.isr().containsAll(is.isr()) ? 0 : 1);
    }
}
