package io.millrace.metadata.image;

/**
 * One object in the object store: a partition's batches between two offsets, and their index.
 *
 * @param sequence see {@link RemoteLog#sequence}. With the nonce, it gives each attempt at an upload a name of its own
 * @param lastEpoch the leader epoch of the last batch
 * @param maxTimestamp -1 if no record has a timestamp
 * @param newestMs the time by which retention goes
 * @param cleanedOffset how far the log was compacted when the segment was copied from it
 * @param isProvisional whether it reaches beyond what was the last stable offset. Its index may then lack aborted
 *     transactions, so no consumer reads it, and the next upload replaces it
 */
public record RemoteSegment(
        long baseOffset,
        long endOffset,
        long sequence,
        long nonce,
        int dataBytes,
        int indexBytes,
        int lastEpoch,
        long maxTimestamp,
        long newestMs,
        long cleanedOffset,
        boolean isProvisional) {}
