package io.millrace.core.groups.classic;

import static io.millrace.core.coordinator.Hex.bytes;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.millrace.core.groups.common.ClientInfo;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** These bytes are on users' disks, so every release must read them. */
class ClassicRecordsTest {
    @Test
    void readsKafkasLayout() {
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
                .containsExactly(new ClassicGroupSnapshot.Member("m", request, ByteString.copyFromUtf8("b")));
        assertThat(ClassicRecords.key("g")).isEqualTo(bytes("0002", "000167"));
    }
}
