package io.millrace.http;

import io.millrace.core.BrokerCore;
import io.millrace.core.BrokerStats;
import io.millrace.metadata.image.Broker;
import io.millrace.metadata.image.Partition;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.prometheus.metrics.core.metrics.CounterWithCallback;
import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.function.BooleanSupplier;
import java.util.function.DoubleSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The catalogue of metrics. Each is read when it is scraped, so none costs anything in between. */
final class Metrics {
    private final PrometheusRegistry registry = new PrometheusRegistry();
    private final PrometheusTextFormatWriter format = PrometheusTextFormatWriter.create();

    Metrics(BooleanSupplier isReady, @Nullable BrokerCore core) {
        gauge("ready", "1 while this node serves.", () -> isReady.getAsBoolean() ? 1 : 0);
        addProcess();
        if (core != null) {
            addTraffic(core.stats());
            addCluster(core);
            addPartitions(core);
        }
    }

    FullHttpResponse page() throws IOException {
        var text = new ByteArrayOutputStream();
        format.write(text, registry.scrape());
        return Reply.of(HttpResponseStatus.OK, format.getContentType(), text.toByteArray());
    }

    private void addProcess() {
        Runtime jvm = Runtime.getRuntime();
        long startMs = ManagementFactory.getRuntimeMXBean().getStartTime();
        gauge("process_start_time_seconds", "When the process started, since 1970.", () -> startMs / 1000.0);
        gauge("jvm_heap_used_bytes", "Heap in use, garbage included.", () -> jvm.totalMemory() - jvm.freeMemory());
        gauge("jvm_heap_max_bytes", "The heap's limit.", jvm::maxMemory);
        gauge("jvm_threads", "Live threads.", ManagementFactory.getThreadMXBean()::getThreadCount);
    }

    private void addTraffic(BrokerStats stats) {
        counter("produced_records_total", "Records that this broker has acknowledged as leader.", stats::recordsIn);
        counter("produced_bytes_total", "Bytes that this broker has acknowledged as leader.", stats::bytesIn);
        counter("fetched_bytes_total", "Bytes that clients have read from this leader.", stats::bytesOut);
        counter("refused_batches_total", "Batches that this broker did not acknowledge.", stats::refusedWrites);
    }

    private void addCluster(BrokerCore core) {
        gauge(
                "controller_id",
                "The node that last took office as controller.",
                () -> core.image().controllerId());
        gauge(
                "controller_epoch",
                "Rises with every controller election.",
                () -> core.image().controllerEpoch());
        gauge(
                "active_brokers",
                "Brokers that are not fenced.",
                () -> core.image().brokers().stream().filter(Broker::isActive).count());
        gauge("topics", "Topics in the cluster.", () -> core.image().topics().size());
        gauge("partitions", "Partitions in the cluster.", () -> core.image().partitionCount());
    }

    private void addPartitions(BrokerCore core) {
        Predicate<Partition> ledHere = partition -> partition.leader() == core.nodeId();
        gauge(
                "offline_partitions",
                "Partitions in the cluster that have no leader.",
                count(core, partition -> !partition.hasLeader()));
        gauge("leader_partitions", "Partitions that this broker leads.", count(core, ledHere));
        gauge(
                "under_replicated_partitions",
                "Partitions led here with a replica out of sync.",
                count(core, ledHere.and(Partition::isUnderReplicated)));
        gauge(
                "under_min_isr_partitions",
                "Partitions led here that are below min.insync.replicas.",
                count(core, ledHere.and(Partition::isUnderMinIsr)));
    }

    private static DoubleSupplier count(BrokerCore core, Predicate<Partition> condition) {
        return () -> core.image().topics().stream()
                .flatMap(topic -> topic.partitions().stream())
                .filter(condition)
                .count();
    }

    private void gauge(String name, String help, DoubleSupplier value) {
        GaugeWithCallback.builder()
                .name("millrace_" + name)
                .help(help)
                .callback(callback -> callback.call(value.getAsDouble()))
                .register(registry);
    }

    private void counter(String name, String help, DoubleSupplier value) {
        CounterWithCallback.builder()
                .name("millrace_" + name)
                .help(help)
                .callback(callback -> callback.call(value.getAsDouble()))
                .register(registry);
    }
}
