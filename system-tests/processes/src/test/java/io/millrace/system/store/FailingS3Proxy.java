package io.millrace.system.store;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.common.io.ByteStreams;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;

/** Stands before an S3 server, and fails connections in the ways that S3 does. */
final class FailingS3Proxy implements AutoCloseable {
    enum Fault {
        NONE,
        /** Answers 503 in the server's place. */
        SLOW_DOWN,
        /** The server does the work, and the client hears nothing. */
        LOST_REPLY,
        /** The reply ends after its headers and a part of its body. */
        CUT_REPLY
    }

    private static final int CUT_AFTER_BYTES = 2000;
    private static final String ERROR = "<Error><Code>SlowDown</Code><Message>Slow down</Message></Error>";

    private final int serverPort;
    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Set<Socket> clients = ConcurrentHashMap.newKeySet();
    private final AtomicInteger faultsLeft = new AtomicInteger();
    private volatile Fault fault = Fault.NONE;

    FailingS3Proxy(int serverPort) throws IOException {
        this.serverPort = serverPort;
        threads.execute(this::accept);
    }

    int port() {
        return listener.getLocalPort();
    }

    int faultsLeft() {
        return Math.max(0, faultsLeft.get());
    }

    /** Breaks the open connections, and gives the fault to so many new ones. */
    void inject(Fault next, int connections) throws IOException {
        fault = next;
        faultsLeft.set(connections);
        for (Socket client : clients) {
            client.close();
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        inject(Fault.NONE, 0);
        threads.shutdownNow();
    }

    private void accept() {
        try {
            while (true) {
                Socket client = listener.accept();
                clients.add(client);
                Fault own = faultsLeft.getAndDecrement() > 0 ? fault : Fault.NONE;
                threads.execute(() -> serve(client, own));
            }
        } catch (IOException | RejectedExecutionException closed) {
            // The proxy has been closed.
        }
    }

    private void serve(Socket client, Fault own) {
        try (client) {
            if (own == Fault.SLOW_DOWN) {
                String reply = "HTTP/1.1 503 Slow Down\r\nConnection: close\r\nContent-Length: " + ERROR.length();
                client.getOutputStream().write((reply + "\r\n\r\n" + ERROR).getBytes(US_ASCII));
                client.getInputStream().transferTo(OutputStream.nullOutputStream());
            } else {
                forward(client, own);
            }
        } catch (IOException | RejectedExecutionException ended) {
            // Either end has gone away.
        } finally {
            clients.remove(client);
        }
    }

    private void forward(Socket client, Fault own) throws IOException {
        try (var server = new Socket(InetAddress.getLoopbackAddress(), serverPort)) {
            threads.execute(() -> {
                try (server) {
                    client.getInputStream().transferTo(server.getOutputStream());
                } catch (IOException ended) {
                    // Closing the server's socket ends the replies too.
                }
            });
            if (own == Fault.LOST_REPLY) {
                server.getInputStream().readNBytes(1);
            } else {
                long limit = own == Fault.CUT_REPLY ? CUT_AFTER_BYTES : Long.MAX_VALUE;
                ByteStreams.limit(server.getInputStream(), limit).transferTo(client.getOutputStream());
            }
        }
    }
}
