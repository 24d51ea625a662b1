package io.millrace.grpc.services;

import io.millrace.common.Outcome;
import io.millrace.core.call.RefusedException;
import io.millrace.core.security.AclFilter;
import io.millrace.core.security.CredentialAdmin;
import io.millrace.core.security.QuotaAdmin;
import io.millrace.metadata.access.Acl;
import io.millrace.metadata.access.QuotaEntity;
import io.millrace.metadata.access.QuotaEntity.Part;
import io.millrace.metadata.access.QuotaKind;
import io.millrace.metadata.image.AccessRecord.CredentialChanged;
import io.millrace.security.SaslMechanism;
import io.millrace.v1.AclEntry;
import io.millrace.v1.AclSelector;
import io.millrace.v1.AlterQuotaRequest;
import io.millrace.v1.CredentialChange;
import io.millrace.v1.ListCredentialsResponse;
import io.millrace.v1.ListQuotasResponse;
import io.millrace.v1.QuotaListing;
import io.millrace.v1.QuotaSubject;
import io.millrace.v1.SaltedPassword;
import io.millrace.v1.ScramMechanism;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Converts ACLs, credentials and quotas to and from the security service's messages. */
final class SecurityMessages {
    private SecurityMessages() {}

    /** Throws the status that ends the call if it is malformed. */
    static AclFilter filter(AclSelector selector) {
        var filter = new AclFilter(
                orAny(selector.getResourceTypeValue()),
                selector.hasResourceName() ? selector.getResourceName() : null,
                orAny(selector.getPatternTypeValue()),
                selector.hasPrincipal() ? selector.getPrincipal() : null,
                selector.hasHost() ? selector.getHost() : null,
                orAny(selector.getOperationValue()),
                orAny(selector.getPermissionValue()));
        return RefusedException.valueOrThrow(filter.check().map(valid -> filter));
    }

    /** Throws the status that ends the call if it is malformed. */
    static Acl acl(AclEntry entry) {
        return RefusedException.valueOrThrow(new AclFilter(
                        entry.getResourceTypeValue(),
                        entry.getResourceName(),
                        entry.getPatternTypeValue(),
                        entry.getPrincipal(),
                        entry.getHost(),
                        entry.getOperationValue(),
                        entry.getPermissionValue())
                .toAcl());
    }

    static AclEntry entry(Acl acl) {
        return AclEntry.newBuilder()
                .setResourceTypeValue(acl.pattern().type().code())
                .setResourceName(acl.pattern().name())
                .setPatternTypeValue(AclFilter.patternTypeOf(acl.pattern()))
                .setPrincipal(acl.principal())
                .setHost(acl.host())
                .setOperationValue(acl.operation().code())
                .setPermissionValue(AclFilter.permissionOf(acl))
                .build();
    }

    static Outcome<CredentialChanged> change(CredentialChange change) {
        SaslMechanism mechanism = switch (change.getMechanism()) {
            case SCRAM_MECHANISM_SHA_256 -> SaslMechanism.SCRAM_SHA_256;
            case SCRAM_MECHANISM_SHA_512 -> SaslMechanism.SCRAM_SHA_512;
            case SCRAM_MECHANISM_UNSPECIFIED, UNRECOGNIZED -> null;
        };
        SaltedPassword password = change.getPassword();
        return change.hasPassword()
                ? CredentialAdmin.toSet(
                        change.getUser(),
                        mechanism,
                        password.getIterations(),
                        password.getSalt().toByteArray(),
                        password.getKey().toByteArray())
                : CredentialAdmin.toDelete(change.getUser(), mechanism);
    }

    static ListCredentialsResponse credentials(Map<String, Map<SaslMechanism, Integer>> users) {
        var response = ListCredentialsResponse.newBuilder();
        users.forEach((user, own) -> own.forEach((mechanism, iterations) -> response.addCredentialsBuilder()
                .setUser(user)
                .setMechanism(
                        mechanism == SaslMechanism.SCRAM_SHA_256
                                ? ScramMechanism.SCRAM_MECHANISM_SHA_256
                                : ScramMechanism.SCRAM_MECHANISM_SHA_512)
                .setIterations(iterations)));
        return response.build();
    }

    static QuotaEntity entity(QuotaSubject subject) {
        return new QuotaEntity(
                part(subject.hasUser(), subject.getUser(), subject.getDefaultUser()),
                part(subject.hasClientId(), subject.getClientId(), subject.getDefaultClientId()),
                part(subject.hasIp(), subject.getIp(), subject.getDefaultIp()));
    }

    static List<QuotaAdmin.Edit> edits(AlterQuotaRequest request) {
        var rates = new LinkedHashMap<String, Double>();
        request.getSetMap().forEach((key, rate) -> rates.put(key, rate.doubleValue()));
        rates.putAll(request.getSetFractionalMap());
        return Stream.concat(
                        rates.entrySet().stream().map(rate -> new QuotaAdmin.Edit(rate.getKey(), rate.getValue())),
                        request.getDeleteList().stream().map(key -> new QuotaAdmin.Edit(key, null)))
                .toList();
    }

    static ListQuotasResponse quotas(Map<QuotaEntity, Map<QuotaKind, Double>> quotas) {
        var response = ListQuotasResponse.newBuilder();
        quotas.forEach((entity, rates) -> {
            QuotaListing.Builder listing = response.addQuotasBuilder().setSubject(subject(entity));
            rates.forEach((kind, rate) -> {
                if (rate == Math.rint(rate)) {
                    listing.putRates(kind.key(), rate.longValue());
                } else {
                    listing.putFractionalRates(kind.key(), rate);
                }
            });
        });
        return response.build();
    }

    private static QuotaSubject.Builder subject(QuotaEntity entity) {
        var subject = QuotaSubject.newBuilder();
        if (entity.user().name() != null) {
            subject.setUser(entity.user().name());
        } else if (entity.user().isPresent()) {
            subject.setDefaultUser(true);
        }
        if (entity.clientId().name() != null) {
            subject.setClientId(entity.clientId().name());
        } else if (entity.clientId().isPresent()) {
            subject.setDefaultClientId(true);
        }
        if (entity.ip().name() != null) {
            subject.setIp(entity.ip().name());
        } else if (entity.ip().isPresent()) {
            subject.setDefaultIp(true);
        }
        return subject;
    }

    private static Part part(boolean isNamed, String name, boolean isDefault) {
        if (isNamed) {
            return Part.of(name);
        }
        return isDefault ? Part.DEFAULT : Part.ABSENT;
    }

    private static int orAny(int number) {
        return number == 0 ? AclFilter.ANY : number;
    }
}
