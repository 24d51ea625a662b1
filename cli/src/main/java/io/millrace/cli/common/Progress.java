package io.millrace.cli.common;

import java.time.Duration;

/**
 * A progress line on standard error. It appears only on a terminal, and only once the work has taken a second. Any
 * thread may advance it.
 */
public final class Progress implements AutoCloseable {
    public static final long UNKNOWN_TOTAL = -1;

    private static final long FIRST_DELAY_NS = Duration.ofSeconds(1).toNanos();
    private static final long REDRAW_DELAY_NS = Duration.ofMillis(200).toNanos();
    private static final int BAR_WIDTH = 24;
    private static final String ERASE_LINE = "\r\u001b[K";
    private static final boolean IS_WANTED = Terminal.isStderr() && !"dumb".equals(System.getenv("TERM"));

    private static volatile boolean isOnScreen;

    private final String label;
    private final long total;
    private long done;
    private long nextDrawNs = System.nanoTime() + FIRST_DELAY_NS;

    /** The label names what is counted, as in "Topics deleted". */
    public Progress(String label, long total) {
        this.label = label;
        this.total = total;
    }

    public void advance(long steps) {
        if (IS_WANTED) {
            count(steps);
        }
    }

    @Override
    public void close() {
        erase();
    }

    /** For work whose state is polled. Returns false, and shows nothing, unless standard error is a terminal. */
    public static boolean drawBar(long done, long total, String text) {
        if (IS_WANTED) {
            int filled = total <= 0 ? 0 : (int) (BAR_WIDTH * done / total);
            show("[" + "#".repeat(filled) + "-".repeat(BAR_WIDTH - filled) + "] " + text);
        }
        return IS_WANTED;
    }

    /** Clears the progress line before a write to standard error. The next step redraws it. */
    public static void erase() {
        if (isOnScreen) {
            show("");
        }
    }

    /** Clears the line if standard output shares the screen with it. */
    static void eraseForStdout() {
        if (isOnScreen && Terminal.isStdout()) {
            show("");
        }
    }

    private synchronized void count(long steps) {
        done += steps;
        long nowNs = System.nanoTime();
        if (nowNs - nextDrawNs >= 0) {
            nextDrawNs = nowNs + REDRAW_DELAY_NS;
            show(label + ": " + done + (total > 0 ? " of " + total + " (" + (int) (100.0 * done / total) + "%)" : ""));
        }
    }

    private static synchronized void show(String line) {
        System.err.print(ERASE_LINE + line);
        System.err.flush();
        isOnScreen = !line.isEmpty();
    }
}
