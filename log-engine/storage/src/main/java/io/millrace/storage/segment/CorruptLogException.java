package io.millrace.storage.segment;

import io.millrace.storage.io.PartitionDirectory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.OptionalLong;

/** A file holds damaged batches, or appended batches do not continue the log. */
public final class CorruptLogException extends IOException {

    private final long segmentOffset;

    public CorruptLogException(Path file, long position, String problem) {
        super(file + " at position " + position + ": " + problem);
        segmentOffset = PartitionDirectory.offsetInName(file).orElse(-1);
    }

    public CorruptLogException(String message) {
        super(message);
        segmentOffset = -1;
    }

    /** The base offset of the segment, if damage in one is what caused a failure. */
    public static OptionalLong damagedSegment(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof CorruptLogException corrupt && corrupt.segmentOffset >= 0) {
                return OptionalLong.of(corrupt.segmentOffset);
            }
        }
        return OptionalLong.empty();
    }
}
