package io.millrace.client.admin;

import static io.millrace.client.internal.ClientFutures.offLoop;

import io.millrace.client.internal.ClusterClient;
import io.millrace.v1.CheckStoreRequest;
import io.millrace.v1.ClaimStoreRequest;
import io.millrace.v1.DescribeRestoreRequest;
import io.millrace.v1.EndRestoreRequest;
import io.millrace.v1.ListBackupsRequest;
import io.millrace.v1.ListBackupsResponse;
import io.millrace.v1.RequestBackupRequest;
import io.millrace.v1.RestoreDescription;
import io.millrace.v1.StartRestoreRequest;
import io.millrace.v1.StoreDescription;
import io.millrace.v1.StoreServiceGrpc;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;

/** Checks the object store, and makes, lists and restores backups. */
public final class Backups {
    private final ClusterClient link;

    Backups(ClusterClient link) {
        this.link = link;
    }

    /** Has one broker test its store. Fails with BROKER_NOT_AVAILABLE unless the broker is live. */
    public CompletableFuture<StoreDescription> checkStore(int brokerId) {
        return offLoop(
                link.callAt(brokerId, StoreServiceGrpc.getCheckStoreMethod(), CheckStoreRequest.getDefaultInstance()));
    }

    /** Takes the store over from the cluster that this one was copied or recovered from. */
    public CompletableFuture<Void> claimStore() {
        return offLoop(link.call(StoreServiceGrpc.getClaimStoreMethod(), ClaimStoreRequest.getDefaultInstance())
                .thenAccept(reply -> {}));
    }

    /** Asks for a cut now. It is complete once {@link #list} has one of the returned time or later. */
    public CompletableFuture<Instant> request() {
        return offLoop(link.call(StoreServiceGrpc.getRequestBackupMethod(), RequestBackupRequest.getDefaultInstance())
                .thenApply(reply -> Instant.ofEpochMilli(reply.getMinTimeMs())));
    }

    public CompletableFuture<ListBackupsResponse> list() {
        return list("");
    }

    /** The times of the cuts in another cluster's store. */
    public CompletableFuture<ListBackupsResponse> list(String url) {
        var request = ListBackupsRequest.newBuilder().setUrl(url).build();
        return offLoop(link.call(StoreServiceGrpc.getListBackupsMethod(), request));
    }

    /** Returns once the topics exist. They serve clients when {@link #describeRestore} shows the restore as complete. */
    public CompletableFuture<RestoreDescription> startRestore(StartRestoreRequest request) {
        return offLoop(link.call(StoreServiceGrpc.getStartRestoreMethod(), request));
    }

    public CompletableFuture<RestoreDescription> describeRestore() {
        return offLoop(
                link.call(StoreServiceGrpc.getDescribeRestoreMethod(), DescribeRestoreRequest.getDefaultInstance()));
    }

    /** Forgets a complete restore. Until then, starting the same one describes it. */
    public CompletableFuture<Void> endRestore(long id) {
        return end(EndRestoreRequest.newBuilder().setId(id));
    }

    /** Forgets a restore, and deletes its topics unless it is complete. */
    public CompletableFuture<Void> cancelRestore(long id) {
        return end(EndRestoreRequest.newBuilder().setId(id).setCancel(true));
    }

    private CompletableFuture<Void> end(EndRestoreRequest.Builder request) {
        return offLoop(link.call(StoreServiceGrpc.getEndRestoreMethod(), request.build())
                .thenAccept(reply -> {}));
    }
}
