package io.millrace.storage.segment;

import io.millrace.storage.io.Disk;
import io.millrace.storage.io.FreeSpaceGuard;
import io.millrace.storage.producer.ProducerMemory;
import java.time.InstantSource;

/** What the logs of a directory share. All but the headroom is the whole store's. */
public record LogResources(
        Disk disk,
        InstantSource clock,
        OpenSegmentFiles openFiles,
        IndexCache indexes,
        ProducerMemory producerMemory,
        FreeSpaceGuard freeSpaceGuard) {}
