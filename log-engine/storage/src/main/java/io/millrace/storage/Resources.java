package io.millrace.storage;

import java.time.InstantSource;

/** What the logs of a directory share. All but the headroom is the whole store's. */
record Resources(
        Disk disk,
        InstantSource clock,
        OpenFiles openFiles,
        IndexCache indexes,
        ProducerMemory producerMemory,
        Headroom headroom) {}
