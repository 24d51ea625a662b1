package io.millrace.kafka.apis;

import static java.util.Objects.requireNonNullElse;

import io.millrace.core.security.CredentialAdmin;
import io.millrace.kafka.messages.AlterUserScramCredentialsRequest;
import io.millrace.kafka.messages.AlterUserScramCredentialsResponse;
import io.millrace.kafka.messages.AlterUserScramCredentialsResponse.AlterUserScramCredentialsResult;
import io.millrace.kafka.messages.DescribeUserScramCredentialsRequest;
import io.millrace.kafka.messages.DescribeUserScramCredentialsRequest.UserName;
import io.millrace.kafka.messages.DescribeUserScramCredentialsResponse;
import io.millrace.kafka.messages.DescribeUserScramCredentialsResponse.CredentialInfo;
import io.millrace.kafka.messages.DescribeUserScramCredentialsResponse.DescribeUserScramCredentialsResult;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.AccessRecord.CredentialChanged;
import io.millrace.security.Mechanism;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lists, sets and deletes SCRAM credentials. Each user succeeds or fails alone. */
final class CredentialHandlers {
    private static final byte SHA_256 = 1;
    private static final byte SHA_512 = 2;

    private record Change(String user, Outcome<CredentialChanged> record) {}

    private final CredentialAdmin admin;

    CredentialHandlers(CredentialAdmin admin) {
        this.admin = admin;
    }

    CompletableFuture<Reply> describe(DescribeUserScramCredentialsRequest request, Call call) {
        Outcome<Map<String, Map<Mechanism, Integer>>> all = admin.list(call.rights());
        List<UserName> users = requireNonNullElse(request.users(), List.of());
        Collection<String> names = users.isEmpty()
                ? all.orElse(Map.of()).keySet()
                : users.stream().map(UserName::name).toList();
        var found = new LinkedHashMap<String, Outcome<Map<Mechanism, Integer>>>();
        for (String name : names) {
            found.merge(name, all.flatMap(known -> credentialsOf(name, known)), (first, second) -> all.and(repeated()));
        }
        return Reply.now(new DescribeUserScramCredentialsResponse()
                .errorCode(all.error().kafkaCode())
                .errorMessage(Errors.message(all))
                .results(found.entrySet().stream()
                        .map(each -> result(each.getValue()).user(each.getKey()))
                        .toList()));
    }

    CompletableFuture<Reply> alter(AlterUserScramCredentialsRequest request, Call call) {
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
                        each -> admin.alter(call.rights(), List.of(each.getValue()), Handler.DEFAULT_TIMEOUT_MS)
                                .thenApply(outcome -> new AlterUserScramCredentialsResult()
                                        .user(each.getKey())
                                        .errorCode(outcome.error().kafkaCode())
                                        .errorMessage(Errors.message(outcome))))
                .thenApply(results -> Reply.of(new AlterUserScramCredentialsResponse().results(results)));
    }

    private static Outcome<Map<Mechanism, Integer>> credentialsOf(
            String user, Map<String, Map<Mechanism, Integer>> known) {
        Map<Mechanism, Integer> own = known.get(user);
        return own == null
                ? Outcome.refused(ErrorCode.RESOURCE_NOT_FOUND, "This user has no credential.")
                : Outcome.ok(own);
    }

    private static DescribeUserScramCredentialsResult result(Outcome<Map<Mechanism, Integer>> found) {
        return new DescribeUserScramCredentialsResult()
                .errorCode(found.error().kafkaCode())
                .errorMessage(Errors.message(found))
                .credentialInfos(found.orElse(Map.of()).entrySet().stream()
                        .map(each -> new CredentialInfo()
                                .mechanism(each.getKey() == Mechanism.SCRAM_SHA_256 ? SHA_256 : SHA_512)
                                .iterations(each.getValue()))
                        .toList());
    }

    private static @Nullable Mechanism mechanism(byte code) {
        return switch (code) {
            case SHA_256 -> Mechanism.SCRAM_SHA_256;
            case SHA_512 -> Mechanism.SCRAM_SHA_512;
            default -> null;
        };
    }

    private static <T> Outcome<T> repeated() {
        return Outcome.refused(ErrorCode.DUPLICATE_RESOURCE, "The request names this user more than once.");
    }
}
