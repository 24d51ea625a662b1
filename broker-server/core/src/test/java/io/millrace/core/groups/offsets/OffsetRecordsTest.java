package io.millrace.core.groups.offsets;

import static io.millrace.core.coordinator.Hex.bytes;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.metadata.image.ClusterImage;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** These bytes are on users' disks, so every release must read them. */
class OffsetRecordsTest {
    private static final UUID TOPIC_ID = new UUID(1, 2);

    @Test
    void readsAndWritesKafkasLayout() {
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
        var offset = new CommittedOffset("t", TOPIC_ID, 3, 7, 5, "m", 9, CommittedOffset.NO_EXPIRE_TIME);

        assertThat(OffsetRecords.read(offset.name(), value, ClusterImage.EMPTY)).isEqualTo(offset);
        assertThat(OffsetRecords.of("g", offset).key()).isEqualTo(key);
        assertThat(OffsetRecords.of("g", offset).value()).isEqualTo(value);
    }

    @Test
    void anExpireTimeIsASecondTaggedField() {
        byte[] value = bytes(
                "0004",
                "0000000000000007",
                "00000005",
                "026d",
                "0000000000000009",
                "020010",
                "0000000000000001",
                "0000000000000002",
                "904e08",
                "000000000000000b");
        var offset = new CommittedOffset("t", TOPIC_ID, 3, 7, 5, "m", 9, 11);

        assertThat(OffsetRecords.read(offset.name(), value, ClusterImage.EMPTY)).isEqualTo(offset);
        assertThat(OffsetRecords.of("g", offset).value()).isEqualTo(value);
    }

    @Test
    void anOffsetThatALinkHasCopiedHasAnEmptySecondTaggedField() {
        byte[] value = bytes(
                "0004",
                "0000000000000007",
                "00000005",
                "026d",
                "0000000000000009",
                "020010",
                "0000000000000001",
                "0000000000000002",
                "914e00");
        var offset = new CommittedOffset("t", TOPIC_ID, 3, 7, 5, "m", 9, CommittedOffset.COPIED);

        assertThat(OffsetRecords.read(offset.name(), value, ClusterImage.EMPTY)).isEqualTo(offset);
        assertThat(OffsetRecords.of("g", offset).value()).isEqualTo(value);
    }
}
