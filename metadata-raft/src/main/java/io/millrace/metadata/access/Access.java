package io.millrace.metadata.access;

import io.millrace.security.ScramCredential;
import org.jspecify.annotations.Nullable;
import org.pcollections.TreePMap;

/** The part of an image that is about users. Immutable. */
public record Access(
        Acls acls,
        TreePMap<ScramUser, ScramCredential> credentials,
        TreePMap<QuotaEntity, TreePMap<QuotaKind, Long>> quotas) {
    public static final Access EMPTY = new Access(Acls.NONE, TreePMap.empty(), TreePMap.empty());

    /** In bytes a second; 0 if this very entity has none. */
    public long quota(QuotaEntity entity, QuotaKind kind) {
        return quotas.getOrDefault(entity, TreePMap.empty()).getOrDefault(kind, 0L);
    }

    public Access with(Acl acl, boolean isPresent) {
        return new Access(acls.with(acl, isPresent), credentials, quotas);
    }

    public Access with(ScramUser user, @Nullable ScramCredential credential) {
        return new Access(
                acls, credential == null ? credentials.minus(user) : credentials.plus(user, credential), quotas);
    }

    public Access with(QuotaEntity entity, QuotaKind kind, long bytesPerSecond) {
        TreePMap<QuotaKind, Long> own = quotas.getOrDefault(entity, TreePMap.empty());
        own = bytesPerSecond == 0 ? own.minus(kind) : own.plus(kind, bytesPerSecond);
        return new Access(acls, credentials, own.isEmpty() ? quotas.minus(entity) : quotas.plus(entity, own));
    }
}
