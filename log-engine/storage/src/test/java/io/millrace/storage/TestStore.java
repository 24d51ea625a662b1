package io.millrace.storage;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** A store that tests stop and start, with its clock in their hands. */
final class TestStore implements AutoCloseable {
    static final long BROKER_EPOCH = 7;
    static final int MAX_OPEN_SEGMENTS = 4;

    private final Disk disk;
    private final List<Path> directories;
    long nowMs = 1_000_000;
    LogSettings settings = Logs.TEN_TO_A_SEGMENT;
    long heapBytes = Runtime.getRuntime().maxMemory();
    LogStore store;

    TestStore(Disk disk, Path... directories) throws IOException {
        this.disk = disk;
        this.directories = List.of(directories);
        start();
    }

    static TestStore onFiles(Path... directories) throws IOException {
        return new TestStore(new LocalDisk(AppendMethod.WRITE), directories);
    }

    /** Without a stop before it, this is a start after a crash. */
    void start() throws IOException {
        startWithoutRecovery();
        for (TopicPartition partition : store.found()) {
            store.recover(partition);
        }
    }

    void startWithoutRecovery() throws IOException {
        store = LogStore.open(
                disk, directories, Map.of(), MAX_OPEN_SEGMENTS, () -> Instant.ofEpochMilli(nowMs), heapBytes);
    }

    void stop() throws IOException {
        store.close(BROKER_EPOCH);
        store = null;
    }

    void restart() throws IOException {
        stop();
        start();
    }

    PartitionLog log() throws IOException {
        return log(Logs.PARTITION);
    }

    PartitionLog log(TopicPartition partition) throws IOException {
        return store.open(partition, Logs.TOPIC_ID, settings);
    }

    void flushAndCheckpoint() throws IOException {
        log().prepareFlush(true).run();
        store.checkpoint();
    }

    PartitionFolder folder() {
        return new PartitionFolder(disk, directories.get(0).resolve(Logs.PARTITION.toString()));
    }

    @Override
    public void close() throws IOException {
        if (store != null) {
            stop();
        }
    }
}
