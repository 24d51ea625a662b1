package io.millrace.kafka.request;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.kafka.messages.ApiKey;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Turns core's refusals into the error codes and messages of a response. */
public final class KafkaErrors {
    /** An error that an API's clients know only from {@code firstVersion} on, and the one to send before that. */
    private record Downgrade(ApiKey api, int firstVersion, ErrorCode error, ErrorCode before) {}

    private static final int NEVER = Integer.MAX_VALUE;

    private static final List<Downgrade> DOWNGRADES = List.of(
            new Downgrade(ApiKey.PRODUCE, 4, ErrorCode.KAFKA_STORAGE_ERROR, ErrorCode.NOT_LEADER_OR_FOLLOWER),
            new Downgrade(ApiKey.FETCH, 6, ErrorCode.KAFKA_STORAGE_ERROR, ErrorCode.NOT_LEADER_OR_FOLLOWER),
            new Downgrade(ApiKey.LIST_OFFSETS, 5, ErrorCode.OFFSET_NOT_AVAILABLE, ErrorCode.LEADER_NOT_AVAILABLE),
            new Downgrade(ApiKey.METADATA, 6, ErrorCode.LISTENER_NOT_FOUND, ErrorCode.LEADER_NOT_AVAILABLE),
            new Downgrade(ApiKey.CREATE_TOPICS, 6, ErrorCode.THROTTLING_QUOTA_EXCEEDED, ErrorCode.REQUEST_TIMED_OUT),
            new Downgrade(ApiKey.DELETE_TOPICS, 5, ErrorCode.THROTTLING_QUOTA_EXCEEDED, ErrorCode.REQUEST_TIMED_OUT),
            new Downgrade(ApiKey.DELETE_TOPICS, 3, ErrorCode.TOPIC_DELETION_DISABLED, ErrorCode.INVALID_REQUEST),
            new Downgrade(
                    ApiKey.CREATE_PARTITIONS, 3, ErrorCode.THROTTLING_QUOTA_EXCEEDED, ErrorCode.REQUEST_TIMED_OUT),
            new Downgrade(ApiKey.PRODUCE, 11, ErrorCode.TRANSACTION_ABORTABLE, ErrorCode.INVALID_TXN_STATE),
            new Downgrade(
                    ApiKey.ADD_PARTITIONS_TO_TXN, 5, ErrorCode.TRANSACTION_ABORTABLE, ErrorCode.INVALID_TXN_STATE),
            new Downgrade(ApiKey.TXN_OFFSET_COMMIT, 4, ErrorCode.TRANSACTION_ABORTABLE, ErrorCode.INVALID_TXN_STATE),
            new Downgrade(ApiKey.INIT_PRODUCER_ID, 4, ErrorCode.PRODUCER_FENCED, ErrorCode.INVALID_PRODUCER_EPOCH),
            new Downgrade(ApiKey.ADD_PARTITIONS_TO_TXN, 2, ErrorCode.PRODUCER_FENCED, ErrorCode.INVALID_PRODUCER_EPOCH),
            new Downgrade(ApiKey.ADD_OFFSETS_TO_TXN, 2, ErrorCode.PRODUCER_FENCED, ErrorCode.INVALID_PRODUCER_EPOCH),
            new Downgrade(ApiKey.END_TXN, 2, ErrorCode.PRODUCER_FENCED, ErrorCode.INVALID_PRODUCER_EPOCH),
            new Downgrade(ApiKey.OFFSET_COMMIT, 9, ErrorCode.GROUP_ID_NOT_FOUND, ErrorCode.ILLEGAL_GENERATION),
            new Downgrade(ApiKey.OFFSET_COMMIT, 9, ErrorCode.STALE_MEMBER_EPOCH, ErrorCode.ILLEGAL_GENERATION),
            new Downgrade(ApiKey.TXN_OFFSET_COMMIT, 6, ErrorCode.GROUP_ID_NOT_FOUND, ErrorCode.ILLEGAL_GENERATION),
            new Downgrade(ApiKey.TXN_OFFSET_COMMIT, 6, ErrorCode.STALE_MEMBER_EPOCH, ErrorCode.ILLEGAL_GENERATION),
            new Downgrade(
                    ApiKey.TXN_OFFSET_COMMIT,
                    2,
                    ErrorCode.COORDINATOR_LOAD_IN_PROGRESS,
                    ErrorCode.COORDINATOR_NOT_AVAILABLE),
            new Downgrade(ApiKey.HEARTBEAT, NEVER, ErrorCode.COORDINATOR_LOAD_IN_PROGRESS, ErrorCode.NONE),
            new Downgrade(
                    ApiKey.SYNC_GROUP, NEVER, ErrorCode.COORDINATOR_LOAD_IN_PROGRESS, ErrorCode.REBALANCE_IN_PROGRESS));

    /** A message may quote a client's text, and must still fit a protocol string. */
    private static final int MAX_MESSAGE_CHARS = 2000;

    private KafkaErrors() {}

    public static @Nullable String message(Outcome<?> outcome) {
        String message = outcome.message();
        return outcome.isOk() ? null : message.substring(0, Math.min(message.length(), MAX_MESSAGE_CHARS));
    }

    public static <T> CompletableFuture<Outcome<T>> refused(ErrorCode error, String message) {
        return CompletableFuture.completedFuture(Outcome.refused(error, message));
    }

    /**
     * A client treats an unknown code as fatal, so an old client is sent an older code that it handles in the same way.
     */
    public static short code(ErrorCode error, RequestContext context) {
        for (Downgrade downgrade : DOWNGRADES) {
            if (error == downgrade.error()
                    && context.apiKey() == downgrade.api().id()
                    && context.version() < downgrade.firstVersion()) {
                return downgrade.before().kafkaCode();
            }
        }
        return error.kafkaCode();
    }
}
