package io.millrace.core.groups.classic;

import static io.millrace.core.coordinator.Hex.bytes;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.millrace.metadata.image.ClusterImage;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class SubscriptionBytesTest {
    private static final String VERSION_1_WITH_TOPIC_T = "0001" + "00000001" + "000174";

    @Test
    void aSubscriptionMayEndBeforeItsUserDataOrItsOwnedPartitions() {
        for (String rest : List.of("", "ffffffff", "0000000107")) {
            assertThat(ConsumerProtocol.readMetadata(subscription(rest), ClusterImage.EMPTY))
                    .contains(new ConsumerProtocol.Metadata(Set.of("t"), Set.of()));
        }
    }

    @Test
    void damagedOwnedPartitionsDoNotHideTheTopics() {
        ByteString damaged = subscription("ffffffff" + "00000002");

        assertThat(ConsumerProtocol.readTopics(damaged)).contains(Set.of("t"));
        assertThat(ConsumerProtocol.readMetadata(damaged, ClusterImage.EMPTY)).isEmpty();
        assertThat(ConsumerProtocol.readTopics(damaged.substring(0, 7))).isEmpty();
    }

    @Test
    void anAssignmentMayEndBeforeItsUserData() {
        assertThat(ConsumerProtocol.readAssignment(ByteString.copyFrom(bytes("0001", "00000000")), ClusterImage.EMPTY))
                .contains(Set.of());
    }

    private static ByteString subscription(String rest) {
        return ByteString.copyFrom(bytes(VERSION_1_WITH_TOPIC_T, rest));
    }
}
