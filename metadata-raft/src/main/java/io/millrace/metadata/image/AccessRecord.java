package io.millrace.metadata.image;

import io.millrace.metadata.access.AccessImage;
import io.millrace.metadata.access.Acl;
import io.millrace.metadata.access.QuotaEntity;
import io.millrace.metadata.access.QuotaKind;
import io.millrace.metadata.access.ScramUser;
import io.millrace.metadata.features.FeatureLevel;
import io.millrace.security.ScramCredential;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A change to an ACL, a SCRAM credential or a client quota. */
public sealed interface AccessRecord extends MetadataRecord {
    AccessImage applyTo(AccessImage before);

    /** Applies the access records in the list to an empty image, and ignores other records. */
    static AccessImage build(List<MetadataRecord> records) {
        AccessImage access = AccessImage.EMPTY;
        for (MetadataRecord record : records) {
            access = record instanceof AccessRecord change ? change.applyTo(access) : access;
        }
        return access;
    }

    /** The records that rebuild {@code access} from an empty image. */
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
        public int requiredLevel() {
            return FeatureLevel.V1;
        }

        @Override
        public AccessImage applyTo(AccessImage before) {
            return before.with(acl, isPresent);
        }
    }

    /** A null credential removes the user's credential. */
    record CredentialChanged(ScramUser user, @Nullable ScramCredential credential) implements AccessRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }

        @Override
        public int requiredLevel() {
            return FeatureLevel.V1;
        }

        @Override
        public AccessImage applyTo(AccessImage before) {
            return before.with(user, credential);
        }
    }

    /** A rate of 0 removes the quota. */
    record QuotaChanged(QuotaEntity entity, QuotaKind kind, double rate) implements AccessRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }

        @Override
        public int requiredLevel() {
            return kind.isByteRate() && !entity.ip().isPresent() ? FeatureLevel.V1 : FeatureLevel.V2;
        }

        @Override
        public AccessImage applyTo(AccessImage before) {
            return before.with(entity, kind, rate);
        }
    }
}
