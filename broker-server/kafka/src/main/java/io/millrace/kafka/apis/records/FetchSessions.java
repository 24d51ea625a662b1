package io.millrace.kafka.apis.records;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.kafka.messages.FetchRequest;
import io.millrace.kafka.messages.FetchResponse.PartitionData;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** A broker's fetch session cache. A client that finds it full goes on sending full fetch requests. Thread-safe. */
final class FetchSessions {
    /** What one request is to read. */
    record Plan(List<FetchTarget> targets, @Nullable FetchSession session, int epoch) {
        int sessionId() {
            return session == null ? NO_SESSION : session.id();
        }

        /** Call once for each target. */
        boolean mustInclude(FetchTarget target, PartitionData result) {
            return session == null || session.markSent(epoch, target.key(), result);
        }
    }

    private record Slot(FetchSession session, int partitions, long usedMs) {}

    /** Sessions in use are never evicted: clients would only evict one another in turn. */
    static final long EVICTABLE_AFTER_IDLE_MS = 120_000;

    private static final int NO_SESSION = 0;
    private static final int OPENING_EPOCH = 0;
    private static final int CLOSING_EPOCH = -1;

    /** No topic has a longer name, and keeping such names would defeat the bound on partitions. */
    private static final int MAX_NAME_CHARS = 249;

    private final int maxSessions;
    private final int maxPartitions;

    /** The least recently used comes first. */
    private final Map<Integer, Slot> slots = new LinkedHashMap<>();

    private int partitions;

    FetchSessions(int maxSessions, int maxPartitions) {
        this.maxSessions = maxSessions;
        this.maxPartitions = maxPartitions;
    }

    Outcome<Plan> plan(FetchRequest request, boolean usesTopicIds, String principal, long nowMs) {
        Collection<FetchTarget> wanted =
                FetchTarget.wantedBy(request, usesTopicIds).values();
        boolean isKeepable =
                request.topics().stream().allMatch(topic -> topic.topic().length() <= MAX_NAME_CHARS);
        int epoch = request.sessionEpoch();
        if (epoch == OPENING_EPOCH || epoch == CLOSING_EPOCH) {
            if (request.sessionId() != NO_SESSION && find(request.sessionId(), principal) != null) {
                close(request.sessionId());
            }
            FetchSession session =
                    epoch == OPENING_EPOCH && isKeepable ? open(principal, usesTopicIds, wanted.size(), nowMs) : null;
            return session == null
                    ? Outcome.ok(new Plan(List.copyOf(wanted), null, epoch))
                    : session.advance(epoch, usesTopicIds, wanted, List.of())
                            .map(targets -> new Plan(targets, session, epoch));
        }
        FetchSession session = isKeepable ? find(request.sessionId(), principal) : null;
        if (session == null) {
            return notFound();
        }
        return session.advance(epoch, usesTopicIds, wanted, FetchTarget.forgottenBy(request, usesTopicIds))
                .flatMap(targets -> resume(session, targets, epoch, nowMs));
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

    private synchronized Outcome<Plan> resume(FetchSession session, List<FetchTarget> targets, int epoch, long nowMs) {
        close(session.id());
        if (targets.isEmpty()) {
            return Outcome.ok(new Plan(targets, null, epoch));
        }
        return admit(session, targets.size(), nowMs) ? Outcome.ok(new Plan(targets, session, epoch)) : notFound();
    }

    private synchronized @Nullable FetchSession open(String owner, boolean usesTopicIds, int size, long nowMs) {
        int id;
        do {
            // Random, so that an id from before a restart does not name someone else's session.
            id = ThreadLocalRandom.current().nextInt(1, Integer.MAX_VALUE);
        } while (slots.containsKey(id));
        var session = new FetchSession(id, owner, usesTopicIds);
        return admit(session, size, nowMs) ? session : null;
    }

    private synchronized @Nullable FetchSession find(int id, String principal) {
        Slot slot = slots.get(id);
        return slot == null || !slot.session().belongsTo(principal) ? null : slot.session();
    }

    private synchronized void close(int id) {
        Slot slot = slots.remove(id);
        if (slot != null) {
            partitions -= slot.partitions();
        }
    }

    private synchronized boolean admit(FetchSession session, int size, long nowMs) {
        while (slots.size() >= maxSessions || partitions + size > maxPartitions) {
            Slot oldest = slots.isEmpty() ? null : slots.values().iterator().next();
            if (oldest == null || nowMs - oldest.usedMs() < EVICTABLE_AFTER_IDLE_MS) {
                return false;
            }
            close(oldest.session().id());
        }
        slots.put(session.id(), new Slot(session, size, nowMs));
        partitions += size;
        return true;
    }

    private static Outcome<Plan> notFound() {
        return Outcome.refused(ErrorCode.FETCH_SESSION_ID_NOT_FOUND, "There is no such fetch session.");
    }
}
