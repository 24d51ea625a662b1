package io.millrace.storage.io;

import java.nio.channels.FileChannel;

/** A position in an open file, from which the kernel can send without a copy. The receiver must not close the channel. */
public record FileStart(FileChannel channel, long position) {}
