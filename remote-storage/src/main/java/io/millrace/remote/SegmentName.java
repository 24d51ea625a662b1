package io.millrace.remote;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RemoteLog;
import io.millrace.metadata.image.RemoteSegment;

/** What the key of a segment's object says. */
public record SegmentName(PartitionId id, long baseOffset, long endOffset, long sequence, long nonce) {
    public static SegmentName of(PartitionId id, RemoteSegment segment) {
        return new SegmentName(id, segment.baseOffset(), segment.endOffset(), segment.sequence(), segment.nonce());
    }

    /** Whether no image from this one on has the object among its remote segments. False if it lacks the partition. */
    public boolean isOrphanIn(ClusterImage image) {
        RemoteLog log = image.remote().log(id);
        RemoteSegment segment = log.holding(baseOffset);
        boolean isListed = segment != null && equals(of(id, segment));
        return image.partition(id) != null && !(isListed || log.mayAdd(sequence, endOffset));
    }
}
