package io.millrace.system.simulation;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import io.millrace.common.Address;
import io.millrace.runtime.Dialer;
import io.millrace.runtime.Pipe;
import io.millrace.runtime.Prober;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;

/** Streams between hosts, as TCP gives them: ordered, delayed, and held up for as long as their link is cut. */
final class SimNetwork {
    private static final long RETRANSMIT_MS = 100;

    private static final String MAIN_SERVICE = "";

    private record Server(SimProcess process, Map<String, Function<Pipe<Message>, Pipe<Message>>> acceptors) {}

    private record Link(int from, int to) {}

    private final Timeline time;
    private final Map<Integer, Server> servers = new HashMap<>();
    private final Set<Link> cut = new HashSet<>();
    private final Set<Integer> unplugged = new HashSet<>();
    private final Map<Integer, Integer> delaysMs = new HashMap<>();
    private final List<Wire> wires = new ArrayList<>();
    private SimProcess heldSender;

    SimNetwork(Timeline time) {
        this.time = time;
    }

    static Address addressOf(int host) {
        return new Address("host", host);
    }

    <Q extends Message, R extends Message> void listen(SimProcess process, Function<Pipe<R>, Pipe<Q>> acceptor) {
        servers.put(process.host, new Server(process, new HashMap<>()));
        serve(process, MAIN_SERVICE, acceptor);
    }

    @SuppressWarnings("unchecked") // A service speaks one protocol, and is dialled with that one.
    <Q extends Message, R extends Message> void serve(
            SimProcess listening, String service, Function<Pipe<R>, Pipe<Q>> acceptor) {
        servers.get(listening.host).acceptors.put(service, out -> (Pipe<Message>) acceptor.apply((Pipe<R>) out));
    }

    <Q extends Message, R extends Message> Dialer<Q, R> dialer(SimProcess client) {
        return dialer(client, MAIN_SERVICE);
    }

    @SuppressWarnings("unchecked")
    <Q extends Message, R extends Message> Dialer<Q, R> dialer(SimProcess client, String service) {
        return (address, replies) -> {
            Server server = servers.get(address.port());
            var up = new Wire(client, address.port());
            var down = new Wire(server == null ? new SimProcess(address.port(), time) : server.process, client.host);
            down.receiver = (Pipe<Message>) replies;
            if (server == null || !server.process.isAlive()) {
                down.close();
            } else {
                up.receiver = server.acceptors.get(service).apply(down);
            }
            return (Pipe<Q>) up;
        };
    }

    boolean isListening(Address address) {
        Server server = servers.get(address.port());
        return server != null && server.process.isAlive();
    }

    Prober prober(SimProcess client) {
        return address -> {
            Server server = servers.get(address.port());
            boolean reachable = !isCut(client.host, address.port()) && !isCut(address.port(), client.host);
            boolean refused = reachable && (server == null || !server.process.isAlive());
            var answer = new CompletableFuture<Boolean>();
            client.schedule(reachable ? time.jitterMs() : 500, () -> answer.complete(refused));
            return answer;
        };
    }

    /** Kills the process, and closes its sockets as the kernel would. */
    void kill(SimProcess process) {
        process.kill();
        List.copyOf(wires).stream().filter(wire -> wire.sender == process).forEach(Wire::close);
    }

    /** Cuts the link in one direction. */
    void cut(int from, int to) {
        cut.add(new Link(from, to));
    }

    void unplug(int host) {
        unplugged.add(host);
    }

    void plugIn(int host) {
        unplugged.remove(host);
    }

    /** Delays what this host sends by up to {@code maxMs}, independently on each stream. */
    void delay(int host, int maxMs) {
        delaysMs.put(host, maxMs);
    }

    /** Holds back what this process has sent, even after its death. Null releases the messages. */
    void holdMessagesOf(SimProcess sender) {
        heldSender = sender;
    }

    void restoreLinks() {
        cut.clear();
        delaysMs.clear();
    }

    private boolean isCut(int from, int to) {
        return (!cut.isEmpty() && cut.contains(new Link(from, to)))
                || unplugged.contains(from)
                || unplugged.contains(to);
    }

    /** One direction of a stream. */
    private final class Wire implements Pipe<Message> {
        final SimProcess sender;
        final int to;
        final Queue<Consumer<Pipe<Message>>> underWay = new ArrayDeque<>();
        Pipe<Message> receiver;
        boolean closed;

        Wire(SimProcess sender, int to) {
            this.sender = sender;
            this.to = to;
            wires.add(this);
        }

        @Override
        public void send(Message message) {
            try {
                Message copy = message.getParserForType().parseFrom(message.toByteArray());
                transmit(pipe -> pipe.send(copy));
            } catch (InvalidProtocolBufferException e) {
                throw new AssertionError(e);
            }
        }

        @Override
        public void close() {
            transmit(Pipe::close);
            closed = true;
            wires.remove(this);
        }

        private void transmit(Consumer<Pipe<Message>> delivery) {
            if (!closed && receiver != null && underWay.add(delivery) && underWay.size() == 1) {
                time.after(
                        time.jitterMs() + time.random.nextInt(delaysMs.getOrDefault(sender.host, 0) + 1),
                        this::deliver);
            }
        }

        private void deliver() {
            if (sender == heldSender || isCut(sender.host, to)) {
                time.after(RETRANSMIT_MS, this::deliver);
                return;
            }
            while (!underWay.isEmpty()) {
                underWay.remove().accept(receiver);
            }
        }
    }
}
