package io.millrace.grpc.services;

import static io.millrace.core.call.RefusedException.valueOrThrow;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.grpc.stub.StreamObserver;
import io.millrace.common.Outcome;
import io.millrace.core.security.AclAdmin;
import io.millrace.core.security.CredentialAdmin;
import io.millrace.core.security.QuotaAdmin;
import io.millrace.grpc.call.GrpcCalls;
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

/** millrace.v1.SecurityService: ACLs, SCRAM credentials and client quotas. */
public final class SecurityService extends SecurityServiceGrpc.SecurityServiceImplBase {
    private final GrpcCalls calls;
    private final AclAdmin acls;
    private final CredentialAdmin credentials;
    private final QuotaAdmin quotas;

    public SecurityService(GrpcCalls calls, AclAdmin acls, CredentialAdmin credentials, QuotaAdmin quotas) {
        this.calls = calls;
        this.acls = acls;
        this.credentials = credentials;
        this.quotas = quotas;
    }

    @Override
    public void listAcls(ListAclsRequest request, StreamObserver<ListAclsResponse> responses) {
        calls.answer(
                responses,
                call -> completedFuture(acls.list(call.permissions(), SecurityMessages.filter(request.getSelector()))),
                found -> ListAclsResponse.newBuilder()
                        .addAllAcls(found.stream().map(SecurityMessages::entry).toList())
                        .build());
    }

    @Override
    public void createAcls(CreateAclsRequest request, StreamObserver<CreateAclsResponse> responses) {
        calls.answer(
                responses,
                call -> acls.create(
                        call.permissions(),
                        request.getAclsList().stream()
                                .map(SecurityMessages::acl)
                                .toList(),
                        call.timeoutMs()),
                done -> CreateAclsResponse.getDefaultInstance());
    }

    @Override
    public void deleteAcls(DeleteAclsRequest request, StreamObserver<DeleteAclsResponse> responses) {
        calls.answer(
                responses,
                call -> acls.delete(
                        call.permissions(),
                        request.getSelectorsList().stream()
                                .map(SecurityMessages::filter)
                                .toList(),
                        call.timeoutMs()),
                results -> {
                    var response = DeleteAclsResponse.newBuilder();
                    results.forEach(each ->
                            valueOrThrow(each).forEach(acl -> response.addDeleted(SecurityMessages.entry(acl))));
                    return response.build();
                });
    }

    @Override
    public void listCredentials(ListCredentialsRequest request, StreamObserver<ListCredentialsResponse> responses) {
        calls.answer(
                responses,
                call -> completedFuture(credentials.list(call.permissions())),
                SecurityMessages::credentials);
    }

    @Override
    public void alterCredentials(AlterCredentialsRequest request, StreamObserver<AlterCredentialsResponse> responses) {
        calls.answer(
                responses,
                call -> credentials.alter(
                        call.permissions(),
                        request.getChangesList().stream()
                                .map(SecurityMessages::change)
                                .toList(),
                        call.timeoutMs()),
                done -> AlterCredentialsResponse.getDefaultInstance());
    }

    @Override
    public void listQuotas(ListQuotasRequest request, StreamObserver<ListQuotasResponse> responses) {
        calls.answer(responses, call -> completedFuture(quotas.list(call.permissions())), SecurityMessages::quotas);
    }

    @Override
    public void alterQuota(AlterQuotaRequest request, StreamObserver<AlterQuotaResponse> responses) {
        calls.answer(
                responses,
                call -> quotas.alter(
                        call.permissions(),
                        Outcome.ok(SecurityMessages.entity(request.getSubject())),
                        SecurityMessages.edits(request),
                        false,
                        call.timeoutMs()),
                done -> AlterQuotaResponse.getDefaultInstance());
    }
}
