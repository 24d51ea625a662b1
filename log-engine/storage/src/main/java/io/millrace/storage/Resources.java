package io.millrace.storage;

import java.time.InstantSource;

/** What all the logs of a store share. */
record Resources(Disk disk, InstantSource clock, OpenFiles openFiles, IndexCache indexes) {}
