package io.millrace.metadata.image;

import com.google.protobuf.ByteString;
import io.millrace.metadata.access.Acl;
import io.millrace.metadata.access.AclOperation;
import io.millrace.metadata.access.QuotaEntity;
import io.millrace.metadata.access.QuotaKind;
import io.millrace.metadata.access.ResourcePattern;
import io.millrace.metadata.access.ResourceType;
import io.millrace.metadata.access.ScramUser;
import io.millrace.metadata.proto.StoredAcl;
import io.millrace.metadata.proto.StoredCredential;
import io.millrace.metadata.proto.StoredQuota;
import io.millrace.metadata.proto.StoredRecord;
import io.millrace.security.SaslMechanism;
import io.millrace.security.ScramCredential;
import java.io.IOException;

/** ACLs, credentials and quotas, to and from their stored form. */
public final class AccessCodec {
    private AccessCodec() {}

    public static StoredRecord.Builder store(AccessRecord record) {
        return MetadataRecordEncoder.encode(record);
    }

    public static AccessRecord load(StoredRecord stored) throws IOException {
        return switch (stored.getKindCase()) {
            case ACL -> load(stored.getAcl());
            case CREDENTIAL -> load(stored.getCredential());
            case QUOTA -> load(stored.getQuota());
            default -> throw fromNewerRelease();
        };
    }

    static StoredAcl.Builder storeAcl(AccessRecord.AclChanged changed) {
        Acl acl = changed.acl();
        return StoredAcl.newBuilder()
                .setResourceType(acl.pattern().type().code())
                .setPrefixed(acl.pattern().isPrefix())
                .setResourceName(acl.pattern().name())
                .setPrincipal(acl.principal())
                .setHost(acl.host())
                .setOperation(acl.operation().code())
                .setAllows(acl.allows())
                .setRemoved(!changed.isPresent());
    }

    static StoredCredential.Builder storeCredential(AccessRecord.CredentialChanged changed) {
        var stored = StoredCredential.newBuilder()
                .setUser(changed.user().name())
                .setMechanism(changed.user().mechanism().toString());
        ScramCredential credential = changed.credential();
        return credential == null
                ? stored
                : stored.setIterations(credential.iterations())
                        .setSalt(ByteString.copyFrom(credential.salt()))
                        .setStoredKey(ByteString.copyFrom(credential.storedKey()))
                        .setServerKey(ByteString.copyFrom(credential.serverKey()));
    }

    static StoredQuota.Builder storeQuota(AccessRecord.QuotaChanged changed) {
        var stored = StoredQuota.newBuilder()
                .setKind(StoredQuota.Kind.valueOf(changed.kind().name()));
        if (changed.kind().isByteRate()) {
            stored.setBytesPerSecond((long) changed.rate());
        } else {
            stored.setRate(changed.rate());
        }
        if (changed.entity().ip().isPresent()) {
            stored.setIp(store(changed.entity().ip()));
        }
        if (changed.entity().user().isPresent()) {
            stored.setUser(store(changed.entity().user()));
        }
        if (changed.entity().clientId().isPresent()) {
            stored.setClientId(store(changed.entity().clientId()));
        }
        return stored;
    }

    private static StoredQuota.Part.Builder store(QuotaEntity.Part part) {
        var stored = StoredQuota.Part.newBuilder();
        return part.name() == null ? stored : stored.setName(part.name());
    }

    private static AccessRecord load(StoredAcl stored) throws IOException {
        ResourceType type = ResourceType.of(stored.getResourceType());
        AclOperation operation = AclOperation.of(stored.getOperation());
        if (type == null || operation == null) {
            throw fromNewerRelease();
        }
        var pattern = new ResourcePattern(type, stored.getPrefixed(), stored.getResourceName());
        return new AccessRecord.AclChanged(
                new Acl(pattern, stored.getPrincipal(), stored.getHost(), operation, stored.getAllows()),
                !stored.getRemoved());
    }

    private static AccessRecord load(StoredCredential stored) throws IOException {
        SaslMechanism mechanism = SaslMechanism.named(stored.getMechanism());
        if (mechanism == null || !mechanism.isScram()) {
            throw fromNewerRelease();
        }
        return new AccessRecord.CredentialChanged(
                new ScramUser(stored.getUser(), mechanism),
                stored.getIterations() == 0
                        ? null
                        : new ScramCredential(
                                stored.getSalt().toByteArray(),
                                stored.getIterations(),
                                stored.getStoredKey().toByteArray(),
                                stored.getServerKey().toByteArray()));
    }

    private static AccessRecord load(StoredQuota stored) throws IOException {
        if (stored.getKind() == StoredQuota.Kind.UNRECOGNIZED) {
            throw fromNewerRelease();
        }
        QuotaKind kind = QuotaKind.valueOf(stored.getKind().name());
        return new AccessRecord.QuotaChanged(
                new QuotaEntity(
                        load(stored.hasUser(), stored.getUser()),
                        load(stored.hasClientId(), stored.getClientId()),
                        load(stored.hasIp(), stored.getIp())),
                kind,
                kind.isByteRate() ? (double) stored.getBytesPerSecond() : stored.getRate());
    }

    private static QuotaEntity.Part load(boolean isPresent, StoredQuota.Part stored) {
        return new QuotaEntity.Part(isPresent, stored.hasName() ? stored.getName() : null);
    }

    private static IOException fromNewerRelease() {
        return new IOException("it has a kind of ACL, credential or quota that only a newer release knows");
    }
}
