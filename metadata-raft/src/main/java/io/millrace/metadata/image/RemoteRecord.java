package io.millrace.metadata.image;

import io.millrace.metadata.features.FeatureGate;
import java.util.List;

/** A change to what the cluster keeps in its object store. */
public sealed interface RemoteRecord extends MetadataRecord {
    @Override
    default int requiredLevel() {
        return FeatureGate.OBJECT_STORE.level();
    }

    /**
     * Drops the segments whose base offsets lie from {@code removedFrom} to below {@code removedTo}, adds others, and
     * drops those that end by the start offset. The other fields are those of the resulting {@link RemoteLog}.
     */
    record RemoteLogChanged(
            PartitionId id,
            long version,
            long sequence,
            boolean isTiered,
            long startOffset,
            long removedFrom,
            long removedTo,
            List<RemoteSegment> added)
            implements RemoteRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }
    }

    record BackupsChanged(BackupState backups) implements RemoteRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }
    }

    record RestoreChanged(RestoreState restore) implements RemoteRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }
    }

    record StoreClaimChanged(StoreClaim claim) implements RemoteRecord {
        @Override
        public void accept(Visitor visitor) {
            visitor.visit(this);
        }
    }
}
