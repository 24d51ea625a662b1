package io.millrace.storage.segment;

import io.millrace.storage.io.DelayedDeletions;
import io.millrace.storage.io.Disk;
import io.millrace.storage.io.FreeSpaceGuard;
import io.millrace.storage.producer.ProducerMemory;
import java.time.InstantSource;

/** What the logs of one log directory share. All but the {@link FreeSpaceGuard} and the {@link DelayedDeletions} is shared by the whole broker. */
public record LogResources(
        Disk disk,
        InstantSource clock,
        OpenSegmentFiles openFiles,
        IndexCache indexes,
        ProducerMemory producerMemory,
        FreeSpaceGuard freeSpaceGuard,
        DelayedDeletions delayedDeletions) {}
