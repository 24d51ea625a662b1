package io.millrace.kafka.apis.records;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.authorized.AuthorizedFetch.PartitionRef;
import io.millrace.core.authorized.AuthorizedFetch.Target;
import io.millrace.kafka.messages.FetchRequest;
import io.millrace.kafka.messages.FetchResponse.PartitionData;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * A broker's fetch session cache. A client that finds it full goes on sending full fetch requests. Thread-safe; a request
 * takes the cache's lock only if it opens, closes or resizes a session.
 */
final class FetchSessions {
    /** What one request is to read: the partitions that it names, within its session if it has one. */
    record Plan(
            Collection<Target> named,
            List<PartitionRef> forgotten,
            @Nullable FetchSession session,
            int epoch) {
        int sessionId() {
            return session == null ? NO_SESSION : session.id();
        }

        Collection<Target> targets() {
            return session == null ? named : session.targets();
        }

        /** Call once for each result. */
        boolean mustInclude(PartitionRef key, PartitionData result) {
            return session == null || session.markSent(epoch, key, result);
        }
    }

    private static final class Slot {
        final FetchSession session;
        volatile int partitions;
        volatile long usedMs;

        Slot(FetchSession session) {
            this.session = session;
        }
    }

    /** Sessions in use are never evicted: clients would only evict one another in turn. */
    static final long EVICTABLE_AFTER_IDLE_MS = 120_000;

    private static final int NO_SESSION = 0;
    private static final int OPENING_EPOCH = 0;
    private static final int CLOSING_EPOCH = -1;

    /** No topic has a longer name, and keeping such names would defeat the bound on partitions. */
    private static final int MAX_NAME_CHARS = 249;

    private final int maxSessions;
    private final int maxPartitions;
    private final Map<Integer, Slot> slots = new ConcurrentHashMap<>();
    private int partitions;

    /** No session is evictable before this time, which spares the clients without one a search each. */
    private long evictableMs = Long.MIN_VALUE;

    FetchSessions(int maxSessions, int maxPartitions) {
        this.maxSessions = maxSessions;
        this.maxPartitions = maxPartitions;
    }

    Outcome<Plan> plan(FetchRequest request, boolean usesTopicIds, String principal, long nowMs) {
        Collection<Target> named = FetchTargets.wantedBy(request, usesTopicIds);
        int epoch = request.sessionEpoch();
        Slot slot = find(request.sessionId(), principal);
        if (epoch == OPENING_EPOCH || epoch == CLOSING_EPOCH) {
            if (slot != null) {
                close(request.sessionId());
            }
            FetchSession session = epoch == OPENING_EPOCH && isKeepable(request)
                    ? open(principal, usesTopicIds, named.size(), nowMs)
                    : null;
            var plan = new Plan(named, List.of(), session, epoch);
            return session == null
                    ? Outcome.ok(plan)
                    : session.advance(epoch, usesTopicIds, named, List.of()).map(size -> plan);
        }
        if (slot == null || !isKeepable(request)) {
            return notFound();
        }
        List<PartitionRef> forgotten = FetchTargets.forgottenBy(request, usesTopicIds);
        Outcome<Integer> size = slot.session.advance(epoch, usesTopicIds, named, forgotten);
        if (!size.isOk()) {
            return size.refusal();
        }
        if (size.value() == 0) {
            close(request.sessionId());
            return Outcome.ok(new Plan(List.of(), List.of(), null, epoch));
        }
        slot.usedMs = nowMs;
        return size.value() == slot.partitions || admit(slot, size.value(), nowMs)
                ? Outcome.ok(new Plan(named, forgotten, slot.session, epoch))
                : notFound();
    }

    /**
     * The session id for an empty, throttled response. That cannot open a session, whose first response lists all
     * partitions.
     */
    int withhold(Plan plan) {
        if (plan.epoch() != OPENING_EPOCH) {
            return plan.sessionId();
        }
        close(plan.sessionId());
        return NO_SESSION;
    }

    private static boolean isKeepable(FetchRequest request) {
        for (FetchRequest.FetchTopic topic : request.topics()) {
            if (topic.topic().length() > MAX_NAME_CHARS) {
                return false;
            }
        }
        return true;
    }

    private synchronized @Nullable FetchSession open(String owner, boolean usesTopicIds, int size, long nowMs) {
        int id;
        do {
            // Random, so that an id from before a restart does not name someone else's session.
            id = ThreadLocalRandom.current().nextInt(1, Integer.MAX_VALUE);
        } while (slots.containsKey(id));
        var slot = new Slot(new FetchSession(id, owner, usesTopicIds));
        return admit(slot, size, nowMs) ? slot.session : null;
    }

    private @Nullable Slot find(int id, String principal) {
        Slot slot = slots.get(id);
        return slot == null || !slot.session.belongsTo(principal) ? null : slot;
    }

    private synchronized void close(int id) {
        Slot slot = slots.remove(id);
        if (slot != null) {
            partitions -= slot.partitions;
        }
    }

    private synchronized boolean admit(Slot slot, int size, long nowMs) {
        close(slot.session.id());
        while (slots.size() >= maxSessions || partitions + size > maxPartitions) {
            if (!evictOldest(nowMs)) {
                return false;
            }
        }
        slot.partitions = size;
        slot.usedMs = nowMs;
        slots.put(slot.session.id(), slot);
        partitions += size;
        return true;
    }

    private boolean evictOldest(long nowMs) {
        Slot oldest = nowMs < evictableMs
                ? null
                : slots.values().stream()
                        .min(Comparator.comparingLong(slot -> slot.usedMs))
                        .orElse(null);
        if (oldest == null) {
            return false;
        }
        evictableMs = oldest.usedMs + EVICTABLE_AFTER_IDLE_MS;
        if (nowMs < evictableMs) {
            return false;
        }
        close(oldest.session.id());
        return true;
    }

    private static Outcome<Plan> notFound() {
        return Outcome.refused(ErrorCode.FETCH_SESSION_ID_NOT_FOUND, "There is no such fetch session.");
    }
}
