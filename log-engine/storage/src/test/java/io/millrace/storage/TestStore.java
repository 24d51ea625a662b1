package io.millrace.storage;

import io.millrace.storage.directory.LogStore;
import io.millrace.storage.io.AppendMethod;
import io.millrace.storage.io.Disk;
import io.millrace.storage.io.LocalDisk;
import io.millrace.storage.io.PartitionDirectory;
import io.millrace.storage.segment.LogSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** A store that tests stop and start, with its clock in their hands. */
public final class TestStore implements AutoCloseable {
    public static final long BROKER_EPOCH = 7;
    static final int MAX_OPEN_SEGMENTS = 4;

    private final Disk disk;
    private final List<Path> directories;
    long nowMs = 1_000_000;
    public LogSettings settings = Logs.TEN_TO_A_SEGMENT;
    long heapBytes = Runtime.getRuntime().maxMemory();
    public LogStore store;

    public TestStore(Disk disk, Path... directories) throws IOException {
        this.disk = disk;
        this.directories = List.of(directories);
        start();
    }

    public static TestStore onFiles(Path... directories) throws IOException {
        return new TestStore(new LocalDisk(AppendMethod.WRITE), directories);
    }

    /** Without a stop before it, this is a start after a crash. */
    public void start() throws IOException {
        startWithoutRecovery();
        for (TopicPartition partition : store.found()) {
            store.recover(partition);
        }
    }

    public void startWithoutRecovery() throws IOException {
        store = LogStore.open(
                disk, directories, Map.of(), MAX_OPEN_SEGMENTS, () -> Instant.ofEpochMilli(nowMs), heapBytes);
    }

    public void stop() throws IOException {
        store.close(BROKER_EPOCH);
        store = null;
    }

    public void restart() throws IOException {
        stop();
        start();
    }

    public PartitionLog log() throws IOException {
        return log(Logs.PARTITION);
    }

    public PartitionLog log(TopicPartition partition) throws IOException {
        return store.open(partition, Logs.TOPIC_ID, settings);
    }

    public void flushAndCheckpoint() throws IOException {
        log().prepareFlush(true).run();
        store.checkpoint();
    }

    public PartitionDirectory directory() {
        return new PartitionDirectory(disk, directories.get(0).resolve(Logs.PARTITION.toString()));
    }

    @Override
    public void close() throws IOException {
        if (store != null) {
            stop();
        }
    }
}
