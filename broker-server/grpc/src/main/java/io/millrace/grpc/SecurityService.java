package io.millrace.grpc;

import static io.millrace.grpc.Statuses.valueOrThrow;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.grpc.stub.StreamObserver;
import io.millrace.common.Outcome;
import io.millrace.core.security.SecurityServices;
import io.millrace.v1.AlterCredentialsRequest;
import io.millrace.v1.AlterCredentialsResponse;
import io.millrace.v1.AlterQuotaRequest;
import io.millrace.v1.AlterQuotaResponse;
import io.millrace.v1.CreateAclsRequest;
import io.millrace.v1.CreateAclsResponse;
import io.millrace.v1.DeleteAclsRequest;
import io.millrace.v1.DeleteAclsResponse;
import io.millrace.v1.ListAclsRequest;
import io.millrace.v1.ListAclsResponse;
import io.millrace.v1.ListCredentialsRequest;
import io.millrace.v1.ListCredentialsResponse;
import io.millrace.v1.ListQuotasRequest;
import io.millrace.v1.ListQuotasResponse;
import io.millrace.v1.SecurityServiceGrpc;

/** millrace.v1.SecurityService. */
final class SecurityService extends SecurityServiceGrpc.SecurityServiceImplBase {
    private final SecurityServices security;
    private final GrpcCalls calls;

    SecurityService(SecurityServices security, GrpcCalls calls) {
        this.security = security;
        this.calls = calls;
    }

    @Override
    public void listAcls(ListAclsRequest request, StreamObserver<ListAclsResponse> replies) {
        calls.answer(replies, call -> {
            var reply = ListAclsResponse.newBuilder();
            valueOrThrow(security.acls().list(call.permissions(), SecurityMessages.filter(request.getSelector())))
                    .forEach(acl -> reply.addAcls(SecurityMessages.entry(acl)));
            return completedFuture(reply.build());
        });
    }

    @Override
    public void createAcls(CreateAclsRequest request, StreamObserver<CreateAclsResponse> replies) {
        calls.answer(
                replies,
                call -> security.acls()
                        .create(
                                call.permissions(),
                                request.getAclsList().stream()
                                        .map(SecurityMessages::acl)
                                        .toList(),
                                call.timeoutMs())
                        .thenApply(
                                outcome -> valueOrThrow(outcome.map(done -> CreateAclsResponse.getDefaultInstance()))));
    }

    @Override
    public void deleteAcls(DeleteAclsRequest request, StreamObserver<DeleteAclsResponse> replies) {
        calls.answer(
                replies,
                call -> security.acls()
                        .delete(
                                call.permissions(),
                                request.getSelectorsList().stream()
                                        .map(SecurityMessages::filter)
                                        .toList(),
                                call.timeoutMs())
                        .thenApply(outcome -> {
                            var reply = DeleteAclsResponse.newBuilder();
                            valueOrThrow(outcome)
                                    .forEach(each -> valueOrThrow(each)
                                            .forEach(acl -> reply.addDeleted(SecurityMessages.entry(acl))));
                            return reply.build();
                        }));
    }

    @Override
    public void listCredentials(ListCredentialsRequest request, StreamObserver<ListCredentialsResponse> replies) {
        calls.answer(
                replies,
                call -> completedFuture(SecurityMessages.credentials(
                        valueOrThrow(security.credentials().list(call.permissions())))));
    }

    @Override
    public void alterCredentials(AlterCredentialsRequest request, StreamObserver<AlterCredentialsResponse> replies) {
        calls.answer(
                replies,
                call -> security.credentials()
                        .alter(
                                call.permissions(),
                                request.getChangesList().stream()
                                        .map(SecurityMessages::change)
                                        .toList(),
                                call.timeoutMs())
                        .thenApply(outcome ->
                                valueOrThrow(outcome.map(done -> AlterCredentialsResponse.getDefaultInstance()))));
    }

    @Override
    public void listQuotas(ListQuotasRequest request, StreamObserver<ListQuotasResponse> replies) {
        calls.answer(
                replies,
                call -> completedFuture(SecurityMessages.quotas(
                        valueOrThrow(security.quotaAdmin().list(call.permissions())))));
    }

    @Override
    public void alterQuota(AlterQuotaRequest request, StreamObserver<AlterQuotaResponse> replies) {
        calls.answer(
                replies,
                call -> security.quotaAdmin()
                        .alter(
                                call.permissions(),
                                Outcome.ok(SecurityMessages.entity(request.getSubject())),
                                SecurityMessages.edits(request),
                                false,
                                call.timeoutMs())
                        .thenApply(
                                outcome -> valueOrThrow(outcome.map(done -> AlterQuotaResponse.getDefaultInstance()))));
    }
}
