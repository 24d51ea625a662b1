package io.millrace.kafka.apis;

import io.millrace.kafka.messages.ApiKey;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Puts refusals on the wire. */
final class Errors {
    /** An error that an API's clients know only from some version on. */
    private record Newcomer(ApiKey api, int firstVersion, ErrorCode error, ErrorCode before) {}

    private static final int NEVER = Integer.MAX_VALUE;

    private static final List<Newcomer> NEWCOMERS = List.of(
            new Newcomer(ApiKey.PRODUCE, 4, ErrorCode.KAFKA_STORAGE_ERROR, ErrorCode.NOT_LEADER_OR_FOLLOWER),
            new Newcomer(ApiKey.FETCH, 6, ErrorCode.KAFKA_STORAGE_ERROR, ErrorCode.NOT_LEADER_OR_FOLLOWER),
            new Newcomer(ApiKey.LIST_OFFSETS, 5, ErrorCode.OFFSET_NOT_AVAILABLE, ErrorCode.LEADER_NOT_AVAILABLE),
            new Newcomer(ApiKey.METADATA, 6, ErrorCode.LISTENER_NOT_FOUND, ErrorCode.LEADER_NOT_AVAILABLE),
            new Newcomer(ApiKey.CREATE_TOPICS, 6, ErrorCode.THROTTLING_QUOTA_EXCEEDED, ErrorCode.REQUEST_TIMED_OUT),
            new Newcomer(ApiKey.DELETE_TOPICS, 5, ErrorCode.THROTTLING_QUOTA_EXCEEDED, ErrorCode.REQUEST_TIMED_OUT),
            new Newcomer(ApiKey.DELETE_TOPICS, 3, ErrorCode.TOPIC_DELETION_DISABLED, ErrorCode.INVALID_REQUEST),
            new Newcomer(ApiKey.CREATE_PARTITIONS, 3, ErrorCode.THROTTLING_QUOTA_EXCEEDED, ErrorCode.REQUEST_TIMED_OUT),
            new Newcomer(ApiKey.PRODUCE, 11, ErrorCode.TRANSACTION_ABORTABLE, ErrorCode.INVALID_TXN_STATE),
            new Newcomer(ApiKey.ADD_PARTITIONS_TO_TXN, 5, ErrorCode.TRANSACTION_ABORTABLE, ErrorCode.INVALID_TXN_STATE),
            new Newcomer(ApiKey.TXN_OFFSET_COMMIT, 4, ErrorCode.TRANSACTION_ABORTABLE, ErrorCode.INVALID_TXN_STATE),
            new Newcomer(ApiKey.INIT_PRODUCER_ID, 4, ErrorCode.PRODUCER_FENCED, ErrorCode.INVALID_PRODUCER_EPOCH),
            new Newcomer(ApiKey.ADD_PARTITIONS_TO_TXN, 2, ErrorCode.PRODUCER_FENCED, ErrorCode.INVALID_PRODUCER_EPOCH),
            new Newcomer(ApiKey.ADD_OFFSETS_TO_TXN, 2, ErrorCode.PRODUCER_FENCED, ErrorCode.INVALID_PRODUCER_EPOCH),
            new Newcomer(ApiKey.END_TXN, 2, ErrorCode.PRODUCER_FENCED, ErrorCode.INVALID_PRODUCER_EPOCH),
            new Newcomer(ApiKey.OFFSET_COMMIT, 9, ErrorCode.GROUP_ID_NOT_FOUND, ErrorCode.ILLEGAL_GENERATION),
            new Newcomer(ApiKey.OFFSET_COMMIT, 9, ErrorCode.STALE_MEMBER_EPOCH, ErrorCode.ILLEGAL_GENERATION),
            new Newcomer(ApiKey.TXN_OFFSET_COMMIT, 6, ErrorCode.GROUP_ID_NOT_FOUND, ErrorCode.ILLEGAL_GENERATION),
            new Newcomer(ApiKey.TXN_OFFSET_COMMIT, 6, ErrorCode.STALE_MEMBER_EPOCH, ErrorCode.ILLEGAL_GENERATION),
            new Newcomer(
                    ApiKey.TXN_OFFSET_COMMIT,
                    2,
                    ErrorCode.COORDINATOR_LOAD_IN_PROGRESS,
                    ErrorCode.COORDINATOR_NOT_AVAILABLE),
            new Newcomer(ApiKey.HEARTBEAT, NEVER, ErrorCode.COORDINATOR_LOAD_IN_PROGRESS, ErrorCode.NONE),
            new Newcomer(
                    ApiKey.SYNC_GROUP, NEVER, ErrorCode.COORDINATOR_LOAD_IN_PROGRESS, ErrorCode.REBALANCE_IN_PROGRESS));

    /** A message may quote a client's text, and must still fit a protocol string. */
    private static final int MAX_MESSAGE_CHARS = 2000;

    private Errors() {}

    static @Nullable String message(Outcome<?> outcome) {
        String message = outcome.message();
        return outcome.isOk() ? null : message.substring(0, Math.min(message.length(), MAX_MESSAGE_CHARS));
    }

    static <T> CompletableFuture<Outcome<T>> refused(ErrorCode error, String message) {
        return CompletableFuture.completedFuture(Outcome.refused(error, message));
    }

    /** A client that does not know a code gives up, so it is sent an older one that it handles in the same way. */
    static short code(ErrorCode error, Call call) {
        for (Newcomer newcomer : NEWCOMERS) {
            if (error == newcomer.error()
                    && call.apiKey() == newcomer.api().id()
                    && call.version() < newcomer.firstVersion()) {
                return newcomer.before().kafkaCode();
            }
        }
        return error.kafkaCode();
    }
}
