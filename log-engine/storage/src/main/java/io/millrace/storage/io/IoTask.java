package io.millrace.storage.io;

import java.io.IOException;

/** Work that may block on the disk: prepared by a log's owner and run once, on another thread. */
@FunctionalInterface
public interface IoTask {
    void run() throws IOException;
}
