package io.millrace.storage.io;

/** What looks after the free space of one log directory. */
public record LogDirSpace(FreeSpaceGuard freeSpaceGuard, DelayedDeletions delayedDeletions) {}
