package io.millrace.system.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.Message;
import io.grpc.MethodDescriptor;
import io.millrace.common.Address;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Many bare sockets on one thread. Each sends its bytes once, and reads at its own pace. */
final class RawClients implements AutoCloseable {
    enum Pace {
        GREEDY,
        SLOW,
        SILENT
    }

    private static final int SLOW_BYTES = 512;
    private static final int MAX_FRAME_BYTES = 16_384;

    private record Client(SocketChannel socket, ByteBuffer unsent, Pace pace, AtomicLong received) {}

    private final Address address;
    private final List<Client> clients = new CopyOnWriteArrayList<>();
    private final ByteBuffer sink = ByteBuffer.allocateDirect(1 << 20);
    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();

    RawClients(Address address) {
        this.address = address;
        thread.scheduleWithFixedDelay(() -> clients.forEach(this::serve), 0, 10, TimeUnit.MILLISECONDS);
    }

    /** The bytes of an HTTP/2 connection that makes {@code calls} equal gRPC calls, and grants a window of 1 GiB. */
    static byte[] grpc(MethodDescriptor<?, ?> method, Message request, int calls) {
        var out = new ByteArrayOutputStream();
        out.writeBytes("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".getBytes(UTF_8));
        frame(
                out,
                4,
                0,
                0,
                ByteBuffer.allocate(6).putShort((short) 4).putInt(1 << 30).array());
        frame(out, 4, 1, 0, new byte[0]);
        frame(out, 8, 0, 0, ByteBuffer.allocate(4).putInt(1 << 30).array());
        var headers = new ByteArrayOutputStream();
        for (String header : List.of(
                ":method=POST",
                ":scheme=http",
                ":path=/" + method.getFullMethodName(),
                ":authority=localhost",
                "content-type=application/grpc",
                "te=trailers")) {
            headers.write(0);
            for (String part : header.split("=", 2)) {
                headers.write(part.length());
                headers.writeBytes(part.getBytes(UTF_8));
            }
        }
        byte[] body = ByteBuffer.allocate(5 + request.getSerializedSize())
                .put((byte) 0)
                .putInt(request.getSerializedSize())
                .put(request.toByteArray())
                .array();
        for (int stream = 1; stream < 2 * calls; stream += 2) {
            frame(out, 1, 4, stream, headers.toByteArray());
            for (int start = 0; start < body.length; start += MAX_FRAME_BYTES) {
                int end = Math.min(body.length, start + MAX_FRAME_BYTES);
                boolean endsStream = end == body.length && method.getType().clientSendsOneMessage();
                frame(out, 0, endsStream ? 1 : 0, stream, Arrays.copyOfRange(body, start, end));
            }
        }
        return out.toByteArray();
    }

    void add(int count, byte[] bytes, Pace pace) throws IOException {
        for (int i = 0; i < count; i++) {
            var socket = SocketChannel.open().setOption(StandardSocketOptions.SO_RCVBUF, 64 << 10);
            socket.connect(new InetSocketAddress(address.host(), address.port()));
            socket.configureBlocking(false);
            clients.add(new Client(socket, ByteBuffer.wrap(bytes), pace, new AtomicLong()));
        }
    }

    /** The number of clients that have received at least {@code bytes}. */
    long countWith(long bytes) {
        return clients.stream()
                .filter(client -> client.received().get() >= bytes)
                .count();
    }

    @Override
    public void close() throws IOException {
        thread.shutdownNow();
        for (Client client : clients) {
            client.socket().close();
        }
    }

    private void serve(Client client) {
        try {
            if (client.socket().isOpen() && client.unsent().hasRemaining()) {
                ByteBuffer unsent = client.unsent();
                unsent.position(unsent.position()
                        + client.socket()
                                .write(unsent.slice(unsent.position(), Math.min(unsent.remaining(), 256 << 10))));
            }
            if (client.socket().isOpen() && client.pace() != Pace.SILENT) {
                client.received()
                        .addAndGet(Math.max(
                                0,
                                client.socket()
                                        .read(sink.clear()
                                                .limit(client.pace() == Pace.SLOW ? SLOW_BYTES : sink.capacity()))));
            }
        } catch (IOException cutOff) {
            clients.remove(client);
            closeQuietly(client.socket());
        }
    }

    private static void closeQuietly(SocketChannel socket) {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void frame(ByteArrayOutputStream out, int type, int flags, int stream, byte[] payload) {
        out.writeBytes(ByteBuffer.allocate(9)
                .putInt(payload.length << 8 | type)
                .put((byte) flags)
                .putInt(stream)
                .array());
        out.writeBytes(payload);
    }
}
