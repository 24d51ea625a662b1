package io.millrace.core.groups;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.millrace.core.coordinator.ProtoValues;
import io.millrace.core.groups.classic.JoinRequest;
import io.millrace.core.groups.common.ClientInfo;
import io.millrace.core.groups.common.ConsumerSubscription;
import io.millrace.core.groups.common.GroupKeys;
import io.millrace.core.groups.offsets.CommittedOffset;
import io.millrace.core.proto.StoredConsumer;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import java.util.HexFormat;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** These bytes are on users' disks, so every release must read them. */
class StoredGroupsTest {
    private static final UUID TOPIC_ID = new UUID(1, 2);
    private static final String ONE = "0100000000000000";
    private static final String TWO = "0200000000000000";

    @Test
    void anOffset() {
        byte[] key = bytes("0001", "000167", "000174", "00000003");
        byte[] value = bytes(
                "0004",
                "0000000000000007",
                "00000005",
                "026d",
                "0000000000000009",
                "010010",
                "0000000000000001",
                "0000000000000002");
        var offset = new CommittedOffset("t", TOPIC_ID, 3, 7, 5, "m", 9);

        assertThat(CommittedOffset.read(offset.name(), value, ClusterImage.EMPTY))
                .isEqualTo(offset);
        assertThat(offset.toRecord("g").key()).isEqualTo(key);
        assertThat(offset.toRecord("g").value()).isEqualTo(value);
    }

    @Test
    void aClassicGroup() {
        var group = ClassicRecords.read(bytes(
                "0003",
                "000163",
                "00000004",
                "000170",
                "00016d",
                "0000000000000009",
                "00000001",
                "00016d",
                "000169",
                "000178",
                "000168",
                "00000005",
                "00000006",
                "0000000161",
                "0000000162"));

        var request = new JoinRequest(
                "m", "i", new ClientInfo("x", "h"), 6, 5, "c", Map.of("p", ByteString.copyFromUtf8("a")), false, false);
        assertThat(group.generation()).isEqualTo(new Generation(4, "c", "p", "m", 9));
        assertThat(group.members())
                .containsExactly(new ClassicRecords.StoredMember("m", request, ByteString.copyFromUtf8("b")));
        assertThat(GroupKeys.classicGroup("g")).isEqualTo(bytes("0002", "000167"));
    }

    @Test
    void aMemberOfTheConsumerProtocol() {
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
        assertThat(GroupKeys.consumerGroup("g")).isEqualTo(bytes("03e8", "000167"));
        assertThat(GroupKeys.consumerMember("g", "m")).isEqualTo(bytes("03e9", "000167", "00016d"));
    }

    private static byte[] bytes(String... fields) {
        return HexFormat.of().parseHex(String.join("", fields));
    }
}
