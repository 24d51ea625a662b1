package io.millrace.http.metrics;

import io.millrace.core.stats.LatencyHistogram;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Exemplars;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot.HistogramDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricMetadata;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;

/** The metrics of one scrape. The library escapes the labels. */
final class ScrapeBuilder {
    private static final String PREFIX = "millrace_";

    private final MetricSnapshots.Builder metrics = MetricSnapshots.builder();

    void gauge(String name, String help, double value) {
        gauges(name, help, Map.of(Labels.EMPTY, value));
    }

    void gauges(String name, String help, Map<Labels, ? extends Number> values) {
        gauges(name, help, values, Number::doubleValue);
    }

    <T> void gauges(String name, String help, Map<Labels, T> sources, ToDoubleFunction<T> value) {
        GaugeSnapshot.Builder gauge =
                GaugeSnapshot.builder().name(PREFIX + name).help(help);
        sources.forEach((labels, source) ->
                gauge.dataPoint(new GaugeDataPointSnapshot(value.applyAsDouble(source), labels, null)));
        metrics.metricSnapshot(gauge.build());
    }

    /** The name gets {@code _total} added. */
    void counter(String name, String help, double value) {
        counters(name, help, Map.of(Labels.EMPTY, value));
    }

    void counters(String name, String help, Map<Labels, ? extends Number> values) {
        counters(name, help, values, Number::doubleValue);
    }

    <T> void counters(String name, String help, Map<Labels, T> sources, ToDoubleFunction<T> value) {
        CounterSnapshot.Builder counter =
                CounterSnapshot.builder().name(PREFIX + name).help(help);
        sources.forEach((labels, source) ->
                counter.dataPoint(new CounterDataPointSnapshot(value.applyAsDouble(source), labels, null, 0)));
        metrics.metricSnapshot(counter.build());
    }

    <T> void histograms(String name, String help, Map<Labels, T> sources, Function<T, LatencyHistogram> histogram) {
        var points = new ArrayList<HistogramDataPointSnapshot>();
        sources.forEach((labels, source) -> {
            LatencyHistogram latency = histogram.apply(source);
            points.add(new HistogramDataPointSnapshot(
                    ClassicHistogramBuckets.of(LatencyHistogram.boundsInSeconds(), latency.bucketCounts()),
                    latency.totalSeconds(),
                    labels,
                    Exemplars.EMPTY,
                    0));
        });
        metrics.metricSnapshot(new HistogramSnapshot(new MetricMetadata(PREFIX + name, help), points));
    }

    byte[] toText() {
        var text = new ByteArrayOutputStream();
        try {
            PrometheusTextFormatWriter.create().write(text, metrics.build());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toByteArray();
    }
}
