package io.millrace.grpc.services;

import io.grpc.stub.StreamObserver;
import io.millrace.core.backup.RestoreAdmin;
import io.millrace.core.backup.RestoreAdmin.RestoreSpec;
import io.millrace.core.backup.RestoreAdmin.RestoreStatus;
import io.millrace.core.backup.StoreAdmin;
import io.millrace.core.health.StoreStatus;
import io.millrace.grpc.call.GrpcCalls;
import io.millrace.metadata.image.BackupState;
import io.millrace.metadata.image.RestoreState;
import io.millrace.v1.CheckStoreRequest;
import io.millrace.v1.ClaimStoreRequest;
import io.millrace.v1.ClaimStoreResponse;
import io.millrace.v1.DescribeRestoreRequest;
import io.millrace.v1.EndRestoreRequest;
import io.millrace.v1.EndRestoreResponse;
import io.millrace.v1.ListBackupsRequest;
import io.millrace.v1.ListBackupsResponse;
import io.millrace.v1.RequestBackupRequest;
import io.millrace.v1.RequestBackupResponse;
import io.millrace.v1.RestoreDescription;
import io.millrace.v1.StartRestoreRequest;
import io.millrace.v1.StoreDescription;
import io.millrace.v1.StoreServiceGrpc;

/** millrace.v1.StoreService: the object store, backups and restores. */
public final class StoreService extends StoreServiceGrpc.StoreServiceImplBase {
    private final GrpcCalls calls;
    private final StoreAdmin store;
    private final RestoreAdmin restores;

    public StoreService(GrpcCalls calls, StoreAdmin store, RestoreAdmin restores) {
        this.calls = calls;
        this.store = store;
        this.restores = restores;
    }

    @Override
    public void checkStore(CheckStoreRequest request, StreamObserver<StoreDescription> responses) {
        calls.answer(responses, call -> store.check(call.permissions()), StoreService::descriptionOf);
    }

    @Override
    public void claimStore(ClaimStoreRequest request, StreamObserver<ClaimStoreResponse> responses) {
        calls.answer(
                responses, call -> store.claim(call.permissions()), done -> ClaimStoreResponse.getDefaultInstance());
    }

    @Override
    public void requestBackup(RequestBackupRequest request, StreamObserver<RequestBackupResponse> responses) {
        calls.answer(
                responses,
                call -> store.requestBackup(call.permissions()),
                id -> RequestBackupResponse.newBuilder().setMinTimeMs(id).build());
    }

    @Override
    public void listBackups(ListBackupsRequest request, StreamObserver<ListBackupsResponse> responses) {
        if (request.getUrl().isEmpty()) {
            calls.answer(
                    responses,
                    call -> store.describeBackups(call.permissions(), call.timeoutMs()),
                    StoreService::listed);
        } else {
            calls.answer(responses, call -> restores.listCuts(call.permissions(), request.getUrl()), ids -> {
                var response = ListBackupsResponse.newBuilder();
                ids.forEach(id -> response.addCutsBuilder().setTimeMs(id));
                return response.build();
            });
        }
    }

    @Override
    public void startRestore(StartRestoreRequest request, StreamObserver<RestoreDescription> responses) {
        var wanted = new RestoreSpec(
                request.getUrl(), request.getTopicsList(), request.hasAtMs() ? request.getAtMs() : Long.MAX_VALUE);
        calls.answer(
                responses,
                call -> restores.start(call.permissions(), wanted, call.timeoutMs()),
                StoreService::described);
    }

    @Override
    public void describeRestore(DescribeRestoreRequest request, StreamObserver<RestoreDescription> responses) {
        calls.answer(responses, call -> restores.describe(call.permissions()), StoreService::described);
    }

    @Override
    public void endRestore(EndRestoreRequest request, StreamObserver<EndRestoreResponse> responses) {
        calls.answer(
                responses,
                call -> restores.end(call.permissions(), request.getId(), request.getCancel(), call.timeoutMs()),
                done -> EndRestoreResponse.getDefaultInstance());
    }

    static StoreDescription descriptionOf(StoreStatus status) {
        StoreStatus.Backlog lag = status.knownLag();
        var description = StoreDescription.newBuilder()
                .setBrokerId(status.brokerId())
                .setUrl(status.url())
                .setProblem(status.problem())
                .setSegments(status.metadata().segmentCount())
                .setSizeBytes(status.metadata().sizeBytes())
                .setPendingBytes(lag.bytes())
                .setPendingMs(lag.ageMs())
                .setUploadProblem(lag.problem())
                .setBackupOverdue(status.isBackupOverdue());
        status.metadata().backups().latest().ifPresent(cut -> description.setLastCutTimeMs(cut.id()));
        return description.build();
    }

    private static ListBackupsResponse listed(BackupState backups) {
        var response = ListBackupsResponse.newBuilder()
                .setEnabled(backups.isEnabled())
                .setInProgress(backups.isCutting())
                .setProblem(backups.problem());
        backups.cuts().stream()
                .filter(BackupState.Cut::isComplete)
                .forEach(cut -> response.addCutsBuilder()
                        .setTimeMs(cut.id())
                        .setTopics(cut.topics())
                        .setSizeBytes(cut.sizeBytes()));
        return response.build();
    }

    private static RestoreDescription described(RestoreStatus status) {
        RestoreState state = status.state();
        if (!state.exists()) {
            return RestoreDescription.getDefaultInstance();
        }
        return RestoreDescription.newBuilder()
                .setState(
                        state.isDone()
                                ? RestoreDescription.State.STATE_COMPLETE
                                : RestoreDescription.State.STATE_RUNNING)
                .setId(state.id())
                .setUrl(state.url())
                .setCutTimeMs(state.cutId())
                .setTopics(state.topicIds().size())
                .setPartitions(status.partitions())
                .setFinishedPartitions(status.finishedPartitions())
                .setCopiedBytes(status.copiedBytes())
                .setTotalBytes(status.totalBytes())
                .setProblem(status.problem())
                .build();
    }
}
