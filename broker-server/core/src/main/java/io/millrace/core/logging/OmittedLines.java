package io.millrace.core.logging;

import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;

/** Counts the lines of one kind that a {@link LineBudget} left out, and logs the count after a delay. Thread-safe. */
public final class OmittedLines {
    private static final int MAX_CALLERS = 100;
    private static final int MAX_LINE_CHARS = 1000;

    private final Logger log;
    private final String kind;
    private final Duration delay;
    private final Map<String, Long> byCaller = new HashMap<>();
    private long count;

    public OmittedLines(Logger log, String kind, Duration delay) {
        this.log = log;
        this.kind = kind;
        this.delay = delay;
    }

    public synchronized void add(RequestSource source) {
        if (count++ == 0) {
            CompletableFuture.delayedExecutor(delay.toMillis(), TimeUnit.MILLISECONDS, Runnable::run)
                    .execute(this::flush);
        }
        String caller = source.caller();
        if (byCaller.size() < MAX_CALLERS || byCaller.containsKey(caller)) {
            byCaller.merge(caller, 1L, Long::sum);
        }
    }

    public synchronized void flush() {
        if (count == 0) {
            return;
        }
        List<Map.Entry<String, Long>> mostFirst = byCaller.entrySet().stream()
                .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
                .toList();
        log.info(
                "{}",
                new LogFields(MAX_LINE_CHARS)
                        .add("event", "omitted")
                        .add("kind", kind)
                        .add("count", count)
                        .addList(
                                "callers",
                                mostFirst,
                                (each, item) ->
                                        item.add("caller", each.getKey()).add("count", each.getValue()))
                        .toString());
        byCaller.clear();
        count = 0;
    }
}
