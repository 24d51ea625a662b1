package io.millrace.client.consumer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.grpc.Deadline;
import io.millrace.client.MillraceException;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.ClusterLink;
import io.millrace.client.internal.Failure;
import io.millrace.client.internal.Futures;
import io.millrace.v1.Boundary;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Finds the position of each cursor that has none, without blocking. Belongs to the polling thread. */
final class Positions {
    private final ClusterLink link;
    private final ConsumerSettings settings;
    private final Cursors cursors;
    private final Lookups lookups;
    private final Committer committer;
    private final Doorbell doorbell;

    Positions(
            ClusterLink link,
            ConsumerSettings settings,
            Cursors cursors,
            Lookups lookups,
            Committer committer,
            Doorbell doorbell) {
        this.link = link;
        this.settings = settings;
        this.cursors = cursors;
        this.lookups = lookups;
        this.committer = committer;
        this.doorbell = doorbell;
    }

    void update() {
        if (cursors.areAllPlaced()) {
            return;
        }
        var wantingCommits = new ArrayList<Cursor>();
        for (Cursor cursor : cursors.unplaced()) {
            if (cursor.lookup != null && cursor.lookup.isDone()) {
                finish(cursor, cursor.lookup);
            }
            if (Origin.Fixed.COMMITTED.equals(cursor.origin) && !settings.hasGroup()) {
                cursors.moveTo(cursor, settings.reset());
            }
            Origin origin = cursor.origin;
            if (origin == null || cursor.lookup != null) {
                continue;
            }
            if (origin.equals(Origin.Fixed.COMMITTED)) {
                wantingCommits.add(cursor);
            } else if (origin.equals(Origin.Fixed.NOWHERE)) {
                cursors.fail(
                        cursor,
                        new MillraceException(
                                "NO_OFFSET_FOR_PARTITION",
                                cursor.partition + " has no offset to read from, and auto.offset.reset is none"));
            } else if (link.view().has(cursor.partition)) {
                begin(
                        cursor,
                        offsetAt(origin, cursor.partition)
                                .thenApply(offset -> Optional.of(new OffsetAndMetadata(offset))));
            }
        }
        askForCommits(wantingCommits);
    }

    /** Blocks until this one has a position. */
    long await(Cursor cursor) {
        Deadline deadline = link.apiDeadline();
        if (cursor.origin != null
                && !link.view().has(cursor.partition)
                && Futures.await(lookups.partitionCount(cursor.partition.topic())) <= cursor.partition.partition()) {
            throw new MillraceException("UNKNOWN_TOPIC_OR_PARTITION", cursor.partition + " does not exist");
        }
        for (update(); cursor.origin != null; update()) {
            cursors.throwFaultOf(cursor);
            if (deadline.isExpired()) {
                throw new MillraceException(
                        MillraceException.TIMED_OUT, "The position of " + cursor.partition + " was not found in time");
            }
            doorbell.await(deadline.timeRemaining(NANOSECONDS));
        }
        return cursor.offset;
    }

    private void askForCommits(List<Cursor> wanting) {
        if (!wanting.isEmpty()) {
            List<TopicPartition> partitions =
                    wanting.stream().map(cursor -> cursor.partition).toList();
            var found = committer.afterPending(() -> lookups.committed(partitions));
            wanting.forEach(
                    cursor -> begin(cursor, found.thenApply(all -> Optional.ofNullable(all.get(cursor.partition)))));
        }
    }

    private CompletableFuture<Long> offsetAt(Origin origin, TopicPartition partition) {
        if (origin instanceof Origin.Time time) {
            return lookups.firstFromOrEnd(partition, time.timestampMs());
        }
        if (origin instanceof Origin.Ago ago) {
            return lookups.firstFromOrEnd(partition, System.currentTimeMillis() - MILLISECONDS.convert(ago.duration()));
        }
        return lookups.boundary(
                partition,
                origin.equals(Origin.Fixed.EARLIEST) ? Boundary.BOUNDARY_EARLIEST : Boundary.BOUNDARY_LATEST);
    }

    private void begin(Cursor cursor, CompletableFuture<Optional<OffsetAndMetadata>> lookup) {
        cursor.lookup = lookup;
        lookup.whenComplete((found, failure) -> doorbell.ring());
    }

    private void finish(Cursor cursor, CompletableFuture<Optional<OffsetAndMetadata>> lookup) {
        cursor.lookup = null;
        try {
            lookup.join()
                    .ifPresentOrElse(
                            position -> cursors.moveTo(cursor, position),
                            () -> cursors.moveTo(cursor, settings.reset()));
        } catch (CompletionException e) {
            if (!Failure.mayPass(e)) {
                cursors.fail(cursor, Futures.failureOf(e));
            }
        }
    }
}
