package io.millrace.system.benchmark;

import java.io.IOException;

/** Copies topics from one cluster to another, under the same names and into the same partitions. */
interface TopicCopier extends AutoCloseable {
    void pause() throws Exception;

    void resume() throws Exception;

    /** Throws if it is known to have stopped for good. */
    default void requireAlive() {}

    @Override
    void close() throws IOException;
}
