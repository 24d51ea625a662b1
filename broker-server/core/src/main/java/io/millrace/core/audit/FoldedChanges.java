package io.millrace.core.audit;

import io.millrace.core.logging.LogFields;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;

/**
 * Collects the changes that are beyond their budget into lines that list many resources each. So every change is named,
 * at little more than the cost of its name. Thread-safe.
 */
final class FoldedChanges {
    private static final int MAX_HELD_CHARS = 6000;
    private static final int CHARS_AROUND_A_NAME = 16;
    private static final long DELAY_MS = 1000;

    private final Logger log;
    private final Map<ChangeHeader, List<String>> held = new LinkedHashMap<>();
    private int heldChars;
    private boolean isFlushScheduled;

    FoldedChanges(Logger log) {
        this.log = log;
    }

    synchronized void add(ChangeHeader header, String resource) {
        held.computeIfAbsent(header, first -> new ArrayList<>()).add(resource);
        heldChars += resource.length() + CHARS_AROUND_A_NAME;
        if (heldChars >= MAX_HELD_CHARS) {
            flush();
        } else if (!isFlushScheduled) {
            isFlushScheduled = true;
            CompletableFuture.delayedExecutor(DELAY_MS, TimeUnit.MILLISECONDS, Runnable::run)
                    .execute(this::onTimer);
        }
    }

    synchronized void flush() {
        held.forEach((header, resources) -> log.info(
                "{}",
                header.addTo(new LogFields(Integer.MAX_VALUE))
                        .addList("resources", resources, (name, item) -> item.add("resource", name))
                        .toString()));
        held.clear();
        heldChars = 0;
    }

    private synchronized void onTimer() {
        isFlushScheduled = false;
        flush();
    }
}
