package io.millrace.storage;

import java.io.IOException;
import java.nio.file.Path;

/** Bytes that should be batches, or that should continue a log, are not. */
public final class CorruptLogException extends IOException {
    CorruptLogException(Path file, long position, String problem) {
        super(file + " at position " + position + ": " + problem);
    }

    CorruptLogException(String message) {
        super(message);
    }
}
