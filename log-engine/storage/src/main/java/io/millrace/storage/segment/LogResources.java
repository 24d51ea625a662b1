package io.millrace.storage.segment;

import io.millrace.storage.io.DelayedDeletions;
import io.millrace.storage.io.Disk;
import io.millrace.storage.io.FreeSpaceGuard;
import io.millrace.storage.io.LogDirSpace;
import io.millrace.storage.io.RelocatableDisk;
import io.millrace.storage.producer.ProducerMemory;
import java.time.InstantSource;
import java.util.function.Supplier;

/** What the logs of one log directory share. All but the {@link LogDirSpace} is shared by the whole broker. */
public record LogResources(
        Disk disk,
        InstantSource clock,
        OpenSegmentFiles openFiles,
        IndexCache indexes,
        ProducerMemory producerMemory,
        Supplier<LogDirSpace> space) {
    /** The same for one log, whose disk and space follow it to another log directory. */
    public LogResources on(RelocatableDisk own) {
        return new LogResources(own, clock, openFiles, indexes, producerMemory, own::logDirSpace);
    }

    public FreeSpaceGuard freeSpaceGuard() {
        return space.get().freeSpaceGuard();
    }

    public DelayedDeletions delayedDeletions() {
        return space.get().delayedDeletions();
    }
}
