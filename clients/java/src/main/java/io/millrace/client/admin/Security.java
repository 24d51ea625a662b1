package io.millrace.client.admin;

import static io.millrace.client.internal.ClientFutures.offLoop;

import com.google.protobuf.ByteString;
import io.millrace.client.internal.ClientProperties;
import io.millrace.client.internal.ClusterClient;
import io.millrace.security.SaslMechanism;
import io.millrace.security.Scram;
import io.millrace.v1.AclEntry;
import io.millrace.v1.AclSelector;
import io.millrace.v1.AlterCredentialsRequest;
import io.millrace.v1.AlterQuotaRequest;
import io.millrace.v1.CreateAclsRequest;
import io.millrace.v1.CredentialChange;
import io.millrace.v1.CredentialListing;
import io.millrace.v1.DeleteAclsRequest;
import io.millrace.v1.DeleteAclsResponse;
import io.millrace.v1.ListAclsRequest;
import io.millrace.v1.ListAclsResponse;
import io.millrace.v1.ListCredentialsRequest;
import io.millrace.v1.ListCredentialsResponse;
import io.millrace.v1.ListQuotasRequest;
import io.millrace.v1.ListQuotasResponse;
import io.millrace.v1.QuotaListing;
import io.millrace.v1.QuotaSubject;
import io.millrace.v1.SaltedPassword;
import io.millrace.v1.ScramMechanism;
import io.millrace.v1.SecurityServiceGrpc;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Manages ACLs, SCRAM credentials and quotas. */
public final class Security {
    private final ClusterClient link;

    Security(ClusterClient link) {
        this.link = link;
    }

    /** Salts a password for {@link #alterCredentials}, so that it never reaches a broker. Takes some milliseconds. */
    public static CredentialChange password(String user, ScramMechanism mechanism, String password, int iterations) {
        ClientProperties.require(!password.isEmpty(), "A password cannot be empty");
        ClientProperties.require(
                iterations >= Scram.MIN_ITERATIONS && iterations <= Scram.MAX_ITERATIONS,
                "A credential has from " + Scram.MIN_ITERATIONS + " to " + Scram.MAX_ITERATIONS + " iterations");
        var scram = new Scram(
                mechanism == ScramMechanism.SCRAM_MECHANISM_SHA_256
                        ? SaslMechanism.SCRAM_SHA_256
                        : SaslMechanism.SCRAM_SHA_512);
        byte[] salt = Scram.randomBytes();
        return CredentialChange.newBuilder()
                .setUser(user)
                .setMechanism(mechanism)
                .setPassword(SaltedPassword.newBuilder()
                        .setSalt(ByteString.copyFrom(salt))
                        .setIterations(iterations)
                        .setKey(ByteString.copyFrom(scram.saltedPassword(password, salt, iterations))))
                .build();
    }

    /** The ACLs that match every field that is set in the selector, sorted by resource. */
    public CompletableFuture<List<AclEntry>> acls(AclSelector selector) {
        var request = ListAclsRequest.newBuilder().setSelector(selector).build();
        return offLoop(
                link.call(SecurityServiceGrpc.getListAclsMethod(), request).thenApply(ListAclsResponse::getAclsList));
    }

    /** An ACL that exists already is not an error. If one is malformed, none is created. */
    public CompletableFuture<Void> createAcls(Collection<AclEntry> acls) {
        var request = CreateAclsRequest.newBuilder().addAllAcls(acls).build();
        return offLoop(
                link.call(SecurityServiceGrpc.getCreateAclsMethod(), request).thenAccept(reply -> {}));
    }

    /** Returns the ACLs that were deleted. */
    public CompletableFuture<List<AclEntry>> deleteAcls(Collection<AclSelector> selectors) {
        var request = DeleteAclsRequest.newBuilder().addAllSelectors(selectors).build();
        return offLoop(link.callAtMostOnce(SecurityServiceGrpc.getDeleteAclsMethod(), request)
                .thenApply(DeleteAclsResponse::getDeletedList));
    }

    /** Sorted by user. */
    public CompletableFuture<List<CredentialListing>> credentials() {
        return offLoop(
                link.call(SecurityServiceGrpc.getListCredentialsMethod(), ListCredentialsRequest.getDefaultInstance())
                        .thenApply(ListCredentialsResponse::getCredentialsList));
    }

    /** Makes all of the changes, or none. One without a password deletes the credential. */
    public CompletableFuture<Void> alterCredentials(Collection<CredentialChange> changes) {
        var request =
                AlterCredentialsRequest.newBuilder().addAllChanges(changes).build();
        return offLoop(link.callAtMostOnce(SecurityServiceGrpc.getAlterCredentialsMethod(), request)
                .thenAccept(reply -> {}));
    }

    public CompletableFuture<List<QuotaListing>> quotas() {
        return offLoop(link.call(SecurityServiceGrpc.getListQuotasMethod(), ListQuotasRequest.getDefaultInstance())
                .thenApply(ListQuotasResponse::getQuotasList));
    }

    /**
     * Sets and deletes quotas, each of which applies at each broker. Users and client ids have {@code
     * producer_byte_rate}, {@code consumer_byte_rate}, {@code request_percentage} and {@code controller_mutation_rate}.
     * IP addresses have {@code connection_creation_rate}.
     */
    public CompletableFuture<Void> alterQuota(QuotaSubject subject, Map<String, Long> set, Collection<String> delete) {
        return alterQuota(AlterQuotaRequest.newBuilder()
                .setSubject(subject)
                .putAllSet(set)
                .addAllDelete(delete));
    }

    /** Like {@link #alterQuota}, for values that need not be whole numbers, such as a request percentage of 0.5. */
    public CompletableFuture<Void> alterFractionalQuota(
            QuotaSubject subject, Map<String, Double> set, Collection<String> delete) {
        var request = AlterQuotaRequest.newBuilder()
                .setSubject(subject)
                .putAllSetFractional(set)
                .addAllDelete(delete);
        // A broker of release 0.1.0 reads only this field, and must refuse a key that it does not know.
        set.forEach((key, rate) -> request.putSet(key, rate.longValue()));
        return alterQuota(request);
    }

    private CompletableFuture<Void> alterQuota(AlterQuotaRequest.Builder request) {
        return offLoop(link.call(SecurityServiceGrpc.getAlterQuotaMethod(), request.build())
                .thenAccept(reply -> {}));
    }
}
