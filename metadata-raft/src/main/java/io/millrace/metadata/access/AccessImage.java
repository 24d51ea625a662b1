package io.millrace.metadata.access;

import io.millrace.security.ScramCredential;
import org.jspecify.annotations.Nullable;
import org.pcollections.TreePMap;

/** The ACLs, SCRAM credentials and client quotas of a cluster image. Immutable. */
public record AccessImage(
        AclSet acls,
        TreePMap<ScramUser, ScramCredential> credentials,
        TreePMap<QuotaEntity, TreePMap<QuotaKind, Double>> quotas) {
    public static final AccessImage EMPTY = new AccessImage(AclSet.NONE, TreePMap.empty(), TreePMap.empty());

    /** 0 if exactly this entity has no quota. Defaults are not consulted. */
    public double quota(QuotaEntity entity, QuotaKind kind) {
        return quotas.getOrDefault(entity, TreePMap.empty()).getOrDefault(kind, 0.0);
    }

    public AccessImage with(Acl acl, boolean isPresent) {
        return new AccessImage(acls.with(acl, isPresent), credentials, quotas);
    }

    public AccessImage with(ScramUser user, @Nullable ScramCredential credential) {
        return new AccessImage(
                acls, credential == null ? credentials.minus(user) : credentials.plus(user, credential), quotas);
    }

    public AccessImage with(QuotaEntity entity, QuotaKind kind, double rate) {
        TreePMap<QuotaKind, Double> own = quotas.getOrDefault(entity, TreePMap.empty());
        own = rate == 0 ? own.minus(kind) : own.plus(kind, rate);
        return new AccessImage(acls, credentials, own.isEmpty() ? quotas.minus(entity) : quotas.plus(entity, own));
    }
}
