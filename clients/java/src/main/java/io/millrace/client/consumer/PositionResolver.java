package io.millrace.client.consumer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.grpc.Deadline;
import io.millrace.client.MillraceException;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.CallFailure;
import io.millrace.client.internal.ClientFutures;
import io.millrace.client.internal.ClusterClient;
import io.millrace.v1.Boundary;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Resolves the position of each assigned partition that has none, without blocking. Belongs to the polling thread. */
final class PositionResolver {
    private final ClusterClient link;
    private final ConsumerSettings settings;
    private final SubscriptionState assignment;
    private final OffsetFetcher offsetFetcher;
    private final OffsetCommitter committer;
    private final PollSignal pollSignal;

    PositionResolver(
            ClusterClient link,
            ConsumerSettings settings,
            SubscriptionState assignment,
            OffsetFetcher offsetFetcher,
            OffsetCommitter committer,
            PollSignal pollSignal) {
        this.link = link;
        this.settings = settings;
        this.assignment = assignment;
        this.offsetFetcher = offsetFetcher;
        this.committer = committer;
        this.pollSignal = pollSignal;
    }

    void update() {
        if (assignment.hasAllPositions()) {
            return;
        }
        var wantingCommits = new ArrayList<AssignedPartition>();
        for (AssignedPartition assigned : assignment.missingPositions()) {
            if (assigned.lookup != null && assigned.lookup.isDone()) {
                finish(assigned, assigned.lookup);
            }
            if (ResetStrategy.Fixed.COMMITTED.equals(assigned.resetStrategy) && !settings.hasGroup()) {
                assignment.seek(assigned, settings.reset());
            }
            ResetStrategy resetStrategy = assigned.resetStrategy;
            if (resetStrategy == null || assigned.lookup != null) {
                continue;
            }
            if (resetStrategy.equals(ResetStrategy.Fixed.COMMITTED)) {
                wantingCommits.add(assigned);
            } else if (resetStrategy.equals(ResetStrategy.Fixed.NONE)) {
                assignment.fail(
                        assigned,
                        new MillraceException(
                                "NO_OFFSET_FOR_PARTITION",
                                assigned.partition + " has no offset to read from, and auto.offset.reset is none"));
            } else if (link.metadata().has(assigned.partition)) {
                begin(
                        assigned,
                        offsetAt(resetStrategy, assigned.partition)
                                .thenApply(offset -> Optional.of(new OffsetAndMetadata(offset))));
            }
        }
        askForCommits(wantingCommits);
    }

    /** Blocks until the partition has a position. */
    long await(AssignedPartition assigned) {
        Deadline deadline = link.apiDeadline();
        if (assigned.resetStrategy != null
                && !link.metadata().has(assigned.partition)
                && ClientFutures.await(offsetFetcher.partitionCount(assigned.partition.topic()))
                        <= assigned.partition.partition()) {
            throw new MillraceException("UNKNOWN_TOPIC_OR_PARTITION", assigned.partition + " does not exist");
        }
        for (update(); assigned.resetStrategy != null; update()) {
            assignment.throwErrorOf(assigned);
            if (deadline.isExpired()) {
                throw new MillraceException(
                        MillraceException.TIMED_OUT,
                        "The position of " + assigned.partition + " was not found in time");
            }
            pollSignal.await(deadline.timeRemaining(NANOSECONDS));
        }
        return assigned.offset;
    }

    private void askForCommits(List<AssignedPartition> wanting) {
        if (!wanting.isEmpty()) {
            List<TopicPartition> partitions =
                    wanting.stream().map(assigned -> assigned.partition).toList();
            var found = committer.afterPending(() -> offsetFetcher.committed(partitions));
            wanting.forEach(assigned ->
                    begin(assigned, found.thenApply(all -> Optional.ofNullable(all.get(assigned.partition)))));
        }
    }

    private CompletableFuture<Long> offsetAt(ResetStrategy resetStrategy, TopicPartition partition) {
        if (resetStrategy instanceof ResetStrategy.Time time) {
            return offsetFetcher.firstFromOrEnd(partition, time.timestampMs());
        }
        if (resetStrategy instanceof ResetStrategy.Ago ago) {
            return offsetFetcher.firstFromOrEnd(
                    partition, System.currentTimeMillis() - MILLISECONDS.convert(ago.duration()));
        }
        return offsetFetcher.boundary(
                partition,
                resetStrategy.equals(ResetStrategy.Fixed.EARLIEST)
                        ? Boundary.BOUNDARY_EARLIEST
                        : Boundary.BOUNDARY_LATEST);
    }

    private void begin(AssignedPartition assigned, CompletableFuture<Optional<OffsetAndMetadata>> lookup) {
        assigned.lookup = lookup;
        lookup.whenComplete((found, failure) -> pollSignal.signal());
    }

    private void finish(AssignedPartition assigned, CompletableFuture<Optional<OffsetAndMetadata>> lookup) {
        assigned.lookup = null;
        try {
            lookup.join()
                    .ifPresentOrElse(
                            position -> assignment.seek(assigned, position),
                            () -> assignment.seek(assigned, settings.reset()));
        } catch (CompletionException e) {
            if (!CallFailure.isRetriable(e)) {
                assignment.fail(assigned, ClientFutures.failureOf(e));
            }
        }
    }
}
