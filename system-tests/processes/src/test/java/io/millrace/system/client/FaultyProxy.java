package io.millrace.system.client;

import io.millrace.common.Address;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** A TCP proxy to one node, which can drop responses, hold traffic back and break connections. */
public final class FaultyProxy implements AutoCloseable {
    /**
     * A connection carries {@code normalBytes} to the node, then {@code unansweredBytes} while responses are dropped,
     * and then breaks.
     */
    record ConnectionFault(int normalBytes, int unansweredBytes) {}

    /** As {@code unansweredBytes}: the connection stays open and responses pass, but no more requests do. */
    private static final int STALL = -1;

    private static final int UNANSWERED_IDLE_MS = 30;

    private final Address node;
    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Queue<ConnectionFault> faults;
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final AtomicInteger breaks = new AtomicInteger();
    private volatile CountDownLatch gate = new CountDownLatch(0);

    /** Each new connection gets the next fault. Connections after the last fault work normally. */
    FaultyProxy(Address node, List<ConnectionFault> faults) throws IOException {
        this.node = node;
        this.faults = new ArrayDeque<>(faults);
        threads.execute(this::accept);
    }

    public static FaultyProxy stallingAfter(Address node, int bytes) throws IOException {
        return new FaultyProxy(node, List.of(new ConnectionFault(bytes, STALL)));
    }

    public String address() {
        return "127.0.0.1:" + listener.getLocalPort();
    }

    public int breaks() {
        return breaks.get();
    }

    /** Nothing reaches the node until {@link #release}. */
    void hold() {
        gate = new CountDownLatch(1);
    }

    void release() {
        gate.countDown();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        threads.shutdownNow();
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    private void accept() {
        try {
            while (true) {
                Socket client = tracked(listener.accept());
                Socket server = tracked(new Socket(node.host(), node.port()));
                ConnectionFault fault = faults.isEmpty() ? new ConnectionFault(Integer.MAX_VALUE, 0) : faults.remove();
                var dropsResponses = new AtomicBoolean();
                threads.execute(() -> carryRequests(client, server, fault, dropsResponses));
                threads.execute(() -> carryReplies(server, client, dropsResponses));
            }
        } catch (IOException | RejectedExecutionException closed) {
            // The proxy has been closed.
        }
    }

    private Socket tracked(Socket socket) throws IOException {
        sockets.add(socket);
        socket.setTcpNoDelay(true);
        return socket;
    }

    private void carryRequests(Socket client, Socket server, ConnectionFault fault, AtomicBoolean dropsResponses) {
        try (client;
                server) {
            carry(client, server, fault.normalBytes());
            dropsResponses.set(fault.unansweredBytes() != STALL);
            breaks.incrementAndGet();
            if (fault.unansweredBytes() == STALL) {
                new CountDownLatch(1).await();
            }
            client.setSoTimeout(UNANSWERED_IDLE_MS); // A client that hears nothing soon stops sending.
            carry(client, server, fault.unansweredBytes());
        } catch (IOException | InterruptedException ended) {
            // Closing both sockets is all that is left to do.
        }
    }

    private void carry(Socket from, Socket to, int bytes) throws IOException, InterruptedException {
        var buffer = new byte[8192];
        for (int left = bytes; left > 0; ) {
            int count = from.getInputStream().read(buffer, 0, Math.min(left, buffer.length));
            if (count < 0) {
                throw new EOFException();
            }
            gate.await();
            to.getOutputStream().write(buffer, 0, count);
            left -= count;
        }
    }

    private static void carryReplies(Socket server, Socket client, AtomicBoolean dropsResponses) {
        try (client;
                server) {
            var buffer = new byte[8192];
            for (int count; (count = server.getInputStream().read(buffer)) >= 0; ) {
                if (!dropsResponses.get()) {
                    client.getOutputStream().write(buffer, 0, count);
                }
            }
        } catch (IOException ended) {
            // As above.
        }
    }
}
