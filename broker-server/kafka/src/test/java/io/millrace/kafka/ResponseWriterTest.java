package io.millrace.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.runtime.net.NettyLoop;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ResponseWriterTest {
    /** More than the kernel buffers for a socket. */
    private static final int RESPONSE_BYTES = 32 * 1024 * 1024;

    private final EventLoopGroup loops = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
    private final AtomicInteger releases = new AtomicInteger();
    private final Socket client = new Socket();
    private Channel channel;

    @BeforeEach
    void connect() throws IOException {
        try (var server = ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))) {
            client.connect(server.getLocalAddress());
            channel = new NioSocketChannel(server.accept());
            loops.register(channel).syncUninterruptibly();
        }
    }

    @AfterEach
    void disconnect() throws IOException {
        client.close();
        loops.shutdownGracefully(0, 5, TimeUnit.SECONDS).syncUninterruptibly();
    }

    @Test
    void recordsAreHeldUntilTheSocketHasTakenThem() throws IOException {
        send(60_000);
        client.getInputStream().skipNBytes(1024);
        assertThat(releases).hasValue(0);

        client.getInputStream().skipNBytes(Integer.BYTES + RESPONSE_BYTES - 1024);

        await().untilAsserted(() -> assertThat(releases).hasValue(1));
        assertThat(channel.isOpen()).isTrue();
    }

    @Test
    void aClientThatStopsReadingLosesItsConnectionAndItsRecords() {
        send(100);

        await().untilAsserted(() -> assertThat(releases).hasValue(1));
        assertThat(channel.isOpen()).isFalse();
    }

    private void send(long maxStallMs) {
        var loop = new NettyLoop(channel.eventLoop(), Throwable::printStackTrace);
        loop.execute(() -> {
            var writer = new ResponseWriter(channel, loop, maxStallMs);
            var records = Unpooled.wrappedBuffer(
                    ByteBuffer.allocateDirect(RESPONSE_BYTES).asReadOnlyBuffer());
            writer.write(List.of(Unpooled.copyInt(RESPONSE_BYTES), records), sent -> releases.incrementAndGet());
            writer.flush();
        });
    }
}
