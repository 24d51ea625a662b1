package io.millrace.core.routing;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallScope;
import io.millrace.core.fetch.FetchPosition;
import io.millrace.core.fetch.FetchedRecords;
import io.millrace.core.fetch.OffsetLookup;
import io.millrace.core.metadata.ControllerClient;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.storage.segment.EpochEnd;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Holds back the answer that a reader is ahead of the log until the controller has confirmed that this broker still leads.
 * A deposed leader that has not learnt of its successor has a shorter log, and its answer would make the reader reset its
 * offset. Thread-safe.
 */
final class LeadershipCheck {
    private static final int TIMEOUT_MS = 1_000;

    private final OffsetLookup offsets;
    private final ControllerClient controller;
    private CompletableFuture<?> inFlight = completedFuture(Done.DONE);

    /** Those who ask while a request is in flight share the next, so that readers cannot flood the controller. */
    private @Nullable CompletableFuture<Outcome<ClusterImage>> next;

    LeadershipCheck(OffsetLookup offsets, ControllerClient controller) {
        this.offsets = offsets;
        this.controller = controller;
    }

    /** Gives the same results, but with a retriable refusal for each that cannot be confirmed. Completes on the call's loop. */
    CompletableFuture<List<Outcome<FetchedRecords>>> confirm(
            CallScope call, List<FetchPosition> positions, List<Outcome<FetchedRecords>> results) {
        List<Integer> indexes = IntStream.range(0, results.size()).boxed().toList();
        if (indexes.stream().noneMatch(i -> endsReading(positions.get(i), results.get(i)))) {
            return completedFuture(results);
        }
        return call.onLoop(Futures.map(indexes, i -> confirm(positions.get(i), results.get(i))));
    }

    private CompletableFuture<Outcome<FetchedRecords>> confirm(FetchPosition position, Outcome<FetchedRecords> result) {
        if (!endsReading(position, result)) {
            return completedFuture(result);
        }
        // What is below the log start offset is gone on every later leader too.
        return offsets.extent(position.topic(), position.partition())
                .thenCompose(extent ->
                        extent.isOk() && position.offset() < extent.value().start()
                                ? completedFuture(result)
                                : provenImage()
                                        .thenApply(image -> image.isOk() && hasSameLeader(position, image.value())
                                                ? result
                                                : unconfirmed(position, result)));
    }

    private static boolean endsReading(FetchPosition position, Outcome<FetchedRecords> result) {
        if (!result.isOk()) {
            return result.error() == ErrorCode.OFFSET_OUT_OF_RANGE;
        }
        EpochEnd divergence = result.value().divergence();
        return divergence != null && divergence.endOffset() < position.offset();
    }

    /** The position's topic is from the image that the read began with. */
    private static boolean hasSameLeader(FetchPosition position, ClusterImage proven) {
        Partition before = position.topic().partition(position.partition());
        Partition now = proven.partition(new PartitionId(position.topic().id(), position.partition()));
        return before != null && now != null && before.leaderEpoch() == now.leaderEpoch();
    }

    private static Outcome<FetchedRecords> unconfirmed(FetchPosition position, Outcome<FetchedRecords> result) {
        FetchedRecords.close(List.of(result));
        return Outcome.refused(
                ErrorCode.NOT_LEADER_OR_FOLLOWER,
                "Offset " + position.offset() + " is not in this broker's log of " + position.name()
                        + ", and the controller has not confirmed that it still leads.");
    }

    private synchronized CompletableFuture<Outcome<ClusterImage>> provenImage() {
        if (next != null) {
            return next;
        }
        var image = new CompletableFuture<Outcome<ClusterImage>>();
        next = image;
        inFlight.whenComplete((done, failure) -> send(image));
        return image;
    }

    private synchronized void send(CompletableFuture<Outcome<ClusterImage>> image) {
        next = null;
        inFlight = controller.provenImage(TIMEOUT_MS).thenAccept(image::complete);
    }
}
