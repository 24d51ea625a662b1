package io.millrace.metadata.image;

import io.millrace.metadata.access.AccessImage;
import io.millrace.metadata.access.Acl;
import io.millrace.metadata.access.QuotaEntity;
import io.millrace.metadata.access.QuotaKind;
import io.millrace.metadata.access.ScramUser;
import io.millrace.security.ScramCredential;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A change to who may sign in, do what, and how fast. */
public sealed interface AccessRecord extends MetadataRecord {
    AccessImage applyTo(AccessImage before);

    /** What those among the records that are of this kind build from nothing. */
    static AccessImage build(List<MetadataRecord> records) {
        AccessImage access = AccessImage.EMPTY;
        for (MetadataRecord record : records) {
            access = record instanceof AccessRecord change ? change.applyTo(access) : access;
        }
        return access;
    }

    /** The records that build it from nothing. */
    static List<AccessRecord> allOf(AccessImage access) {
        var records = new ArrayList<AccessRecord>();
        access.acls().all().forEach(acl -> records.add(new AclChanged(acl, true)));
        access.credentials().forEach((user, credential) -> records.add(new CredentialChanged(user, credential)));
        access.quotas()
                .forEach((entity, own) ->
                        own.forEach((kind, rate) -> records.add(new QuotaChanged(entity, kind, rate))));
        return records;
    }

    record AclChanged(Acl acl, boolean isPresent) implements AccessRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }

        @Override
        public AccessImage applyTo(AccessImage before) {
            return before.with(acl, isPresent);
        }
    }

    /** Without a credential, the user's is removed. */
    record CredentialChanged(ScramUser user, @Nullable ScramCredential credential) implements AccessRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }

        @Override
        public AccessImage applyTo(AccessImage before) {
            return before.with(user, credential);
        }
    }

    /** A rate of 0 removes the quota. */
    record QuotaChanged(QuotaEntity entity, QuotaKind kind, long bytesPerSecond) implements AccessRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }

        @Override
        public AccessImage applyTo(AccessImage before) {
            return before.with(entity, kind, bytesPerSecond);
        }
    }
}
