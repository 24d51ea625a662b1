package io.millrace.core.call;

import io.millrace.common.ErrorCode;

/** Sorts error codes by what a caller can conclude from them, and so whether a request may be retried. */
public enum ErrorKind {
    INVALID,
    NOT_FOUND,
    ALREADY_EXISTS,
    OUT_OF_RANGE,
    FAILED_PRECONDITION,
    ABORTED,
    UNAUTHENTICATED,
    NOT_AUTHORIZED,
    RESOURCE_EXHAUSTED,
    /** Nothing happened, so the request is safe to repeat. */
    UNAVAILABLE,
    /** The request may have taken effect. */
    TIMED_OUT,
    /** The request may have taken effect. An error code that is not sorted counts as this kind, which is the safe one. */
    UNKNOWN;

    public static ErrorKind of(ErrorCode error) {
        return switch (error) {
            case UNKNOWN_TOPIC_OR_PARTITION,
                    UNKNOWN_TOPIC_ID,
                    GROUP_ID_NOT_FOUND,
                    TRANSACTIONAL_ID_NOT_FOUND,
                    BROKER_ID_NOT_REGISTERED,
                    RESOURCE_NOT_FOUND,
                    VOTER_NOT_FOUND -> NOT_FOUND;
            case INVALID_VOTER_KEY,
                    SECURITY_DISABLED,
                    DELEGATION_TOKEN_AUTH_DISABLED,
                    DELEGATION_TOKEN_REQUEST_NOT_ALLOWED,
                    UNSUPPORTED_VERSION,
                    INVALID_UPDATE_VERSION,
                    INCONSISTENT_CLUSTER_ID -> FAILED_PRECONDITION;
            case TOPIC_ALREADY_EXISTS, DUPLICATE_VOTER -> ALREADY_EXISTS;
            case OFFSET_OUT_OF_RANGE -> OUT_OF_RANGE;
            case REQUEST_TIMED_OUT -> TIMED_OUT;
            case THROTTLING_QUOTA_EXCEEDED, GROUP_MAX_SIZE_REACHED, SHARE_SESSION_LIMIT_REACHED -> RESOURCE_EXHAUSTED;
            case NOT_ENOUGH_REPLICAS -> UNAVAILABLE;
            case TRANSACTION_ABORTABLE -> ABORTED;
            case SASL_AUTHENTICATION_FAILED -> UNAUTHENTICATED;
            case TOPIC_AUTHORIZATION_FAILED,
                    GROUP_AUTHORIZATION_FAILED,
                    CLUSTER_AUTHORIZATION_FAILED,
                    TRANSACTIONAL_ID_AUTHORIZATION_FAILED -> NOT_AUTHORIZED;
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
                    INVALID_RECORD_STATE,
                    SHARE_SESSION_NOT_FOUND,
                    INVALID_SHARE_SESSION_EPOCH,
                    FENCED_STATE_EPOCH,
                    GROUP_SUBSCRIBED_TO_TOPIC,
                    TOPIC_DELETION_DISABLED -> FAILED_PRECONDITION;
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
                    POLICY_VIOLATION -> INVALID;
            default -> awaitsLeader(error) || awaitsCoordinator(error) ? UNAVAILABLE : UNKNOWN;
        };
    }

    /** Whether a write that was refused with this error may be in the log all the same. */
    public static boolean isUncertain(ErrorCode error) {
        ErrorKind kind = of(error);
        return kind == UNKNOWN || kind == TIMED_OUT;
    }

    /** Whether a request that is safe to repeat may succeed once leaders and coordinators have settled. */
    public static boolean isRetriable(ErrorCode error) {
        return awaitsCoordinator(error) || awaitsLeader(error) || error == ErrorCode.LEADERSHIP_LOST;
    }

    /** Whether nothing happened, and the partition's leader, once there is one, may answer otherwise. */
    public static boolean awaitsLeader(ErrorCode error) {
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
}
