package io.millrace.core.stats;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The traffic of the clients that call this broker, wherever their partitions' leaders are. Thread-safe.
 *
 * <p>Clients choose their own ids, so only a bounded number are tracked by name, and the rest count as
 * {@link ClientName#OTHER}. While there are such clients, a review every few seconds gives the places of the least busy
 * tracked clients to busier ones. So invented ids displace only clients that move fewer bytes than they do.
 */
public final class ClientStats {
    static final int MAX_TRACKED = 500;
    static final long REVIEW_INTERVAL_MS = 5_000;
    /** A client must be so many times as busy to take a place, so that equals do not keep changing places. */
    private static final int ADVANTAGE = 2;

    private static final class Tracked {
        final ClientName name;
        final TrafficCounter counter = new TrafficCounter();
        /** The bytes up to the last review, and those between the last two. */
        long reviewedBytes;

        long recentBytes;

        Tracked(ClientName name) {
            this.name = name;
        }
    }

    private final LongSupplier clockMs;
    /** Changed only under this object's lock. */
    private final Map<ClientName, Tracked> tracked = new ConcurrentHashMap<>();

    private final ClientCandidates candidates = new ClientCandidates();
    private final TrafficCounter other = new TrafficCounter();
    /** Evicted at the last review. A thread that had just looked one up may still add to it. */
    private final List<TrafficCounter> justEvicted = new ArrayList<>();

    private Traffic evicted = Traffic.NONE;
    private volatile long nextReviewMs;

    ClientStats(LongSupplier clockMs) {
        this.clockMs = clockMs;
        this.nextReviewMs = clockMs.getAsLong();
    }

    /** Call it once for each request, with the sums of its acknowledged batches. */
    public void onProduced(ClientName client, long records, long bytes) {
        if (bytes > 0) {
            counterOf(client, bytes).onProduced(records, bytes);
        }
    }

    /** Call it once for each response. */
    public void onFetched(ClientName client, long records, long bytes) {
        if (bytes > 0) {
            counterOf(client, bytes).onFetched(records, bytes);
        }
    }

    /** All traffic since the start. {@link ClientName#OTHER} and {@link ClientName#EVICTED} appear once they have any. */
    public synchronized Map<ClientName, Traffic> totals() {
        var totals = new HashMap<ClientName, Traffic>();
        totals.put(ClientName.OTHER, other.sum());
        totals.put(ClientName.EVICTED, allEvicted());
        totals.values().removeIf(Traffic.NONE::equals);
        tracked.forEach((name, client) -> totals.put(name, client.counter.sum()));
        return totals;
    }

    private TrafficCounter counterOf(ClientName client, long bytes) {
        // Nearly every name is printable as it is, so it is found without a look at its characters.
        Tracked known = tracked.get(client);
        if (known != null) {
            return known.counter;
        }
        ClientName name = client.printable();
        known = tracked.get(name);
        if (known == null && tracked.size() < MAX_TRACKED) {
            known = trackIfRoom(name);
        }
        if (known != null) {
            return known.counter;
        }
        candidates.add(name, bytes);
        if (clockMs.getAsLong() >= nextReviewMs) {
            reviewIfDue();
        }
        return other;
    }

    private synchronized @Nullable Tracked trackIfRoom(ClientName name) {
        return tracked.size() < MAX_TRACKED ? tracked.computeIfAbsent(name, Tracked::new) : tracked.get(name);
    }

    private synchronized void reviewIfDue() {
        long nowMs = clockMs.getAsLong();
        if (nowMs < nextReviewMs) {
            return;
        }
        nextReviewMs = nowMs + REVIEW_INTERVAL_MS;
        evicted = allEvicted();
        justEvicted.clear();
        Iterator<Tracked> leastBusy = rankSinceLastReview().iterator();
        for (ClientCandidates.Candidate candidate : candidates.drain()) {
            if (tracked.containsKey(candidate.name())) {
                continue;
            }
            Tracked weakest = leastBusy.next();
            if (candidate.bytes() <= ADVANTAGE * weakest.recentBytes) {
                return;
            }
            justEvicted.add(weakest.counter);
            tracked.remove(weakest.name);
            tracked.put(candidate.name(), new Tracked(candidate.name()));
        }
    }

    /** The least busy come first. Of idle clients, those that have ever been busy come last. */
    private List<Tracked> rankSinceLastReview() {
        for (Tracked client : tracked.values()) {
            long bytes = client.counter.sum().bytes();
            client.recentBytes = bytes - client.reviewedBytes;
            client.reviewedBytes = bytes;
        }
        return tracked.values().stream()
                .sorted(Comparator.<Tracked>comparingLong(client -> client.recentBytes)
                        .thenComparingLong(client -> client.reviewedBytes))
                .toList();
    }

    private Traffic allEvicted() {
        return justEvicted.stream().map(TrafficCounter::sum).reduce(evicted, Traffic::plus);
    }
}
