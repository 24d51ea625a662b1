package io.millrace.kafka.apis.security;

import static java.util.Objects.requireNonNullElse;

import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.security.CredentialAdmin;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.AlterUserScramCredentialsRequest;
import io.millrace.kafka.messages.AlterUserScramCredentialsResponse;
import io.millrace.kafka.messages.AlterUserScramCredentialsResponse.AlterUserScramCredentialsResult;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.DescribeUserScramCredentialsRequest;
import io.millrace.kafka.messages.DescribeUserScramCredentialsRequest.UserName;
import io.millrace.kafka.messages.DescribeUserScramCredentialsResponse;
import io.millrace.kafka.messages.DescribeUserScramCredentialsResponse.CredentialInfo;
import io.millrace.kafka.messages.DescribeUserScramCredentialsResponse.DescribeUserScramCredentialsResult;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.metadata.image.AccessRecord.CredentialChanged;
import io.millrace.security.SaslMechanism;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lists, sets and deletes SCRAM credentials (KIP-554). Each user succeeds or fails alone. */
public final class CredentialHandlers {
    private static final byte SHA_256 = 1;
    private static final byte SHA_512 = 2;

    private record Change(String user, Outcome<CredentialChanged> record) {}

    private final CredentialAdmin admin;

    public CredentialHandlers(CredentialAdmin admin) {
        this.admin = admin;
    }

    public void addTo(ApiTable table) {
        table.serveWhenShardHasTime(
                ApiKey.DESCRIBE_USER_SCRAM_CREDENTIALS, DescribeUserScramCredentialsRequest::read, this::describe);
        table.serve(ApiKey.ALTER_USER_SCRAM_CREDENTIALS, AlterUserScramCredentialsRequest::read, this::alter);
    }

    private CompletableFuture<KafkaResponse> describe(
            DescribeUserScramCredentialsRequest request, RequestContext context) {
        Outcome<Map<String, Map<SaslMechanism, Integer>>> all = admin.list(context.permissions());
        List<UserName> users = requireNonNullElse(request.users(), List.of());
        Collection<String> names = users.isEmpty()
                ? all.orElse(Map.of()).keySet()
                : users.stream().map(UserName::name).toList();
        var found = new LinkedHashMap<String, Outcome<Map<SaslMechanism, Integer>>>();
        for (String name : names) {
            found.merge(name, all.flatMap(known -> credentialsOf(name, known)), (first, second) -> all.and(repeated()));
        }
        return KafkaResponse.now(new DescribeUserScramCredentialsResponse()
                .errorCode(all.error().kafkaCode())
                .errorMessage(KafkaErrors.message(all))
                .results(found.entrySet().stream()
                        .map(each -> result(each.getValue()).user(each.getKey()))
                        .toList()));
    }

    private CompletableFuture<KafkaResponse> alter(AlterUserScramCredentialsRequest request, RequestContext context) {
        Stream<Change> changes = Stream.concat(
                request.deletions().stream()
                        .map(each -> new Change(
                                each.name(), CredentialAdmin.toDelete(each.name(), mechanism(each.mechanism())))),
                request.upsertions().stream()
                        .map(each -> new Change(
                                each.name(),
                                CredentialAdmin.toSet(
                                        each.name(),
                                        mechanism(each.mechanism()),
                                        each.iterations(),
                                        each.salt(),
                                        each.saltedPassword()))));
        var byUser = new LinkedHashMap<String, Outcome<CredentialChanged>>();
        changes.forEach(change -> byUser.merge(change.user(), change.record(), (first, second) -> repeated()));
        return Futures.map(
                        List.copyOf(byUser.entrySet()),
                        each -> admin.alter(context.permissions(), List.of(each.getValue()), ApiHandler.NO_TIMEOUT)
                                .thenApply(outcome -> new AlterUserScramCredentialsResult()
                                        .user(each.getKey())
                                        .errorCode(outcome.error().kafkaCode())
                                        .errorMessage(KafkaErrors.message(outcome))))
                .thenApply(results -> KafkaResponse.of(new AlterUserScramCredentialsResponse().results(results)));
    }

    private static Outcome<Map<SaslMechanism, Integer>> credentialsOf(
            String user, Map<String, Map<SaslMechanism, Integer>> known) {
        Map<SaslMechanism, Integer> own = known.get(user);
        return own == null
                ? Outcome.refused(ErrorCode.RESOURCE_NOT_FOUND, "This user has no credential.")
                : Outcome.ok(own);
    }

    private static DescribeUserScramCredentialsResult result(Outcome<Map<SaslMechanism, Integer>> found) {
        return new DescribeUserScramCredentialsResult()
                .errorCode(found.error().kafkaCode())
                .errorMessage(KafkaErrors.message(found))
                .credentialInfos(found.orElse(Map.of()).entrySet().stream()
                        .map(each -> new CredentialInfo()
                                .mechanism(each.getKey() == SaslMechanism.SCRAM_SHA_256 ? SHA_256 : SHA_512)
                                .iterations(each.getValue()))
                        .toList());
    }

    private static @Nullable SaslMechanism mechanism(byte code) {
        return switch (code) {
            case SHA_256 -> SaslMechanism.SCRAM_SHA_256;
            case SHA_512 -> SaslMechanism.SCRAM_SHA_512;
            default -> null;
        };
    }

    private static <T> Outcome<T> repeated() {
        return Outcome.refused(ErrorCode.DUPLICATE_RESOURCE, "The request names this user more than once.");
    }
}
