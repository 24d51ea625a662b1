package io.millrace.system.client;

import io.millrace.metadata.Address;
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

/** A TCP relay to one node, which can lose replies, hold traffic back and break connections. */
public final class FaultyLink implements AutoCloseable {
    /** One connection carries so many bytes to the node, then so many more while replies are lost, and then breaks. */
    record Fate(int soundBytes, int deafBytes) {}

    /** For {@code deafBytes}: the connection stays open and replies pass, but it carries no more. */
    private static final int STALL = -1;

    private static final int DEAF_IDLE_MS = 30;

    private final Address node;
    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Queue<Fate> fates;
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final AtomicInteger breaks = new AtomicInteger();
    private volatile CountDownLatch gate = new CountDownLatch(0);

    /** Connections meet these fates in turn. Those after them are sound. */
    FaultyLink(Address node, List<Fate> fates) throws IOException {
        this.node = node;
        this.fates = new ArrayDeque<>(fates);
        threads.execute(this::accept);
    }

    public static FaultyLink stallingAfter(Address node, int bytes) throws IOException {
        return new FaultyLink(node, List.of(new Fate(bytes, STALL)));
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
                Fate fate = fates.isEmpty() ? new Fate(Integer.MAX_VALUE, 0) : fates.remove();
                var isDeaf = new AtomicBoolean();
                threads.execute(() -> carryRequests(client, server, fate, isDeaf));
                threads.execute(() -> carryReplies(server, client, isDeaf));
            }
        } catch (IOException | RejectedExecutionException closed) {
            // The link has been closed.
        }
    }

    private Socket tracked(Socket socket) throws IOException {
        sockets.add(socket);
        socket.setTcpNoDelay(true);
        return socket;
    }

    private void carryRequests(Socket client, Socket server, Fate fate, AtomicBoolean isDeaf) {
        try (client;
                server) {
            carry(client, server, fate.soundBytes());
            isDeaf.set(fate.deafBytes() != STALL);
            breaks.incrementAndGet();
            if (fate.deafBytes() == STALL) {
                new CountDownLatch(1).await();
            }
            client.setSoTimeout(DEAF_IDLE_MS); // A client that hears nothing soon stops sending.
            carry(client, server, fate.deafBytes());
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

    private static void carryReplies(Socket server, Socket client, AtomicBoolean isDeaf) {
        try (client;
                server) {
            var buffer = new byte[8192];
            for (int count; (count = server.getInputStream().read(buffer)) >= 0; ) {
                if (!isDeaf.get()) {
                    client.getOutputStream().write(buffer, 0, count);
                }
            }
        } catch (IOException ended) {
            // As above.
        }
    }
}
