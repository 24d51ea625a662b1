package io.millrace.system.link;

import static io.millrace.system.link.Waits.eventually;
import static io.millrace.system.link.Waits.get;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The offsets of groups that move from the source. */
@Tag("slow")
class LinkGroupsTest extends LinkFixture {
    @Test
    void anOffsetIsCopiedWithItsLeaderEpochAndAConsumerGoesOnFromIt() throws Exception {
        fill(name, "a");
        var partition = new TopicPartition(name, 0);
        get(source.stock
                .admin
                .alterPartitionReassignments(Map.of(partition, Optional.of(new NewPartitionReassignment(List.of(2)))))
                .all());
        eventually(() ->
                assertThat(source.stock.partitions(name).get(0).leader().id()).isEqualTo(2));
        source.write(name, "b", "c");
        int epoch = source.batches(name).get(1).partitionLeaderEpoch();
        assertThat(epoch).isPositive();
        var offset = new OffsetAndMetadata(2, Optional.of(epoch), "note");
        commitAtSource(name, offset);

        link();

        eventually(() -> assertThat(offsetHere(name)).isEqualTo(offset));
        assertThat(target.consume(name, "classic", name, 1)).containsExactly("2=c");
    }

    @ParameterizedTest
    @ValueSource(strings = {"classic", "consumer"})
    void aGroupThatStopsAtTheSourceAndStartsHereAtOnceReadsNothingTwice(String protocol) throws Exception {
        fill(name, "a", "b", "c", "d");
        commitAtSource(name, new OffsetAndMetadata(0));
        link();
        eventually(() -> assertThat(offsetHere(name).offset()).isZero());
        // Otherwise a round of the link could happen to copy the last commit in time.
        pause();

        assertThat(source.consume(name, protocol, name, 2)).containsExactly("0=a", "1=b");
        assertThat(target.consume(name, protocol, name, 2)).containsExactly("2=c", "3=d");
    }

    @Test
    void aGroupThatHasCommittedHereIsNotSetBack() throws Exception {
        fill(name, "a", "b", "c", "d", "e");
        commitAtSource(name, new OffsetAndMetadata(1));
        link();
        assertThat(target.consume(name, "classic", name, 3)).containsExactly("1=b", "2=c", "3=d");

        commitAtSource(name, new OffsetAndMetadata(2));
        // Once a third commit of another group has arrived, a whole round has run since the one above.
        for (int offset = 1; offset <= 3; offset++) {
            var marker = new OffsetAndMetadata(offset);
            commitAtSource(name + "-marker", marker);
            eventually(() -> assertThat(offsetHere(name + "-marker")).isEqualTo(marker));
        }

        assertThat(offsetHere(name).offset()).isEqualTo(4);
        assertThat(target.consume(name, "classic", name, 1)).containsExactly("4=e");
    }

    private void commitAtSource(String group, OffsetAndMetadata offset) throws Exception {
        get(source.stock
                .admin
                .alterConsumerGroupOffsets(group, Map.of(new TopicPartition(name, 0), offset))
                .all());
    }

    /** It names no partition, so the coordinator does not ask the source first. */
    private OffsetAndMetadata offsetHere(String group) throws Exception {
        return get(target.stock.admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata())
                .get(new TopicPartition(name, 0));
    }
}
