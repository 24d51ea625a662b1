package io.millrace.kafka.apis.records;

import static java.util.Map.entry;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.authorized.AuthorizedFetch.PartitionRef;
import io.millrace.core.authorized.AuthorizedFetch.Target;
import io.millrace.core.fetch.FetchedRecords;
import io.millrace.kafka.messages.FetchResponse.PartitionData;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * An incremental fetch session (KIP-227): the partitions that one client reads, and what it was last sent for each. It
 * outlives connections, and so may be used from any loop.
 */
final class FetchSession {
    private static final long UNSENT = -1;

    private static final class Entry {
        Target target;
        long sentHighWatermark = UNSENT;
        long sentLogStart = UNSENT;

        Entry(Target target) {
            this.target = target;
        }
    }

    private final int id;
    private final String owner;
    private final boolean usesTopicIds;
    private final Map<PartitionRef, Entry> entries = new LinkedHashMap<>();
    private int nextEpoch;

    FetchSession(int id, String owner, boolean usesTopicIds) {
        this.owner = owner;
        this.id = id;
        this.usesTopicIds = usesTopicIds;
    }

    boolean belongsTo(String principal) {
        return owner.equals(principal);
    }

    int id() {
        return id;
    }

    /** Applies a request's changes, and returns the number of partitions. */
    synchronized Outcome<Integer> advance(
            int epoch, boolean byTopicId, Collection<Target> changed, List<PartitionRef> forgotten) {
        if (epoch != nextEpoch) {
            return Outcome.refused(
                    ErrorCode.INVALID_FETCH_SESSION_EPOCH, "The session expects epoch " + nextEpoch + ".");
        }
        if (byTopicId != usesTopicIds) {
            return Outcome.refused(ErrorCode.FETCH_SESSION_TOPIC_ID_ERROR, "A session cannot mix topic names and ids.");
        }
        nextEpoch = epochAfter(epoch);
        for (Target target : changed) {
            entries.computeIfAbsent(target.key(), key -> new Entry(target)).target = target;
        }
        forgotten.forEach(entries::remove);
        return Outcome.ok(entries.size());
    }

    /** The least recently served comes first. */
    synchronized List<Target> targets() {
        var targets = new ArrayList<Target>(entries.size());
        entries.values().forEach(entry -> targets.add(entry.target));
        return targets;
    }

    /** Whether the response to the request with this epoch must include the result. If so, it is recorded as sent. */
    synchronized boolean markSent(int epoch, PartitionRef key, PartitionData result) {
        Entry entry = entries.get(key);
        if (entry == null || nextEpoch != epochAfter(epoch)) {
            return true; // A later request has overtaken this one, so this response may never be read.
        }
        ByteBuffer records = result.records();
        boolean hasRecords = records != null && records.hasRemaining();
        boolean hasFailed = result.errorCode() != ErrorCode.NONE.kafkaCode();
        boolean hasMoved =
                result.highWatermark() != entry.sentHighWatermark || result.logStartOffset() != entry.sentLogStart;
        entry.sentHighWatermark = hasFailed ? UNSENT : result.highWatermark();
        entry.sentLogStart = result.logStartOffset();
        if (hasRecords) {
            // Moves it to the end, or a busy partition would fill every response and starve the rest.
            entries.remove(key);
            entries.put(key, entry);
        }
        return hasRecords
                || hasFailed
                || hasMoved
                || result.divergingEpoch() != null
                || result.preferredReadReplica() != FetchedRecords.NO_REPLICA;
    }

    static int epochAfter(int epoch) {
        return epoch == Integer.MAX_VALUE ? 1 : epoch + 1;
    }
}
