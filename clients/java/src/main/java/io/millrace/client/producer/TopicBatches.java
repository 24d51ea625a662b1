package io.millrace.client.producer;

import io.millrace.v1.TopicLeaders;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** A topic's open batches, and the partition that its keyless records stick to. Guarded by the accumulator's lock. */
final class TopicBatches {
    /** The least bytes before switching partition. Switching after every small batch would favour slow brokers. */
    private static final int STICKY_BYTES = 16 << 10;

    /** As many batches as may be in flight. A partition that has more is falling behind. */
    private static final int USUAL_BACKLOG = 5;

    private final boolean isAdaptivePartitioning;
    private final Map<Integer, ProducerBatch> open = new HashMap<>();
    private final Map<Integer, Integer> backlogs = new HashMap<>();
    private int sticky = ThreadLocalRandom.current().nextInt(Integer.MAX_VALUE);
    private long stickyBytes;
    private int lastBatchBytes;

    TopicBatches(boolean isAdaptivePartitioning) {
        this.isAdaptivePartitioning = isAdaptivePartitioning;
    }

    @Nullable
    ProducerBatch batchOf(int partition) {
        return open.get(partition);
    }

    void add(ProducerBatch batch) {
        open.put(batch.partition.partition(), batch);
        backlogs.merge(batch.partition.partition(), 1, Integer::sum);
    }

    void onFinished(ProducerBatch batch) {
        backlogs.computeIfPresent(batch.partition.partition(), (partition, count) -> count == 1 ? null : count - 1);
    }

    /** Returns false if the batch was closed already. */
    boolean close(ProducerBatch batch) {
        boolean wasOpen = open.remove(batch.partition.partition(), batch);
        if (wasOpen) {
            lastBatchBytes = batch.builder().sizeInBytes();
        }
        return wasOpen;
    }

    boolean isEmpty() {
        return backlogs.isEmpty();
    }

    /** Batches tend to be as large as the one before, and one that starts at its size is never copied. */
    int likelyBatchBytes() {
        return lastBatchBytes + lastBatchBytes / 4;
    }

    /** Switches partition only between batches, and skips partitions that have no leader. */
    int stickyPartition(TopicLeaders topic, int batchLimit) {
        int count = topic.getLeaderIdsCount();
        sticky %= count;
        if (stickyBytes >= Math.min(STICKY_BYTES, batchLimit / 2) && stickyBytes > 0 && !open.containsKey(sticky)) {
            nextPartition(count);
            avoidBacklog(count);
        }
        for (int tried = 0; tried < count && topic.getLeaderIds(sticky) < 0; tried++) {
            nextPartition(count);
        }
        return sticky;
    }

    void onStickyAppend(long bytes) {
        stickyBytes += bytes;
    }

    /** Otherwise one slow leader's batches would fill the buffer, and set the pace for all. */
    private void avoidBacklog(int partitionCount) {
        int backlog = backlogs.getOrDefault(sticky, 0);
        if (isAdaptivePartitioning && backlog > USUAL_BACKLOG) {
            int other = ThreadLocalRandom.current().nextInt(partitionCount);
            sticky = backlogs.getOrDefault(other, 0) < backlog ? other : sticky;
        }
    }

    private void nextPartition(int partitionCount) {
        sticky = (sticky + 1) % partitionCount;
        stickyBytes = 0;
    }
}
