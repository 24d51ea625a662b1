package io.millrace.client.consumer;

import io.millrace.client.MillraceException;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.CallFailure;
import io.millrace.client.internal.ClientLog;
import io.millrace.v1.FetchBatchesResponse;
import io.millrace.v1.PartitionBatches;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;

/** Hands the streams' responses to the assigned partitions. Belongs to the polling thread. */
final class Fetcher {
    private final ConsumerSettings settings;
    private final SubscriptionState assignment;
    private final FetchRouter router;

    Fetcher(ConsumerSettings settings, SubscriptionState assignment, FetchRouter router) {
        this.settings = settings;
        this.assignment = assignment;
        this.router = router;
    }

    /** Takes new responses only once all readable data has been returned, which bounds a consumer's memory. */
    void receive() {
        if (assignment.firstReadable() == null) {
            List.copyOf(router.streams()).forEach(this::takeFrom);
        }
    }

    void route() {
        router.update();
    }

    /** Whether a stream has a response or has ended, for which {@link PollSignal} will not be signalled again. */
    boolean hasWork() {
        return router.streams().stream().anyMatch(stream -> stream.end() != null || isWanted(stream));
    }

    private static boolean isWanted(ConsumerFetchStream stream) {
        return stream.hasResponse() && stream.partitions.stream().anyMatch(assigned -> !assigned.isPaused);
    }

    private void takeFrom(ConsumerFetchStream stream) {
        CallFailure end = stream.end();
        if (end != null) {
            router.close(stream);
            router.backOff();
            if (!end.isRetriable() && !end.errorName().equals("UNKNOWN_TOPIC_OR_PARTITION")) {
                throw end.toException(false);
            }
        } else if (isWanted(stream)) {
            var byPartition = new LinkedHashMap<TopicPartition, List<PartitionBatches>>();
            for (FetchBatchesResponse response : stream.take()) {
                for (PartitionBatches part : response.getPartitionsList()) {
                    byPartition
                            .computeIfAbsent(
                                    new TopicPartition(part.getTopic(), part.getPartition()),
                                    absent -> new ArrayList<>())
                            .add(part);
                }
            }
            byPartition.forEach((partition, parts) -> {
                AssignedPartition assigned = assignment.find(partition);
                if (assigned != null && stream.equals(assigned.fetchStream)) {
                    deliver(assigned, parts);
                }
            });
        }
    }

    /** A refusal is its partition's only part. */
    private void deliver(AssignedPartition assigned, List<PartitionBatches> parts) {
        PartitionBatches fetched = parts.get(0);
        if (assigned.isPaused && (assigned.completedFetch != null || fetched.hasRefusal())) {
            assignment.detach(assigned); // The partition is fetched again when it is resumed.
        } else if (fetched.hasRefusal()) {
            assignment.detach(assigned);
            onRefusal(assigned, fetched);
        } else {
            assignment.addCompletedFetch(assigned, new CompletedFetch(parts, settings.checksCrcs()));
        }
    }

    private void onRefusal(AssignedPartition assigned, PartitionBatches fetched) {
        CallFailure failure = CallFailure.of(fetched.getRefusal(), false);
        String name = assigned.partition.toString();
        String message = failure.message().contains(name) ? failure.message() : name + ": " + failure.message();
        if (failure.errorName().equals("OFFSET_OUT_OF_RANGE")
                && !settings.reset().equals(ResetStrategy.Fixed.NONE)) {
            if (fetched.hasTruncatedTo()) {
                ClientLog.warn(message + " Reading continues from offset " + fetched.getTruncatedTo());
                assignment.seek(assigned, new OffsetAndMetadata(fetched.getTruncatedTo()));
            } else {
                ClientLog.warn(message + " Reading continues as auto.offset.reset says");
                assignment.seek(assigned, settings.reset());
            }
            return;
        }
        router.backOff();
        if (fetched.hasTruncatedTo()) {
            assignment.fail(
                    assigned, new LogTruncationException(assigned.partition, fetched.getTruncatedTo(), message));
        } else if (!failure.isRetriable()) {
            assignment.fail(assigned, new MillraceException(failure.errorName(), message));
        }
    }
}
