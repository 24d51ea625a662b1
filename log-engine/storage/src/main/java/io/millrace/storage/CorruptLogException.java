package io.millrace.storage;

import java.io.IOException;
import java.nio.file.Path;
import java.util.OptionalLong;

/** Bytes that should be batches, or that should continue a log, are not. */
public final class CorruptLogException extends IOException {

    private final long segmentOffset;

    CorruptLogException(Path file, long position, String problem) {
        super(file + " at position " + position + ": " + problem);
        segmentOffset = PartitionFolder.offsetNaming(file).orElse(-1);
    }

    CorruptLogException(String message) {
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
