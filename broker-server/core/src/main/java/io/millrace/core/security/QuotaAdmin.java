package io.millrace.core.security;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.metadata.access.QuotaEntity;
import io.millrace.metadata.access.QuotaKind;
import io.millrace.metadata.image.AccessRecord;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Lists and changes client quotas (KIP-546). */
public final class QuotaAdmin {
    /** Without a value, the quota is removed. */
    public record Edit(String key, @Nullable Double value) {}

    private final AccessStore changes;

    QuotaAdmin(AccessStore changes) {
        this.changes = changes;
    }

    /** The rates are in bytes per second. */
    public Outcome<Map<QuotaEntity, Map<QuotaKind, Long>>> list(Permissions permissions) {
        return permissions
                .toDescribeClusterConfigs()
                .map(allowed -> Collections.unmodifiableMap(changes.known().quotas()));
    }

    /** Makes all of the edits, or none. */
    public CompletableFuture<Outcome<Done>> alter(
            Permissions permissions,
            Outcome<QuotaEntity> entity,
            List<Edit> edits,
            boolean validateOnly,
            int timeoutMs) {
        Outcome<List<AccessRecord>> records =
                permissions.toAlterClusterConfigs().and(entity).flatMap(named -> recordsFor(named, edits));
        return AccessAudit.ofQuota(permissions, entity, edits)
                .unless(validateOnly)
                .record(records.then(() -> changes.commit(validateOnly ? List.of() : records.value(), timeoutMs)));
    }

    private static Outcome<List<AccessRecord>> recordsFor(QuotaEntity entity, List<Edit> edits) {
        if (!entity.user().isPresent() && !entity.clientId().isPresent()) {
            return invalid("A quota is for a user, a client id, or both.");
        }
        // A client that gives no id has the empty one.
        if (!AccessStore.fits(entity.user().name())
                || !(AccessStore.fits(entity.clientId().name())
                        || "".equals(entity.clientId().name()))) {
            return invalid("A quota's names have from 1 to " + AccessStore.MAX_NAME_BYTES + " bytes.");
        }
        var records = new EnumMap<QuotaKind, AccessRecord>(QuotaKind.class);
        for (Edit edit : edits) {
            QuotaKind kind = QuotaKind.withKey(edit.key());
            Double value = edit.value();
            if (kind == null) {
                return invalid("The quotas are producer_byte_rate and consumer_byte_rate; there is no "
                        + Text.quote(edit.key()) + ".");
            }
            if (value != null && !(value >= 1 && value <= Long.MAX_VALUE && value == Math.rint(value))) {
                return invalid(
                        kind.key() + " must be a whole number of bytes a second, at least 1, not " + value + ".");
            }
            if (records.put(kind, new AccessRecord.QuotaChanged(entity, kind, value == null ? 0 : value.longValue()))
                    != null) {
                return invalid(kind.key() + " is named more than once.");
            }
        }
        return Outcome.ok(List.copyOf(records.values()));
    }

    private static <T> Outcome<T> invalid(String reason) {
        return Outcome.refused(ErrorCode.INVALID_REQUEST, reason);
    }
}
