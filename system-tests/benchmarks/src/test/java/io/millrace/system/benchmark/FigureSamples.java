package io.millrace.system.benchmark;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The values that rounds give for some figures. Each figure is their median. */
final class FigureSamples {
    private final String prefix;
    private final Map<String, List<Double>> values = new LinkedHashMap<>();
    private final Set<String> counts = new HashSet<>();

    /** Every figure's name begins with the prefix. */
    FigureSamples(String prefix) {
        this.prefix = prefix;
    }

    /** The name ends in the unit. More is better only of MB/s and records/s. */
    void add(String name, double value) {
        values.computeIfAbsent(prefix + name, absent -> new ArrayList<>()).add(value);
    }

    /** A value from Millrace's metrics. */
    void addCount(String name, double value) {
        add(name, value);
        counts.add(prefix + name);
    }

    /** Also prints the values, to show their spread. */
    List<Figure> medians() {
        values.forEach((name, all) -> System.err.println(
                "  " + name + ": " + all.stream().map(ComparisonTable::format).toList()));
        return values.entrySet().stream()
                .map(each -> new Figure(
                        each.getKey(),
                        ClosedLoop.median(each.getValue()),
                        each.getKey().endsWith("MB/s") || each.getKey().endsWith("records/s"),
                        counts.contains(each.getKey())))
                .toList();
    }
}
