package io.millrace.system.cluster;

import io.millrace.testkit.ClusterLayout;
import io.millrace.testkit.FreePorts;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.Collectors;

/**
 * The network between node processes, whose links can be cut without root. Each process has a hosts file that maps the
 * other nodes' names to TCP proxies of its own, on further loopback addresses.
 */
final class ProxiedNetwork implements AutoCloseable {
    private record Link(int from, int to) {}

    private record CutTrigger(Link link, int bytes, CompletableFuture<Void> tripped) {}

    private record Listener(ServerSocket socket, CompletableFuture<Void> acceptor) {}

    private final ClusterLayout layout;
    private final Map<Integer, Integer> peerPorts = new HashMap<>();
    private final Map<Integer, List<Listener>> listeners = new HashMap<>();
    private final Set<Link> cut = new HashSet<>();
    private final Set<Socket> callers = ConcurrentHashMap.newKeySet();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private CutTrigger trigger;

    ProxiedNetwork(ClusterLayout layout) {
        this.layout = layout;
        layout.nodeIds().forEach(id -> peerPorts.put(id, FreePorts.next()));
    }

    /** Clients still reach the node directly. */
    Map<String, String> settings(int id) {
        String clients = "PLAINTEXT://" + layout.address(id);
        return Map.of(
                "listeners",
                clients + ",PEERS://127.0.0.1:" + peerPorts.get(id) + ",CONTROLLER://" + layout.controllerAddress(id),
                "advertised.listeners",
                clients + ",PEERS://node-" + id + ":" + peerPorts.get(id),
                "listener.security.protocol.map",
                "PLAINTEXT:PLAINTEXT,PEERS:PLAINTEXT,CONTROLLER:PLAINTEXT",
                "inter.broker.listener.name",
                "PEERS",
                "controller.quorum.voters",
                layout.nodeIds().stream()
                        .map(voter -> voter + "@node-" + voter + ":"
                                + layout.controllerAddress(voter).port())
                        .collect(Collectors.joining(",")));
    }

    Path writeHostsFile(int id) throws IOException {
        var lines = new ArrayList<>(
                List.of("127.0.0.1 localhost " + InetAddress.getLocalHost().getHostName()));
        layout.nodeIds()
                .forEach(other -> lines.add((other == id ? "127.0.0.1" : relayHost(id, other)) + " node-" + other));
        return Files.write(layout.directory().resolve("hosts-" + id), lines);
    }

    void onStarted(int id) throws IOException {
        var own = new ArrayList<Listener>();
        listeners.put(id, own);
        for (int from : layout.nodeIds()) {
            for (int port :
                    List.of(peerPorts.get(id), layout.controllerAddress(id).port())) {
                var listener = new ServerSocket(port, 50, InetAddress.getByName(relayHost(from, id)));
                own.add(new Listener(
                        listener, CompletableFuture.runAsync(() -> accept(listener, new Link(from, id)), threads)));
            }
        }
    }

    /** Closes the node's proxies, since the controller fences a broker whose port refuses connections. */
    void onEnded(int id) {
        for (Listener listener : listeners.getOrDefault(id, List.of())) {
            closeQuietly(listener.socket());
            // The port is free only once the thread has left its accept.
            listener.acceptor().join();
        }
        listeners.remove(id);
    }

    /** Holds back the bytes in this direction until {@link #restoreLinks}, as TCP's retransmission would. */
    synchronized void cut(int from, int to) {
        cut.add(new Link(from, to));
    }

    /** Cuts the opposite direction once a single read has at least {@code bytes}, and then completes the future. */
    synchronized CompletableFuture<Void> cutRepliesTo(int from, int to, int bytes) {
        trigger = new CutTrigger(new Link(from, to), bytes, new CompletableFuture<>());
        return trigger.tripped();
    }

    /** The bytes that a cut is holding back are lost. */
    void breakConnections() {
        callers.forEach(ProxiedNetwork::closeQuietly);
    }

    synchronized void restoreLinks() {
        cut.clear();
        notifyAll();
    }

    @Override
    public void close() {
        List.copyOf(listeners.keySet()).forEach(this::onEnded);
        threads.shutdownNow();
    }

    private static String relayHost(int from, int to) {
        return "127.0." + from + "." + to;
    }

    private void accept(ServerSocket listener, Link link) {
        try {
            while (true) {
                Socket caller = listener.accept();
                threads.execute(() -> relay(caller, link));
            }
        } catch (IOException | RejectedExecutionException closed) {
            // The node has ended.
        }
    }

    private void relay(Socket caller, Link link) {
        callers.add(caller);
        try {
            var callee = new Socket(InetAddress.getLoopbackAddress(), caller.getLocalPort());
            threads.execute(() -> carry(callee, caller, new Link(link.to(), link.from())));
            carry(caller, callee, link);
        } catch (IOException | RejectedExecutionException refused) {
            closeQuietly(caller);
        } finally {
            callers.remove(caller);
        }
    }

    private void carry(Socket from, Socket to, Link link) {
        try (from;
                to) {
            to.setTcpNoDelay(true);
            var buffer = new byte[16 << 10];
            for (int count = 0; count >= 0; ) {
                to.getOutputStream().write(buffer, 0, count);
                count = from.getInputStream().read(buffer);
                awaitOpen(link, count);
            }
        } catch (IOException | InterruptedException ended) {
            // Closing both sockets is all that is left to do.
        }
    }

    private synchronized void awaitOpen(Link link, int bytes) throws InterruptedException {
        if (trigger != null
                && trigger.link().equals(link)
                && bytes >= trigger.bytes()
                && trigger.tripped().complete(null)) {
            cut(link.to(), link.from());
        }
        while (cut.contains(link)) {
            wait();
        }
    }

    private static void closeQuietly(java.io.Closeable socket) {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
