package io.millrace.client.serialization;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.v1.PartitionName;
import org.junit.jupiter.api.Test;

class SerdeTest {
    private static final Serde<PartitionName> PROTOBUF = Serde.protobuf(PartitionName.parser());

    @Test
    void aProtobufMessageIsWrittenPlain() {
        var message =
                PartitionName.newBuilder().setTopic("orders").setPartition(3).build();

        assertThat(PROTOBUF.serialize("topic", message)).isEqualTo(message.toByteArray());
        assertThat(PROTOBUF.deserialize("topic", message.toByteArray())).isEqualTo(message);
    }

    @Test
    void bytesOfAnotherKindAreRefusedWithTheCause() {
        assertThatThrownBy(() -> PROTOBUF.deserialize("topic", new byte[] {-1})).hasMessageContaining("Protobuf");
        assertThatThrownBy(() -> Serde.longs().deserialize("topic", new byte[4]))
                .hasMessageContaining("8 bytes, not 4");
    }
}
