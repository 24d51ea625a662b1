package io.millrace.core.routing.v1;

import static io.millrace.core.call.RefusedException.require;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Uuids;
import io.millrace.core.call.RefusedException;
import io.millrace.core.coordinator.RecordFields;
import io.millrace.core.fetch.Isolation;
import io.millrace.core.routing.PartitionLeader;
import io.millrace.replication.Acks;
import io.millrace.storage.TopicPartition;
import io.millrace.v1.GroupOffset;
import io.millrace.v1.IsolationLevel;
import io.millrace.v1.TransactionalProducer;
import java.util.HashSet;
import java.util.List;
import java.util.UUID;

/** Reads the fields that several requests share. A bad value throws a RefusedException. */
public final class RequestFields {

    private static final int DEFAULT_REBALANCE_TIMEOUT_MS = 300_000;

    private RequestFields() {}

    /** A field that must be set. Core returns the refusal only to a caller who is permitted to make the call. */
    public static Outcome<Integer> required(boolean isSet, int value, String name) {
        return isSet ? Outcome.ok(value) : Outcome.refused(ErrorCode.INVALID_REQUEST, "Set " + name);
    }

    static Acks acks(io.millrace.v1.Acks acks) {
        return switch (acks) {
            case ACKS_UNSPECIFIED, ACKS_ALL -> Acks.ALL;
            case ACKS_LEADER -> Acks.LEADER;
            case UNRECOGNIZED ->
                throw new RefusedException(ErrorCode.INVALID_REQUIRED_ACKS, "acks must be ACKS_ALL or ACKS_LEADER");
        };
    }

    public static Isolation isolation(IsolationLevel level) {
        require(level != IsolationLevel.UNRECOGNIZED, "Unknown isolation");
        return level == IsolationLevel.ISOLATION_LEVEL_READ_COMMITTED
                ? Isolation.READ_COMMITTED
                : Isolation.READ_UNCOMMITTED;
    }

    public static PartitionLeader.ReadLimits readLimits(int maxBytes, IsolationLevel level, String rack) {
        return PartitionLeader.ReadLimits.of(maxBytes, isolation(level)).from(rack);
    }

    public static UUID topicId(String text) {
        try {
            return Uuids.parse(text);
        } catch (IllegalArgumentException e) {
            throw new RefusedException(ErrorCode.INVALID_REQUEST, "topic_id must be 22 characters of URL-safe Base64");
        }
    }

    public static int rebalanceTimeoutMs(int given) {
        return given == 0 ? DEFAULT_REBALANCE_TIMEOUT_MS : given;
    }

    public static void groupId(String id) {
        require(!id.isEmpty(), "Set group_id");
    }

    static void transactionalId(String id) {
        require(!id.isEmpty() && RecordFields.fits(id), "transactional_id must have from 1 to 32767 bytes");
    }

    static void producer(TransactionalProducer producer) {
        transactionalId(producer.getTransactionalId());
        require(producer.getId() >= 0, "The producer's id cannot be negative");
        require(
                producer.getEpoch() >= 0 && producer.getEpoch() <= Short.MAX_VALUE,
                "The producer's epoch must be from 0 to 32767");
    }

    public static void offsets(List<GroupOffset> offsets) {
        require(!offsets.isEmpty(), "The commit has no offsets");
        var named = new HashSet<TopicPartition>();
        for (GroupOffset each : offsets) {
            require(each.hasOffset() && each.getOffset() >= 0, "Each offset must be set, and cannot be negative");
            require(named.add(PartitionMessages.decode(each)), "A partition is named twice");
        }
    }
}
