package io.millrace.testkit;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Loopback ports for nodes. They lie below the ephemeral range, so no client takes one while its node is down. */
public final class FreePorts {
    private static final int FIRST = 10_000;

    /** From here on, {@code millrace dev} picks its controllers' ports, and keeps them while it is down. */
    private static final int END = 20_000;

    private static final int BLOCK = 1000;
    private static final AtomicInteger TRIED = new AtomicInteger();

    /** Holds the first port of this JVM's block, so that tests in other JVMs keep to theirs. It never listens. */
    private static final Socket CLAIM = claimBlock();

    private FreePorts() {}

    public static int next() {
        for (int attempt = 0; attempt < BLOCK; attempt++) {
            int port = CLAIM.getLocalPort() + 1 + Math.floorMod(TRIED.getAndIncrement(), BLOCK - 1);
            if (isFree(port)) {
                return port;
            }
        }
        throw new IllegalStateException("None of the " + BLOCK + " ports from " + CLAIM.getLocalPort() + " is free");
    }

    static List<Integer> next(int count) {
        return Stream.generate(FreePorts::next).limit(count).toList();
    }

    private static Socket claimBlock() {
        int blocks = (END - FIRST) / BLOCK;
        int start = ThreadLocalRandom.current().nextInt(blocks);
        for (int attempt = 0; attempt < blocks; attempt++) {
            var claim = new Socket();
            try {
                claim.bind(new InetSocketAddress(
                        InetAddress.getLoopbackAddress(), FIRST + (start + attempt) % blocks * BLOCK));
                return claim;
            } catch (IOException taken) {
                // The socket is closed when it is collected.
            }
        }
        throw new IllegalStateException("Other JVMs have claimed all ports from " + FIRST + " to " + END);
    }

    static boolean isFree(int port) {
        try (var socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return socket.isBound();
        } catch (IOException taken) {
            return false;
        }
    }
}
