package io.millrace.cli.perf;

import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** What --print-metrics shows: those of Kafka's metrics that a tool can measure from outside its client. */
final class MetricsTable {
    private final String clientId;
    private final Map<String, Double> values = new TreeMap<>();

    MetricsTable(String clientId) {
        this.clientId = clientId;
    }

    MetricsTable add(String name, double value) {
        values.put(name + ":{client-id=" + clientId + "}", value);
        return this;
    }

    String text() {
        String name =
                "%-" + values.keySet().stream().mapToInt(String::length).max().orElseThrow() + "s";
        var text = new StringBuilder(String.format(Locale.ROOT, "\n" + name + "   Value\n", "Metric Name"));
        values.forEach((key, value) -> text.append(String.format(Locale.ROOT, name + " : %.3f\n", key, value)));
        return text.toString();
    }
}
