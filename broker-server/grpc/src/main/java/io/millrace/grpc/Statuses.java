package io.millrace.grpc;

import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.v1.Refusal;
import io.millrace.v1.Trailers;

/** Puts the core's refusals into gRPC's terms. */
final class Statuses {
    /** A status travels in a header, of which clients take 8 KiB, and a message may quote what the caller sent. */
    private static final int MAX_MESSAGE_CHARS = 600;

    private Statuses() {}

    static StatusRuntimeException status(ErrorCode error, String message) {
        return statusOf(error).withDescription(shortened(message)).asRuntimeException(trailers(kafkaName(error)));
    }

    /** For a request of which a part took effect, so that it must not simply be sent again. */
    static StatusRuntimeException partial(ErrorCode error, String message) {
        return Status.UNKNOWN.withDescription(shortened(message)).asRuntimeException(trailers(kafkaName(error)));
    }

    /** Returns the value, or throws the status that ends the call. */
    static <T> T valueOrThrow(Outcome<T> outcome) {
        if (!outcome.isOk()) {
            throw status(outcome.error(), outcome.message());
        }
        return outcome.value();
    }

    /** Ends the call unless it has the right. */
    static void demand(Outcome<Done> right) {
        valueOrThrow(right);
    }

    /** Ends the call as an invalid request unless the condition holds. */
    static void require(boolean condition, String message) {
        if (!condition) {
            throw status(ErrorCode.INVALID_REQUEST, message);
        }
    }

    static Refusal inStream(Outcome<?> refused) {
        return Refusal.newBuilder()
                .setName(kafkaName(refused.error()))
                .setMessage(shortened(refused.message()))
                .build();
    }

    static Metadata trailers(String errorName) {
        var trailers = new Metadata();
        trailers.put(Trailers.ERROR, errorName);
        return trailers;
    }

    /** Whether a write that was refused so may be in the log all the same. */
    static boolean isUncertain(ErrorCode error) {
        Status.Code code = statusOf(error).getCode();
        return code == Status.Code.UNKNOWN || code == Status.Code.DEADLINE_EXCEEDED;
    }

    /** Whether nothing happened, and the partition's leader, once there is one, may answer otherwise. */
    static boolean awaitsLeader(ErrorCode error) {
        return switch (error) {
            case LEADER_NOT_AVAILABLE,
                    NOT_LEADER_OR_FOLLOWER,
                    FENCED_LEADER_EPOCH,
                    UNKNOWN_LEADER_EPOCH,
                    OFFSET_NOT_AVAILABLE -> true;
            default -> false;
        };
    }

    /** Whether the coordinator, once there is one and it has finished what it is doing, may answer otherwise. */
    static boolean awaitsCoordinator(ErrorCode error) {
        return switch (error) {
            case NOT_COORDINATOR,
                    COORDINATOR_LOAD_IN_PROGRESS,
                    COORDINATOR_NOT_AVAILABLE,
                    CONCURRENT_TRANSACTIONS,
                    UNSTABLE_OFFSET_COMMIT -> true;
            default -> false;
        };
    }

    /** Clients and proxies repeat a call that was UNAVAILABLE, so that is only for calls that are safe to repeat. */
    private static Status statusOf(ErrorCode error) {
        return switch (error) {
            case UNKNOWN_TOPIC_OR_PARTITION,
                    UNKNOWN_TOPIC_ID,
                    GROUP_ID_NOT_FOUND,
                    TRANSACTIONAL_ID_NOT_FOUND,
                    BROKER_ID_NOT_REGISTERED,
                    RESOURCE_NOT_FOUND,
                    VOTER_NOT_FOUND -> Status.NOT_FOUND;
            case INVALID_VOTER_KEY, SECURITY_DISABLED, INCONSISTENT_CLUSTER_ID -> Status.FAILED_PRECONDITION;
            case TOPIC_ALREADY_EXISTS, DUPLICATE_VOTER -> Status.ALREADY_EXISTS;
            case OFFSET_OUT_OF_RANGE -> Status.OUT_OF_RANGE;
            case REQUEST_TIMED_OUT -> Status.DEADLINE_EXCEEDED;
            case THROTTLING_QUOTA_EXCEEDED, GROUP_MAX_SIZE_REACHED -> Status.RESOURCE_EXHAUSTED;
            case NOT_ENOUGH_REPLICAS -> Status.UNAVAILABLE;
            case TRANSACTION_ABORTABLE -> Status.ABORTED;
            case SASL_AUTHENTICATION_FAILED -> Status.UNAUTHENTICATED;
            case TOPIC_AUTHORIZATION_FAILED,
                    GROUP_AUTHORIZATION_FAILED,
                    CLUSTER_AUTHORIZATION_FAILED,
                    TRANSACTIONAL_ID_AUTHORIZATION_FAILED -> Status.PERMISSION_DENIED;
            case OUT_OF_ORDER_SEQUENCE_NUMBER,
                    INVALID_PRODUCER_EPOCH,
                    INVALID_TXN_STATE,
                    INVALID_PRODUCER_ID_MAPPING,
                    PRODUCER_FENCED,
                    TRANSACTION_COORDINATOR_FENCED,
                    ILLEGAL_GENERATION,
                    UNKNOWN_MEMBER_ID,
                    REBALANCE_IN_PROGRESS,
                    INCONSISTENT_GROUP_PROTOCOL,
                    STALE_MEMBER_EPOCH,
                    FENCED_MEMBER_EPOCH,
                    FENCED_INSTANCE_ID,
                    UNRELEASED_INSTANCE_ID,
                    NON_EMPTY_GROUP,
                    GROUP_SUBSCRIBED_TO_TOPIC,
                    TOPIC_DELETION_DISABLED -> Status.FAILED_PRECONDITION;
            case CORRUPT_MESSAGE,
                    MESSAGE_TOO_LARGE,
                    RECORD_LIST_TOO_LARGE,
                    INVALID_RECORD,
                    INVALID_TIMESTAMP,
                    INVALID_REQUIRED_ACKS,
                    UNSUPPORTED_COMPRESSION_TYPE,
                    INVALID_TOPIC_EXCEPTION,
                    INVALID_PARTITIONS,
                    INVALID_REPLICATION_FACTOR,
                    INVALID_REPLICA_ASSIGNMENT,
                    INVALID_CONFIG,
                    INVALID_REQUEST,
                    INVALID_GROUP_ID,
                    INVALID_SESSION_TIMEOUT,
                    INVALID_COMMIT_OFFSET_SIZE,
                    OFFSET_METADATA_TOO_LARGE,
                    UNSUPPORTED_ASSIGNOR,
                    INVALID_REGULAR_EXPRESSION,
                    INVALID_TRANSACTION_TIMEOUT,
                    UNSUPPORTED_SASL_MECHANISM,
                    UNACCEPTABLE_CREDENTIAL,
                    DUPLICATE_RESOURCE,
                    POLICY_VIOLATION -> Status.INVALID_ARGUMENT;
            default -> awaitsLeader(error) || awaitsCoordinator(error) ? Status.UNAVAILABLE : Status.UNKNOWN;
        };
    }

    private static String kafkaName(ErrorCode error) {
        return (error == ErrorCode.LEADERSHIP_LOST ? ErrorCode.NOT_LEADER_OR_FOLLOWER : error).name();
    }

    private static String shortened(String message) {
        return message.length() <= MAX_MESSAGE_CHARS ? message : message.substring(0, MAX_MESSAGE_CHARS) + "...";
    }
}
