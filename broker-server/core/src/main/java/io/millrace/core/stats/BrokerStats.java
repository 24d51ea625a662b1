package io.millrace.core.stats;

import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongSupplier;

/** Totals since the broker started. */
public final class BrokerStats {
    private final LongAdder refusedWrites = new LongAdder();
    private final LongAdder followerFetchedBytes = new LongAdder();
    private final RequestStats requests = new RequestStats();
    private final TopicStats topics = new TopicStats();
    private final ConnectionStats connections = new ConnectionStats();
    private final ThrottleStats throttles = new ThrottleStats();
    private final ClientStats clients;
    private final LeadershipStats leadership;
    private final ThreadStats threads;
    private final LongSupplier clockMs;
    private final long startedMs;
    private final long startTimeMs = System.currentTimeMillis();

    /** @param clockMs a monotonic clock */
    public BrokerStats(int nodeId, ThreadStats threads, LongSupplier clockMs) {
        this.leadership = new LeadershipStats(nodeId);
        this.clients = new ClientStats(clockMs);
        this.threads = threads;
        this.clockMs = clockMs;
        this.startedMs = clockMs.getAsLong();
    }

    /** When the counts began, in milliseconds since 1970. */
    public long startTimeMs() {
        return startTimeMs;
    }

    public long uptimeMs() {
        return clockMs.getAsLong() - startedMs;
    }

    public RequestStats requests() {
        return requests;
    }

    public TopicStats topics() {
        return topics;
    }

    public ClientStats clients() {
        return clients;
    }

    public ConnectionStats connections() {
        return connections;
    }

    public ThrottleStats throttles() {
        return throttles;
    }

    public LeadershipStats leadership() {
        return leadership;
    }

    public ThreadStats threads() {
        return threads;
    }

    public long refusedWrites() {
        return refusedWrites.sum();
    }

    public long followerFetchedBytes() {
        return followerFetchedBytes.sum();
    }

    public void onFetchedFromFollower(int bytes) {
        followerFetchedBytes.add(bytes);
    }

    public void onRefusedWrite() {
        refusedWrites.increment();
    }
}
