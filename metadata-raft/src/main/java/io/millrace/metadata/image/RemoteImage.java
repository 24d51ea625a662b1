package io.millrace.metadata.image;

import io.millrace.metadata.image.RemoteRecord.RemoteLogChanged;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.UUID;
import org.pcollections.TreePMap;

/** The part of the metadata that describes the object store. */
public record RemoteImage(
        TreePMap<PartitionId, RemoteLog> logs,
        long segmentCount,
        long sizeBytes,
        StoreClaim claim,
        BackupState backups,
        RestoreState restore) {
    static final RemoteImage EMPTY =
            new RemoteImage(TreePMap.empty(), 0, 0, StoreClaim.NONE, BackupState.NONE, RestoreState.NONE);

    public RemoteLog log(PartitionId id) {
        return logs.getOrDefault(id, RemoteLog.EMPTY);
    }

    /** A topic's logs, by partition. */
    public SortedMap<PartitionId, RemoteLog> logsOf(UUID topicId) {
        return logs.subMap(new PartitionId(topicId, 0), new PartitionId(topicId, Integer.MAX_VALUE));
    }

    RemoteImage with(RemoteLogChanged change) {
        RemoteLog before = log(change.id());
        RemoteLog after = before.apply(change);
        return counted(logs.plus(change.id(), after), before, after);
    }

    RemoteImage with(StoreClaim newClaim) {
        return new RemoteImage(logs, segmentCount, sizeBytes, newClaim, backups, restore);
    }

    RemoteImage with(BackupState newBackups) {
        return new RemoteImage(logs, segmentCount, sizeBytes, claim, newBackups, restore);
    }

    RemoteImage with(RestoreState newRestore) {
        return new RemoteImage(logs, segmentCount, sizeBytes, claim, backups, newRestore);
    }

    RemoteImage without(UUID topicId) {
        RemoteImage rest = this;
        for (Map.Entry<PartitionId, RemoteLog> log : logsOf(topicId).entrySet()) {
            rest = rest.counted(rest.logs.minus(log.getKey()), log.getValue(), RemoteLog.EMPTY);
        }
        return rest;
    }

    List<MetadataRecord> toRecords() {
        var records = new ArrayList<MetadataRecord>();
        if (!claim.equals(StoreClaim.NONE)) {
            records.add(new RemoteRecord.StoreClaimChanged(claim));
        }
        if (!backups.equals(BackupState.NONE)) {
            records.add(new RemoteRecord.BackupsChanged(backups));
        }
        if (restore.exists()) {
            records.add(new RemoteRecord.RestoreChanged(restore));
        }
        logs.forEach((id, log) -> records.add(log.toRecord(id)));
        return records;
    }

    private RemoteImage counted(TreePMap<PartitionId, RemoteLog> newLogs, RemoteLog before, RemoteLog after) {
        return new RemoteImage(
                newLogs,
                segmentCount + after.segments().size() - before.segments().size(),
                sizeBytes + after.sizeBytes() - before.sizeBytes(),
                claim,
                backups,
                restore);
    }
}
