package io.millrace.cli.operations;

import static java.util.stream.Collectors.joining;

import io.millrace.v1.PartitionSample;
import java.util.Collection;
import java.util.List;
import java.util.Locale;

/** Formats counts, sizes and truncated lists for reports. */
public final class ReportText {
    static final int MAX_LISTED = 10;

    private static final List<String> UNITS = List.of("KiB", "MiB", "GiB", "TiB", "PiB", "EiB");
    private static final double STEP = 1024;

    private ReportText() {}

    /** As in "1 replica" and "2 replicas". */
    public static String count(long count, String noun) {
        return count + " " + noun + (count == 1 ? "" : "s");
    }

    public static String bytes(long bytes) {
        if (bytes < STEP) {
            return bytes + " B";
        }
        double size = bytes / STEP;
        int unit = 0;
        for (; size >= STEP; unit++) {
            size /= STEP;
        }
        return String.format(Locale.ROOT, "%.1f %s", size, UNITS.get(unit));
    }

    /** As Kafka's tools print replicas. */
    static String ids(List<Integer> ids) {
        return ids.isEmpty() ? "none" : ids.stream().map(String::valueOf).collect(joining(","));
    }

    /** As in "broker 1" and "brokers 1, 2". */
    static String brokers(List<Integer> ids) {
        return (ids.size() == 1 ? "broker " : "brokers ") + firstOf(ids, ids.size());
    }

    /** As in "Broker 1 is" and "Brokers 1, 2 are". */
    static String brokersAre(List<Integer> ids) {
        return ids.size() == 1 ? "Broker " + ids.get(0) + " is" : "Brokers " + firstOf(ids, ids.size()) + " are";
    }

    static String names(PartitionSample sample) {
        return names(
                sample.getFirstList().stream()
                        .map(each -> each.getTopic() + "-" + each.getPartition())
                        .toList(),
                sample.getCount());
    }

    /** The broker leaves out the names of topics that the user may not describe. */
    static String names(List<String> shown, int total) {
        return shown.isEmpty() ? "none that can be named to you" : firstOf(shown, total);
    }

    private static String firstOf(Collection<?> items, int total) {
        int shown = Math.min(items.size(), MAX_LISTED);
        return items.stream().limit(shown).map(String::valueOf).collect(joining(", "))
                + (total > shown ? " and " + (total - shown) + " more" : "");
    }
}
