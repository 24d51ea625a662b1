package io.millrace.system.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.AcknowledgementCommitCallback;
import org.apache.kafka.common.TopicIdPartition;

/** The acknowledgements that brokers have confirmed to a share group's workers. Thread-safe. */
final class Settlements implements AcknowledgementCommitCallback {
    private final OffsetSet settled = new OffsetSet();

    /** In order of confirmation. */
    private final long[] confirmedNs;

    private final long startNs = System.nanoTime();
    private int count;
    private RuntimeException failure;

    Settlements(int total) {
        confirmedNs = new long[total];
    }

    /** A refused acknowledgement does not count, and its records have to come again. */
    @Override
    public synchronized void onComplete(Map<TopicIdPartition, Set<Long>> offsets, Exception refusal) {
        if (refusal != null) {
            return;
        }
        try {
            offsets.forEach((partition, each) -> each.forEach(offset -> {
                settled.addNew(partition.partition(), offset);
                confirmedNs[count++] = System.nanoTime();
            }));
        } catch (RuntimeException broken) {
            // The client would only log it.
            fail(broken);
        }
    }

    synchronized void fail(RuntimeException cause) {
        failure = failure == null ? cause : failure;
    }

    synchronized boolean isUnderWay() {
        long heardNs = count == 0 ? startNs : confirmedNs[count - 1];
        return failure == null
                && count < confirmedNs.length
                && System.nanoTime() - heardNs < BenchmarkCluster.TIMEOUT.toNanos();
    }

    /** Throws unless each record was settled once. */
    synchronized Settlements requireComplete() {
        if (failure != null) {
            throw failure;
        }
        assertThat(count).as("settled records").isEqualTo(confirmedNs.length);
        return this;
    }

    /** Without the first tenth, in which workers join, and the last, in which fetches wait on drained partitions. */
    synchronized double perSecond() {
        int first = count / 10;
        int last = count - 1 - first;
        return (last - first) * 1e9 / (confirmedNs[last] - confirmedNs[first]);
    }
}
