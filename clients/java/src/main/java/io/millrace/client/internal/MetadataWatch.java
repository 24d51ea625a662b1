package io.millrace.client.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import io.millrace.v1.BrokerDescription;
import io.millrace.v1.DescribeClusterResponse;
import io.millrace.v1.MetadataServiceGrpc;
import io.millrace.v1.TopicLeaders;
import io.millrace.v1.WatchRequest;
import io.millrace.v1.WatchResponse;
import io.netty.channel.EventLoop;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a Watch stream open to one broker, the metadata broker, and switches to another when that one fails, falls
 * silent or loses contact with the controller. Runs on the client's loop.
 */
final class MetadataWatch {
    private static final int TICK_MS = 250;

    /**
     * Three of the broker's 500 ms keep-alives. Counting ticks keeps a pause of this process from looking like silence.
     */
    private static final int TIMEOUT_TICKS = 6;

    private static final int MAX_TIMEOUT_TICKS = 40;
    private static final int STALE_TICKS = 4;
    private static final int REDIAL_MS = 100;
    private static final int MAX_REDIAL_MS = 1_000;

    interface Listener {
        /** Metadata is trusted while the metadata broker is in contact with the controller. */
        void onMetadata(ClientMetadata metadata, boolean isTrusted);

        void onFailure(CallFailure failure);
    }

    private final EventLoop loop;
    private final ChannelPool channels;
    private final List<BrokerAddress> bootstrap;
    private final String rack;
    private final Listener listener;
    private final Set<String> watched = new HashSet<>();

    /** By broker id: a bootstrap address that has worked, which is preferred to the broker's advertised address. */
    private final Map<Integer, BrokerAddress> provenAddresses = new HashMap<>();

    private ClientMetadata metadata = ClientMetadata.EMPTY;
    private long version = -1;
    private @Nullable Attempt attempt;
    private int failuresInARow;
    private boolean isClosed;

    MetadataWatch(EventLoop loop, ChannelPool channels, List<BrokerAddress> bootstrap, String rack, Listener listener) {
        this.rack = rack;
        this.loop = loop;
        this.channels = channels;
        this.bootstrap = bootstrap;
        this.listener = listener;
    }

    void start() {
        dial(bootstrap.get(0));
        tick();
    }

    void add(Collection<String> topics) {
        List<String> added = topics.stream().filter(watched::add).toList();
        if (attempt != null && !added.isEmpty()) {
            attempt.call.sendMessage(
                    WatchRequest.newBuilder().addAllAddTopics(added).build());
        }
    }

    void remove(Collection<String> topics) {
        if (watched.removeAll(Set.copyOf(topics))) {
            if (attempt != null) {
                attempt.call.sendMessage(
                        WatchRequest.newBuilder().addAllRemoveTopics(topics).build());
            }
            var kept = new HashMap<>(metadata.topics());
            kept.keySet().retainAll(watched);
            publish(new ClientMetadata(metadata.metadataBroker(), metadata.liveBrokers(), kept), false);
        }
    }

    void close() {
        isClosed = true;
        attempt = null;
    }

    private void dial(BrokerAddress broker) {
        if (isClosed) {
            return;
        }
        // Retries are paced here; gRPC's own back-off would grow to minutes.
        if (channels.isFailing(broker)) {
            channels.drop(broker);
        }
        var started = new Attempt(broker);
        attempt = started;
        started.call.start(started, new Metadata());
        started.call.request(Integer.MAX_VALUE);
        started.call.sendMessage(
                WatchRequest.newBuilder().addAllAddTopics(watched).setRack(rack).build());
    }

    private void tick() {
        if (isClosed) {
            return;
        }
        Attempt current = attempt;
        if (current != null) {
            int timeoutTicks = Math.min(
                    MAX_TIMEOUT_TICKS,
                    TIMEOUT_TICKS * (1 + failuresInARow / candidates().size()));
            current.staleTicks = current.isStale ? current.staleTicks + 1 : 0;
            if (++current.silentTicks > timeoutTicks) {
                switchBroker(current, CallFailure.timeout(current.broker));
            } else if (current.staleTicks > STALE_TICKS && candidates().size() > 1) {
                switchBroker(
                        current,
                        new CallFailure("BROKER_NOT_AVAILABLE", current.broker + " has no controller", true, false));
            }
        }
        loop.schedule(this::tick, TICK_MS, MILLISECONDS);
    }

    private void switchBroker(Attempt from, CallFailure reason) {
        attempt = null;
        from.call.cancel("moving on", null);
        publish(new ClientMetadata(null, metadata.liveBrokers(), metadata.topics()), false);
        listener.onFailure(reason);
        List<BrokerAddress> candidates = candidates();
        BrokerAddress next = candidates.get((candidates.indexOf(from.broker) + 1) % candidates.size());
        int rounds = ++failuresInARow / candidates.size();
        loop.schedule(() -> dial(next), Math.min(MAX_REDIAL_MS, (long) rounds * REDIAL_MS), MILLISECONDS);
    }

    private List<BrokerAddress> candidates() {
        return Stream.concat(bootstrap.stream(), metadata.liveBrokers().values().stream())
                .distinct()
                .toList();
    }

    private void publish(ClientMetadata next, boolean isTrusted) {
        metadata = next;
        listener.onMetadata(next, isTrusted);
    }

    private Map<Integer, BrokerAddress> liveBrokers(DescribeClusterResponse cluster, BrokerAddress answering) {
        provenAddresses.values().remove(answering);
        if (bootstrap.contains(answering)) {
            provenAddresses.put(cluster.getAnsweringBrokerId(), answering);
        }
        var live = new TreeMap<Integer, BrokerAddress>();
        for (BrokerDescription each : cluster.getBrokersList()) {
            if (each.getFenced()) {
                provenAddresses.remove(each.getId());
            } else {
                live.put(
                        each.getId(),
                        provenAddresses.getOrDefault(each.getId(), new BrokerAddress(each.getHost(), each.getPort())));
            }
        }
        return live;
    }

    /** One stream to one address. */
    private final class Attempt extends ClientCall.Listener<WatchResponse> {
        final BrokerAddress broker;
        final ClientCall<WatchRequest, WatchResponse> call;
        int silentTicks;
        int staleTicks;
        boolean isStale;

        /** Updates from this broker that are not published yet, because an earlier broker had newer metadata. */
        private final Map<String, TopicLeaders> pendingTopics = new HashMap<>();

        private @Nullable DescribeClusterResponse pendingCluster;

        Attempt(BrokerAddress broker) {
            this.broker = broker;
            this.call = channels.newCall(
                    broker, MetadataServiceGrpc.getWatchMethod(), CallOptions.DEFAULT.withExecutor(loop));
        }

        @Override
        public void onMessage(WatchResponse response) {
            if (attempt != this) {
                return;
            }
            silentTicks = 0;
            failuresInARow = 0;
            isStale = response.getStale();
            response.getTopicsList().forEach(topic -> pendingTopics.put(topic.getName(), topic));
            pendingCluster = response.hasCluster() ? response.getCluster() : pendingCluster;
            boolean isBehind = isStale && response.getVersion() < version;
            if (!isBehind && (pendingCluster != null || !pendingTopics.isEmpty())) {
                version = response.getVersion();
                publishPending();
            } else if (metadata.metadataBroker() == null) {
                publish(new ClientMetadata(broker, metadata.liveBrokers(), metadata.topics()), !isStale);
            }
        }

        @Override
        public void onClose(Status status, Metadata trailers) {
            if (attempt == this) {
                switchBroker(this, CallFailure.of(broker, status, trailers));
            }
        }

        private void publishPending() {
            var topics = new HashMap<>(metadata.topics());
            topics.putAll(pendingTopics);
            topics.keySet().retainAll(watched);
            var brokers = pendingCluster == null ? metadata.liveBrokers() : liveBrokers(pendingCluster, broker);
            pendingTopics.clear();
            pendingCluster = null;
            publish(new ClientMetadata(broker, brokers, topics), !isStale);
        }
    }
}
