package io.millrace.storage.io;

/**
 * The file system that a directory is on.
 *
 * @param usableBytes what this process can still write; space kept for the superuser is neither used nor usable
 */
public record DiskSpace(long totalBytes, long usedBytes, long usableBytes) {}
