package io.millrace.client.producer;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.client.TopicPartition;
import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.v1.TopicLeaders;
import java.util.List;
import org.junit.jupiter.api.Test;

class TopicBatchesTest {
    private static final int BATCH_BYTES = 1000;
    private static final int BATCHES = 3000;

    @Test
    void partitionsThatKeepUpGetEqualShares() {
        assertThat(deal(true, List.of(1, 2, 3), -1)).containsExactly(1000, 1000, 1000);
    }

    @Test
    void aPartitionWithoutALeaderGetsNothing() {
        assertThat(deal(true, List.of(1, -1, 3), -1)).containsExactly(1500, 0, 1500);
    }

    @Test
    void aPartitionThatFallsBehindGetsLessUnlessThatIsSwitchedOff() {
        assertThat(deal(true, List.of(1, 2, 3), 0)[0]).isLessThan(700);
        assertThat(deal(false, List.of(1, 2, 3), 0)).containsExactly(1000, 1000, 1000);
    }

    /** Counts each partition's batches. All are acknowledged at once, except those of the stalled one. */
    private static int[] deal(boolean sparesSlowPartitions, List<Integer> leaderIds, int stalled) {
        var leaders = TopicLeaders.newBuilder().addAllLeaderIds(leaderIds).build();
        var topic = new TopicBatches(sparesSlowPartitions);
        var counts = new int[leaderIds.size()];
        for (int i = 0; i < BATCHES; i++) {
            int partition = topic.stickyPartition(leaders, BATCH_BYTES);
            var batch = new ProducerBatch(new TopicPartition("topic", partition), new BatchBuilder(Compression.NONE));
            topic.add(batch);
            topic.onStickyAppend(BATCH_BYTES);
            topic.close(batch);
            if (partition != stalled) {
                topic.onFinished(batch);
            }
            counts[partition]++;
        }
        return counts;
    }
}
