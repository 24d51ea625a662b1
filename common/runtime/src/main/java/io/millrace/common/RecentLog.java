package io.millrace.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;

/** The last lines that the process has logged, kept for support bundles, since under systemd there is no file. Thread-safe. */
public final class RecentLog {
    public static final RecentLog INFO_AND_ABOVE = new RecentLog();

    /** Kept apart, so that debugging does not push out the warnings. */
    public static final RecentLog BELOW_INFO = new RecentLog();

    /** With a line's end, but not the heap's overhead. */
    private static final int MAX_BYTES = 1 << 20;

    private static final int MAX_LINE_CHARS = 8 << 10;

    private final Queue<byte[]> lines = new ArrayDeque<>();
    private int bytes;

    RecentLog() {}

    /** Cuts a very long line short, and drops the oldest lines for room. */
    public void add(String line) {
        byte[] encoded =
                line.substring(0, Math.min(line.length(), MAX_LINE_CHARS)).getBytes(UTF_8);
        synchronized (this) {
            lines.add(encoded);
            bytes += encoded.length + 1;
            while (bytes > MAX_BYTES) {
                bytes -= lines.remove().length + 1;
            }
        }
    }

    /** Oldest first. */
    public synchronized List<String> lines() {
        return lines.stream().map(line -> new String(line, UTF_8)).toList();
    }
}
