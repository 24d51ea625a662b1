package io.millrace.core.groups.consumer;

import static io.millrace.core.coordinator.Hex.bytes;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.core.coordinator.ProtoValues;
import io.millrace.core.groups.common.ClientInfo;
import io.millrace.core.proto.StoredConsumer;
import io.millrace.metadata.image.PartitionId;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** These bytes are on users' disks, so every release must read them. */
class ConsumerGroupRecordsTest {
    private static final UUID TOPIC_ID = new UUID(1, 2);
    private static final String ONE = "0100000000000000";
    private static final String TWO = "0200000000000000";

    @Test
    void readsAStoredMember() {
        String partitionThree = "0a1209" + ONE + "11" + TWO + "120103";
        StoredConsumer stored = ProtoValues.parse(
                bytes(
                        "0000",
                        "0a0169",
                        "1a0178",
                        "220168",
                        "2805",
                        "320174",
                        "4808",
                        "5006",
                        "5a1b08021217",
                        partitionThree,
                        "6217",
                        partitionThree),
                StoredConsumer.parser());

        CurrentAssignment assignment = CurrentAssignment.of(stored);
        assertThat(MemberMetadata.of(stored))
                .isEqualTo(new MemberMetadata(
                        "i",
                        null,
                        new ClientInfo("x", "h"),
                        5,
                        new ConsumerSubscription(Set.of("t"), "", null, null),
                        null));
        assertThat(assignment.epoch()).isEqualTo(4);
        assertThat(assignment.held()).containsExactly(new PartitionId(TOPIC_ID, 3));
        assertThat(assignment.assigned()).isEmpty();
        assertThat(ConsumerGroupRecords.groupKey("g")).isEqualTo(bytes("03e8", "000167"));
        assertThat(ConsumerGroupRecords.memberKey("g", "m")).isEqualTo(bytes("03e9", "000167", "00016d"));
    }
}
