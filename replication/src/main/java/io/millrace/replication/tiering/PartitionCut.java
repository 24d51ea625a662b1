package io.millrace.replication.tiering;

import io.millrace.metadata.image.RemoteSegment;
import java.util.List;

/** A partition's part in a backup's cut: its offsets, and the remote segments that hold them. */
public record PartitionCut(long startOffset, long endOffset, List<RemoteSegment> segments) {}
