package io.millrace.core.produce;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.metadata.ControllerClient;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ProducerIdRange;
import io.millrace.metadata.proto.Call;
import io.millrace.metadata.proto.CallReply;
import io.millrace.metadata.proto.ReserveProducerIds;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Hands out producer ids from blocks that the controller has reserved, so that no id is ever given twice (KIP-730). */
public final class ProducerIdManager {
    private static final int BLOCK_SIZE = 1000;
    private static final int TIMEOUT_MS = 5000;

    private final ControllerClient controller;
    private final Supplier<ClusterImage> image;
    private long nextId;
    private long endId;
    private @Nullable CompletableFuture<Boolean> refill;

    public ProducerIdManager(ControllerClient controller, Supplier<ClusterImage> image) {
        this.image = image;
        this.controller = controller;
    }

    public synchronized CompletableFuture<Outcome<Long>> next() {
        if (nextId < endId && !ProducerIdRange.isLeftBehind(nextId, image.get())) {
            Outcome<Long> id = Outcome.ok(nextId++);
            return CompletableFuture.completedFuture(id);
        }
        return prefetch()
                .thenCompose(filled -> filled
                        ? next()
                        : CompletableFuture.completedFuture(Outcome.refused(
                                ErrorCode.COORDINATOR_LOAD_IN_PROGRESS,
                                "No producer id can be had while the metadata quorum is down.")));
    }

    /**
     * Reserves a block unless one has been requested. With a block in hand, producers can start while the quorum is
     * down.
     */
    public synchronized CompletableFuture<Boolean> prefetch() {
        if (refill == null || refill.isDone()) {
            var request = ReserveProducerIds.newBuilder().setCount(BLOCK_SIZE);
            refill = controller
                    .call(Call.newBuilder().setReserveProducerIds(request), TIMEOUT_MS)
                    .thenApply(this::accept);
        }
        return refill;
    }

    private synchronized boolean accept(Outcome<CallReply> response) {
        if (response.isOk()) {
            nextId = response.value().getFirstProducerId();
            endId = nextId + BLOCK_SIZE;
        }
        return response.isOk();
    }
}
