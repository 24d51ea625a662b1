package io.millrace.replication;

import io.millrace.storage.TopicPartition;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Gathers a broker's {@link LogIntegrity} from its shards. Thread-safe. */
final class IntegrityStats {
    private final Set<TopicPartition> damagedReplicas = new TreeSet<>();
    private long scrubbedBytes;
    private long lastScrubEndMs = -1;
    private long scrubStartMs = -1;
    private long damagedBatches;
    private long lostOffsets;

    synchronized void onScrubbed(long bytes) {
        scrubbedBytes += bytes;
    }

    synchronized void setScrubTimes(long startMs, long lastEndMs) {
        scrubStartMs = startMs;
        lastScrubEndMs = lastEndMs;
    }

    synchronized void onDamagedBatches(int count) {
        damagedBatches += count;
    }

    synchronized void onLostOffsets(long count) {
        lostOffsets += count;
    }

    synchronized void setDamaged(TopicPartition name, boolean isDamaged) {
        if (isDamaged) {
            damagedReplicas.add(name);
        } else {
            damagedReplicas.remove(name);
        }
    }

    synchronized LogIntegrity current() {
        return new LogIntegrity(
                scrubbedBytes, lastScrubEndMs, scrubStartMs, damagedBatches, lostOffsets, List.copyOf(damagedReplicas));
    }
}
