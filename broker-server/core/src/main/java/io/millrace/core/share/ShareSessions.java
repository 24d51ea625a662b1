package io.millrace.core.share;

import static java.util.Objects.requireNonNull;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.CoordinatorMemory;
import io.millrace.metadata.image.PartitionId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The share sessions of Kafka's clients on this broker. A session remembers the partitions that a member fetches, and numbers
 * its requests. It ends with its last request or its connection, and the member's records are then released. Thread-safe.
 */
public final class ShareSessions {
    public static final int OPENING_EPOCH = 0;
    public static final int CLOSING_EPOCH = -1;
    private static final int HEAP_BYTES_PER_SESSION = 400;
    private static final int HEAP_BYTES_PER_PARTITION = 120;

    /** What a request of the session fetches, beginning with another partition each time. */
    public record Plan(List<PartitionId> partitions, Set<PartitionId> added) {}

    /** A session's name. */
    public record Key(String groupId, String memberId) {}

    /** The sessions that were last used on one connection. */
    public final class Connection implements AutoCloseable {
        private final Set<Key> keys = new LinkedHashSet<>();

        @Override
        public void close() {
            endAll(this).forEach(key -> service.release(key.groupId(), key.memberId()));
        }
    }

    private static final class Session {
        final Set<PartitionId> partitions = new LinkedHashSet<>();

        /** Those that have not been fetched since they were added. */
        final Set<PartitionId> added = new HashSet<>();

        Connection connection;
        int nextEpoch;
        int fetches;
        long heapBytes;

        Session(Connection connection) {
            this.connection = connection;
        }
    }

    private final ShareService service;
    private final int maxSessions;
    private final long maxBytes;
    private final Map<Key, Session> sessions = new HashMap<>();
    private long heapBytes;

    public ShareSessions(ShareService service, int maxSessions, long maxBytes) {
        this.service = service;
        this.maxSessions = maxSessions;
        this.maxBytes = maxBytes;
    }

    public Connection newConnection() {
        return new Connection();
    }

    public synchronized int size() {
        return sessions.size();
    }

    /**
     * Opens, continues or ends a session, as the epoch says. A refusal changes nothing. After the last request the caller
     * releases the member's records.
     */
    public synchronized Outcome<Plan> advance(
            Connection connection,
            Key key,
            int epoch,
            Set<PartitionId> named,
            Set<PartitionId> forgotten,
            boolean fetches) {
        Session known = sessions.get(key);
        if (epoch != OPENING_EPOCH && known == null) {
            return Outcome.refused(
                    ErrorCode.SHARE_SESSION_NOT_FOUND, "The member has no share session on this broker.");
        }
        if (epoch == CLOSING_EPOCH) {
            end(key);
            return Outcome.ok(new Plan(List.of(), Set.of()));
        }
        Session session = epoch == OPENING_EPOCH ? new Session(connection) : requireNonNull(known);
        if (epoch != session.nextEpoch) {
            return Outcome.refused(
                    ErrorCode.INVALID_SHARE_SESSION_EPOCH,
                    "The share session is at epoch " + session.nextEpoch + ", not " + epoch + ".");
        }
        List<PartitionId> added =
                named.stream().filter(id -> !session.partitions.contains(id)).toList();
        long growth = bytesOf(key, session.partitions.size() + added.size()) - (known == null ? 0 : known.heapBytes);
        if ((known == null && sessions.size() >= maxSessions) || (growth > 0 && heapBytes + growth > maxBytes)) {
            return Outcome.refused(
                    ErrorCode.SHARE_SESSION_LIMIT_REACHED,
                    "This broker has room for " + maxSessions + " share sessions, in " + maxBytes
                            + " bytes of its heap.");
        }
        end(key);
        session.partitions.addAll(added);
        session.added.addAll(added);
        session.partitions.removeAll(forgotten);
        session.added.removeAll(forgotten);
        session.nextEpoch = epoch == Integer.MAX_VALUE ? 1 : epoch + 1;
        session.connection = connection;
        session.heapBytes = bytesOf(key, session.partitions.size());
        heapBytes += session.heapBytes;
        connection.keys.add(key);
        sessions.put(key, session);
        return Outcome.ok(fetches ? planOf(session) : new Plan(List.of(), Set.of()));
    }

    private static Plan planOf(Session session) {
        var partitions = new ArrayList<>(session.partitions);
        Collections.rotate(partitions, -session.fetches++);
        var plan = new Plan(partitions, Set.copyOf(session.added));
        session.added.clear();
        return plan;
    }

    private synchronized List<Key> endAll(Connection connection) {
        List<Key> keys = List.copyOf(connection.keys);
        keys.forEach(this::end);
        return keys;
    }

    private void end(Key key) {
        Session session = sessions.remove(key);
        if (session != null) {
            heapBytes -= session.heapBytes;
            session.connection.keys.remove(key);
        }
    }

    private static long bytesOf(Key key, int partitions) {
        return HEAP_BYTES_PER_SESSION
                + CoordinatorMemory.sizeOf(key.groupId())
                + CoordinatorMemory.sizeOf(key.memberId())
                + (long) HEAP_BYTES_PER_PARTITION * partitions;
    }
}
