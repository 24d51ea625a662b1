package io.millrace.storage.segment;

import io.millrace.records.RecordBatch;
import io.millrace.storage.io.PartitionDirectory;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * What recovery finds in one segment file.
 *
 * @param index covers the intact batches at the file's start
 * @param isIndexSaved whether the index file was trusted in place of a scan
 * @param defect what is wrong with the bytes after those batches, if there are any
 * @param savedEndOffset where the index file says the segment ended when it was flushed, or -1
 */
public record SegmentCheck(
        SegmentIndex index, boolean isIndexSaved, @Nullable String defect, long savedEndOffset) {
    /** How much of the newest data is checked even though it was flushed: a drive's cache may have lied. */
    private static final int CHECKED_TAIL_BYTES = 256 << 10;

    /** Which segment to check, and how closely. */
    public record Request(long baseOffset, long trustedEndOffset, boolean isNewest, int previousEpoch) {}

    public static SegmentCheck of(PartitionDirectory directory, SegmentFile file, Request request) throws IOException {
        long size = directory.disk().size(file.path());
        SegmentIndex saved = SegmentIndex.read(directory, request.baseOffset());
        if (saved != null
                && saved.end().position() == size
                && saved.end().offset() <= request.trustedEndOffset()
                && tailMatches(file, saved, request.isNewest())) {
            return new SegmentCheck(saved, true, null, saved.end().offset());
        }
        return scan(file, size, request, saved == null ? -1 : saved.end().offset());
    }

    private static boolean tailMatches(SegmentFile file, SegmentIndex saved, boolean isNewest) throws IOException {
        int size = saved.end().position();
        OffsetPosition from =
                isNewest ? saved.floor(Long.MAX_VALUE, (long) size - CHECKED_TAIL_BYTES) : saved.lastBatch();
        try (var scanner = new BatchScanner(file, from, size)) {
            RecordBatch last = scanner.nextChecked();
            while (scanner.hasNext()) {
                last = scanner.nextChecked();
            }
            return saved.endsWith(last);
        } catch (CorruptLogException e) {
            return false; // The scan that follows tells a stale index from a damaged segment.
        }
    }

    private static SegmentCheck scan(SegmentFile file, long size, Request request, long savedEndOffset)
            throws IOException {
        var index = new SegmentIndex(request.baseOffset());
        boolean isLastSuspect = false;
        try (var scanner = new BatchScanner(file, index.end(), size)) {
            int earlierEpoch = request.previousEpoch();
            for (int epoch = earlierEpoch; scanner.hasNext(); epoch = index.lastEpoch()) {
                RecordBatch header = scanner.nextChecked();
                // Where the leader epoch rises and falls again, either batch may be wrong, and too high an epoch could
                // win an unclean recovery.
                isLastSuspect = header.leaderEpoch() < epoch && epoch > earlierEpoch;
                scanner.checkEpochFollows(epoch);
                index.add(header, LogSettings.UNCONFIGURED.indexIntervalBytes());
                earlierEpoch = epoch;
            }
            return new SegmentCheck(index, false, null, savedEndOffset);
        } catch (CorruptLogException e) {
            SegmentIndex intact = isLastSuspect
                    ? scan(file, index.lastBatch().position(), request, -1).index()
                    : index;
            return new SegmentCheck(intact, false, e.getMessage(), savedEndOffset);
        }
    }
}
