package io.millrace.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.kafka.wire.ProtocolException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class FrameDecoderTest {
    private static final int MAX_FRAME_BYTES = 100_000_000;

    private final UnpooledByteBufAllocator allocator = new UnpooledByteBufAllocator(true);
    private final FrameDecoder frameDecoder = new FrameDecoder(allocator, MAX_FRAME_BYTES, bytes -> true, () -> false);
    private final List<ByteBuf> frames = new ArrayList<>();

    @Property(tries = 200, seed = "1")
    void framesComeOutWholeHoweverTheStreamIsCut(@ForAll long seed) {
        var random = new Random(seed);
        var sent = new ArrayList<byte[]>();
        ByteBuf stream = Unpooled.buffer();
        for (int i = 0; i < 10; i++) {
            byte[] frame = new byte[8 + random.nextInt(1 << random.nextInt(14))];
            random.nextBytes(frame);
            sent.add(frame);
            stream.writeInt(frame.length).writeBytes(frame);
        }
        var received = new ArrayList<byte[]>();
        while (stream.isReadable()) {
            int length = Math.min(stream.readableBytes(), 1 + random.nextInt(1 << random.nextInt(14)));
            frameDecoder.read(stream.readSlice(length), frame -> {
                received.add(ByteBufUtil.getBytes(frame));
                frame.release();
            });
        }

        assertThat(received).containsExactlyElementsOf(sent);
        assertThat(stream.refCnt()).isOne();
        assertThat(allocator.metric().usedDirectMemory()).isZero();
    }

    @Example
    void aFrameWithinOneReadIsNotCopied() {
        frameDecoder.read(Unpooled.buffer().writeInt(8).writeLong(7), frames::add);

        assertThat(frames).singleElement().extracting(frame -> frame.getLong(0)).isEqualTo(7L);
        assertThat(allocator.metric().usedDirectMemory()).isZero();
    }

    @Example
    void aClaimedSizeReservesLittleMemory() {
        frameDecoder.read(Unpooled.buffer().writeInt(MAX_FRAME_BYTES).writeZero(1000), frames::add);
        assertThat(allocator.metric().usedDirectMemory()).isBetween(1000L, 8000L);

        frameDecoder.release();
        assertThat(allocator.metric().usedDirectMemory()).isZero();
    }

    @Example
    void anImpossibleSizeIsRefusedAtOnce() {
        for (int size : new int[] {-1, 0, 7, MAX_FRAME_BYTES + 1}) {
            assertThatThrownBy(() -> new FrameDecoder(allocator, MAX_FRAME_BYTES, bytes -> true, () -> false)
                            .read(Unpooled.copyInt(size), frames::add))
                    .isInstanceOf(ProtocolException.class)
                    .hasMessageContaining("socket.request.max.bytes");
        }
    }
}
