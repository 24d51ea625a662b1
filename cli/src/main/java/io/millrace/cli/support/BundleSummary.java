package io.millrace.cli.support;

import io.millrace.cli.logging.OneLine;
import io.millrace.common.Release;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What a bundle holds, and what could not be had and why. */
final class BundleSummary {
    private final Instant startedAt = Instant.now();
    private final Map<Integer, String> versions = new TreeMap<>();
    private final List<String> gaps = new ArrayList<>();

    void addNode(int id, String version) {
        versions.put(id, version);
    }

    boolean hasNode(int id) {
        return versions.containsKey(id);
    }

    void addGap(String subject, String reason) {
        gaps.add(subject + ": " + reason);
    }

    String firstGap() {
        return gaps.isEmpty() ? "" : gaps.get(0);
    }

    List<String> lines() {
        var lines = new ArrayList<>(List.of(
                "Collected by Millrace " + Release.version() + " at " + startedAt.truncatedTo(ChronoUnit.SECONDS)));
        versions.forEach((id, version) -> lines.add("  Node " + id + ", on " + version));
        lines.add(gaps.isEmpty() ? "Nothing is missing." : "Missing:");
        gaps.forEach(gap -> lines.add("  " + gap));
        return lines.stream().map(OneLine::of).toList();
    }
}
