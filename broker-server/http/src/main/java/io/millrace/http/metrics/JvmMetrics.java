package io.millrace.http.metrics;

import static java.util.stream.Collectors.toMap;

import io.prometheus.metrics.model.snapshots.Labels;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.function.Function;

/** The process, its memory and its collector. */
final class JvmMetrics {
    private JvmMetrics() {}

    static void addTo(ScrapeBuilder scrape) {
        Runtime jvm = Runtime.getRuntime();
        scrape.gauge(
                "process_start_time_seconds",
                "When the process started, since 1970.",
                ManagementFactory.getRuntimeMXBean().getStartTime() / 1000.0);
        ProcessHandle.current()
                .info()
                .totalCpuDuration()
                .ifPresent(cpu -> scrape.counter("process_cpu_seconds", "CPU time used.", cpu.toMillis() / 1000.0));
        scrape.gauge("jvm_heap_used_bytes", "Heap in use, garbage included.", (double)
                (jvm.totalMemory() - jvm.freeMemory()));
        scrape.gauge("jvm_heap_max_bytes", "The heap's limit.", (double) jvm.maxMemory());
        scrape.gauge(
                "jvm_threads",
                "Live threads.",
                ManagementFactory.getThreadMXBean().getThreadCount());
        scrape.gauges(
                "jvm_buffer_bytes",
                "Direct buffers, and mapped segments.",
                ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                        .collect(toMap(pool -> Labels.of("pool", pool.getName()), BufferPoolMXBean::getMemoryUsed)));

        List<GarbageCollectorMXBean> collectors = ManagementFactory.getGarbageCollectorMXBeans();
        Function<GarbageCollectorMXBean, Labels> labels = each -> Labels.of("collector", each.getName());
        scrape.counters(
                "jvm_gc_collections",
                "Garbage collections.",
                collectors.stream().collect(toMap(labels, each -> Math.max(0, each.getCollectionCount()))));
        scrape.counters(
                "jvm_gc_seconds",
                "Time spent on garbage collection.",
                collectors.stream().collect(toMap(labels, each -> Math.max(0, each.getCollectionTime()) / 1000.0)));
    }
}
