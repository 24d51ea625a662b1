package io.millrace.core.groups.consumer;

import io.millrace.core.coordinator.CoordinatorLog;
import io.millrace.core.coordinator.RegexCompiler;
import io.millrace.core.metadata.TopicNames;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Topic;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/** The topics that match one group's regex subscriptions. Matching that takes long continues on the I/O pool. */
final class RegexMatches {
    /** One reference here, and one in the subscription's list of topics. */
    private static final int HEAP_BYTES_PER_MATCH = 8;

    private final CoordinatorLog log;
    private final Runnable onMatched;
    private final Map<String, List<String>> byPattern = new HashMap<>();

    /** The patterns that were matched, or are being matched, against the current topics. */
    private final Set<String> current = new HashSet<>();

    private Set<String> wanted = Set.of();
    private boolean isMatching;
    private long count;

    /** {@code onMatched} runs on the shard when a match has finished on the I/O pool. */
    RegexMatches(CoordinatorLog log, Runnable onMatched) {
        this.log = log;
        this.onMatched = onMatched;
    }

    void onTopicsChanged() {
        current.clear();
    }

    /** Brings these patterns up to date and forgets all others. Returns false while any has no result yet. */
    boolean update(Set<String> patterns, BooleanSupplier hasRoom) {
        wanted = patterns;
        current.retainAll(patterns);
        List.copyOf(byPattern.keySet()).stream()
                .filter(pattern -> !patterns.contains(pattern))
                .forEach(this::forget);
        for (String pattern : patterns) {
            if (!isMatching && (byPattern.containsKey(pattern) || hasRoom.getAsBoolean()) && current.add(pattern)) {
                match(pattern);
            }
        }
        return byPattern.keySet().containsAll(patterns);
    }

    /** The matches of all patterns together. */
    long count() {
        return count;
    }

    void clear() {
        update(Set.of(), () -> false);
    }

    List<String> of(String pattern) {
        return byPattern.getOrDefault(pattern, List.of());
    }

    private void match(String pattern) {
        ClusterImage image = log.image();
        CompletableFuture<List<String>> names =
                log.scheduler().run(this, checkpoint -> namesIn(image, pattern, checkpoint));
        if (names.isDone()) {
            put(pattern, names.join());
            return;
        }
        isMatching = true;
        names.whenComplete((found, failure) -> log.execute(() -> {
            isMatching = false;
            if (wanted.contains(pattern)) {
                put(pattern, names.join());
            }
            onMatched.run();
        }));
    }

    /** A pattern never matches an internal topic. */
    private static List<String> namesIn(ClusterImage image, String pattern, Runnable checkpoint) {
        Predicate<String> matcher = RegexCompiler.compile(pattern).orElse(name -> false);
        var names = new ArrayList<String>();
        for (Topic topic : image.topics()) {
            checkpoint.run();
            if (!TopicNames.isInternal(topic.name()) && matcher.test(topic.name())) {
                names.add(topic.name());
            }
        }
        return List.copyOf(names);
    }

    private void put(String pattern, List<String> names) {
        forget(pattern);
        byPattern.put(pattern, names);
        count += names.size();
        log.memory().add((long) HEAP_BYTES_PER_MATCH * names.size());
    }

    private void forget(String pattern) {
        log.memory().add(-(long) HEAP_BYTES_PER_MATCH * of(pattern).size());
        count -= of(pattern).size();
        byPattern.remove(pattern);
    }
}
