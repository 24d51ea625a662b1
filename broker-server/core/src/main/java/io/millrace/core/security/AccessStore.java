package io.millrace.core.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.core.metadata.ControllerClient;
import io.millrace.metadata.access.AccessImage;
import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.metadata.image.AccessCodec;
import io.millrace.metadata.image.AccessRecord;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.proto.Call;
import io.millrace.metadata.proto.ChangeAccess;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads ACLs, credentials and quotas from the image, and commits changes to them through the controller. */
public final class AccessStore {
    /**
     * The limit on any name in them. With {@link #MAX_RECORDS_PER_CALL}, it keeps a change within one metadata log
     * entry.
     */
    static final int MAX_NAME_BYTES = 1000;

    private static final int MAX_RECORDS_PER_CALL = 500;

    private final ControllerClient controller;
    private final Supplier<ClusterImage> image;

    public AccessStore(ControllerClient controller, Supplier<ClusterImage> image) {
        this.controller = controller;
        this.image = image;
    }

    static boolean fits(@Nullable String name) {
        return name == null || (!name.isEmpty() && name.getBytes(UTF_8).length <= MAX_NAME_BYTES);
    }

    FinalizedFeatures features() {
        return image.get().features();
    }

    AccessImage known() {
        return image.get().access();
    }

    /** Includes all changes that have committed so far, through whichever broker. */
    CompletableFuture<Outcome<AccessImage>> current(int timeoutMs) {
        return controller.currentImage(timeoutMs).thenApply(current -> current.map(ClusterImage::access));
    }

    /** A long list is committed in several parts, in order, so it is not atomic. */
    public CompletableFuture<Outcome<Done>> commit(List<? extends AccessRecord> records, int timeoutMs) {
        if (records.isEmpty()) {
            return CompletableFuture.completedFuture(Done.OK);
        }
        int count = Math.min(records.size(), MAX_RECORDS_PER_CALL);
        var change = ChangeAccess.newBuilder();
        records.subList(0, count).forEach(record -> change.addRecords(AccessCodec.store(record)));
        return controller
                .call(Call.newBuilder().setChangeAccess(change), timeoutMs)
                .thenCompose(response ->
                        response.then(() -> commit(records.subList(count, records.size()), timeoutMs)));
    }
}
