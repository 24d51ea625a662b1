package io.millrace.grpc.peer;

import io.grpc.Channel;
import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.runtime.net.Connector;
import io.millrace.security.ClientSecurity;
import io.netty.channel.EventLoopGroup;
import java.util.HashMap;
import java.util.Map;

/** At most one channel to each other broker, opened when a call first needs it. */
public final class PeerChannels implements AutoCloseable {
    private record Link(long brokerEpoch, ManagedChannel channel) {}

    private final Connector connector;
    private final Map<Integer, Link> links = new HashMap<>();

    PeerChannels(EventLoopGroup shards, ClientSecurity security) {
        this.connector = new Connector(shards, security);
    }

    /** A broker that has registered again gets a new channel, as its address may have changed. */
    synchronized Channel to(RegisteredBroker broker) {
        Link link = links.get(broker.id());
        if (link == null || link.brokerEpoch() < broker.epoch()) {
            if (link != null) {
                link.channel().shutdownNow();
            }
            link = new Link(
                    broker.epoch(), connector.connect(broker.registration().interBrokerAddress()));
            links.put(broker.id(), link);
        }
        // Callers pace their own retries, and gRPC's back-off would grow to minutes.
        if (link.channel().getState(false) == ConnectivityState.TRANSIENT_FAILURE) {
            link.channel().resetConnectBackoff();
        }
        return link.channel();
    }

    @Override
    public void close() {
        connector.close();
    }
}
