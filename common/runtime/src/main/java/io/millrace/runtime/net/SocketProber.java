package io.millrace.runtime.net;

import io.millrace.common.Address;
import io.millrace.runtime.Prober;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.UnknownHostException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;

/** Probes with a blocking socket, so that a slow name lookup holds up no loop. */
public final class SocketProber implements Prober {
    private static final int CONNECT_TIMEOUT_MS = 500;

    private final Executor executor;

    public SocketProber(Executor executor) {
        this.executor = executor;
    }

    @Override
    public CompletableFuture<Boolean> isRefused(Address address) {
        return CompletableFuture.supplyAsync(() -> probe(address), executor);
    }

    /** Whether every address of the host refuses the connection, since a node may listen on only one. Blocks. */
    public static boolean probe(Address address) {
        try {
            return Stream.of(InetAddress.getAllByName(address.host())).allMatch(host -> refuses(host, address.port()));
        } catch (UnknownHostException e) {
            return false;
        }
    }

    private static boolean refuses(InetAddress host, int port) {
        try (var socket = new Socket()) {
            socket.connect(new InetSocketAddress(host, port), CONNECT_TIMEOUT_MS);
            return false;
        } catch (IOException e) {
            return e instanceof ConnectException;
        }
    }
}
