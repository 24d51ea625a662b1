package io.millrace.core.security;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.audit.AuditEvent;
import io.millrace.metadata.access.AccessImage;
import io.millrace.metadata.access.ScramUser;
import io.millrace.metadata.image.AccessRecord.CredentialChanged;
import io.millrace.security.SaslMechanism;
import io.millrace.security.Scram;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Lists, sets and deletes SCRAM credentials (KIP-554). No password reaches a broker: the client salts it. */
public final class CredentialAdmin {
    private static final int MAX_SALT_BYTES = 256;

    private final AccessStore changes;

    CredentialAdmin(AccessStore changes) {
        this.changes = changes;
    }

    /** The record that sets a credential. */
    public static Outcome<CredentialChanged> toSet(
            String user, @Nullable SaslMechanism mechanism, int iterations, byte[] salt, byte[] saltedPassword) {
        return toDelete(user, mechanism).flatMap(deletion -> {
            var scram = new Scram(deletion.user().mechanism());
            if (iterations < Scram.MIN_ITERATIONS || iterations > Scram.MAX_ITERATIONS) {
                return unacceptable("A credential has from " + Scram.MIN_ITERATIONS + " to " + Scram.MAX_ITERATIONS
                        + " iterations.");
            }
            if (salt.length == 0 || salt.length > MAX_SALT_BYTES || saltedPassword.length != scram.keyBytes()) {
                return unacceptable("A salt has from 1 to " + MAX_SALT_BYTES + " bytes, and a salted password "
                        + scram.keyBytes() + ".");
            }
            return Outcome.ok(
                    new CredentialChanged(deletion.user(), scram.credential(saltedPassword, salt, iterations)));
        });
    }

    /** The record that deletes a credential. */
    public static Outcome<CredentialChanged> toDelete(String user, @Nullable SaslMechanism mechanism) {
        if (!AccessStore.fits(user)) {
            return unacceptable("A user's name has from 1 to " + AccessStore.MAX_NAME_BYTES + " bytes.");
        }
        return mechanism != null && mechanism.isScram()
                ? Outcome.ok(new CredentialChanged(new ScramUser(user, mechanism), null))
                : Outcome.refused(
                        ErrorCode.UNSUPPORTED_SASL_MECHANISM, "A credential is for SCRAM-SHA-256 or SCRAM-SHA-512.");
    }

    /** The iterations of each user's credentials, in order of name. */
    public Outcome<Map<String, Map<SaslMechanism, Integer>>> list(Permissions permissions) {
        return permissions.toDescribeCluster().map(allowed -> {
            var users = new TreeMap<String, Map<SaslMechanism, Integer>>();
            changes.known()
                    .credentials()
                    .forEach((user, credential) -> users.computeIfAbsent(
                                    user.name(), name -> new EnumMap<>(SaslMechanism.class))
                            .put(user.mechanism(), credential.iterations()));
            return users;
        });
    }

    /** Makes all of the changes, or none. */
    public CompletableFuture<Outcome<Done>> alter(
            Permissions permissions, List<Outcome<CredentialChanged>> wanted, int timeoutMs) {
        Outcome<Done> checked = permissions.toAlterCluster();
        var users = new HashSet<ScramUser>();
        for (Outcome<CredentialChanged> each : wanted) {
            checked = checked.and(each)
                    .flatMap(change -> users.add(change.user())
                            ? Done.OK
                            : Outcome.refused(
                                    ErrorCode.DUPLICATE_RESOURCE, "The request names a credential more than once."));
        }
        return AuditEvent.after(
                checked.then(() -> changes.current(timeoutMs))
                        .thenCompose(access -> access.then(() -> alterIn(
                                access.value(),
                                wanted.stream().map(Outcome::value).toList(),
                                timeoutMs))),
                outcome -> AccessAudit.ofCredentials(permissions, wanted, outcome.error()));
    }

    private CompletableFuture<Outcome<Done>> alterIn(
            AccessImage access, List<CredentialChanged> records, int timeoutMs) {
        for (CredentialChanged record : records) {
            if (record.credential() == null && !access.credentials().containsKey(record.user())) {
                return CompletableFuture.completedFuture(Outcome.refused(
                        ErrorCode.RESOURCE_NOT_FOUND,
                        "User " + Text.quote(record.user().name()) + " has no "
                                + record.user().mechanism() + " credential."));
            }
        }
        return changes.commit(records, timeoutMs);
    }

    private static <T> Outcome<T> unacceptable(String reason) {
        return Outcome.refused(ErrorCode.UNACCEPTABLE_CREDENTIAL, reason);
    }
}
