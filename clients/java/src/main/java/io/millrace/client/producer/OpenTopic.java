package io.millrace.client.producer;

import io.millrace.v1.TopicLeaders;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** A topic's open batches, and the partition that its keyless records stick to. Guarded by the accumulator's lock. */
final class OpenTopic {
    /** Were the partition to change with every small batch, a slow broker would get the largest ones. */
    private static final int STICKY_BYTES = 16 << 10;

    private final Map<Integer, Batch> open = new HashMap<>();
    private int sticky = ThreadLocalRandom.current().nextInt(Integer.MAX_VALUE);
    private long stuckBytes;
    private int lastBatchBytes;

    @Nullable
    Batch batchOf(int partition) {
        return open.get(partition);
    }

    void add(Batch batch) {
        open.put(batch.partition.partition(), batch);
    }

    /** Returns false if the batch was closed already. */
    boolean close(Batch batch) {
        boolean wasOpen = open.remove(batch.partition.partition(), batch);
        if (wasOpen) {
            lastBatchBytes = batch.builder().sizeInBytes();
        }
        return wasOpen;
    }

    boolean isEmpty() {
        return open.isEmpty();
    }

    /** Batches tend to be as large as the one before, and one that starts at its size is never copied. */
    int likelyBatchBytes() {
        return lastBatchBytes + lastBatchBytes / 4;
    }

    /** Moves on only between batches, and passes over partitions that have no leader. */
    int stickyPartition(TopicLeaders topic, int batchLimit) {
        int count = topic.getLeaderIdsCount();
        sticky %= count;
        if (stuckBytes >= Math.min(STICKY_BYTES, batchLimit / 2) && stuckBytes > 0 && !open.containsKey(sticky)) {
            moveOn(count);
        }
        for (int tried = 0; tried < count && topic.getLeaderIds(sticky) < 0; tried++) {
            moveOn(count);
        }
        return sticky;
    }

    void onStuck(long bytes) {
        stuckBytes += bytes;
    }

    private void moveOn(int partitionCount) {
        sticky = (sticky + 1) % partitionCount;
        stuckBytes = 0;
    }
}
