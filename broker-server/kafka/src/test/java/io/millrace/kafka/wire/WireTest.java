package io.millrace.kafka.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

class WireTest {
    @Test
    void aCountBeyondTheFrameIsRefusedBeforeAnythingIsAllocated() {
        WireReader in = reader("7fffffff00");
        assertThatThrownBy(() -> in.array(false, in::int8))
                .isInstanceOf(ProtocolException.class)
                .hasMessageContaining("1 are left");
    }

    @Test
    void tinyElementsCannotFillTheHeap() {
        int most = WireReader.MAX_HEAP_BYTES / WireReader.HEAP_BYTES_PER_ELEMENT;
        var in = new WireReader(ByteBuffer.allocate(2 * most).putInt(0, most).putInt(4 + most, 1));

        assertThat(in.array(false, in::int8)).hasSize(most);
        assertThatThrownBy(() -> in.array(false, in::int8))
                .isInstanceOf(ProtocolException.class)
                .hasMessageContaining("more than");
    }

    @Test
    void overlongVarintsAreRefused() {
        assertThatThrownBy(() -> reader("ffffffff0f").nullableBytes(true)).isInstanceOf(ProtocolException.class);
        assertThatThrownBy(() -> reader("808080808000").nullableBytes(true)).isInstanceOf(ProtocolException.class);
    }

    @Test
    void unknownTagsAreSkippedAndKnownOnesCannotReadPastTheirEnd() {
        WireReader skipping = reader("01" + "6302aabb" + "07");
        skipping.skipTaggedFields();
        assertThat(skipping.int8()).isEqualTo((byte) 7);

        WireReader greedy = reader("01" + "0002aabb" + "07070707");
        assertThatThrownBy(() -> greedy.taggedFields(tag -> greedy.int32())).isInstanceOf(ProtocolException.class);
    }

    @Test
    void recordsShareTheirMemoryOnTheWayInAndOut() {
        ByteBuffer frame = ByteBuffer.allocateDirect(4004).putInt(0, 4000);
        var out = new WireWriter(Unpooled.buffer());
        out.records(new WireReader(frame).records(false), false);
        List<ByteBuf> pieces = out.finish(Unpooled::wrappedBuffer).stream()
                .map(ByteBuf.class::cast)
                .toList();

        frame.put(5, (byte) 42);

        assertThat(pieces.get(1).getByte(1)).isEqualTo((byte) 42);
    }

    @Test
    void tinyRecordsAreCopiedIntoTheFrame() {
        var out = new WireWriter(Unpooled.buffer());
        out.records(ByteBuffer.wrap(new byte[] {7, 42}), false);

        assertThat(out.finish(Unpooled::wrappedBuffer))
                .containsExactly(Unpooled.wrappedBuffer(HexFormat.of().parseHex("00000006" + "00000002" + "072a")));
    }

    private static WireReader reader(String hex) {
        return new WireReader(ByteBuffer.wrap(HexFormat.of().parseHex(hex)));
    }
}
