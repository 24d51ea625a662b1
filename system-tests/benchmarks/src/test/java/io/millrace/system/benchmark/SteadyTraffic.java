package io.millrace.system.benchmark;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/** Records at a fixed rate, each timed from when it was due until a consumer has it. */
final class SteadyTraffic implements AutoCloseable {
    private static final int PARTITIONS = 6;

    private final PacedProducer producer;
    private final BenchmarkClient.Reader reader;

    SteadyTraffic(BenchmarkCluster cluster, int perSecond) throws Exception {
        this(cluster, perSecond, topic -> BenchmarkClient.KAFKA.reader(cluster.connectionSettings(), topic));
    }

    SteadyTraffic(BenchmarkCluster cluster, int perSecond, Function<String, BenchmarkClient.Reader> readerOfTopic)
            throws Exception {
        producer = new PacedProducer(cluster, PARTITIONS, perSecond, Map.of("linger.ms", 0));
        reader = readerOfTopic.apply(producer.topic());
    }

    /** Sends at least one record, and returns the latencies in ms, sorted. Every record must arrive. */
    List<Double> delaysWhile(BooleanSupplier goesOn) {
        CompletableFuture<Integer> sent =
                CompletableFuture.supplyAsync(() -> producer.sendWhile(goesOn), task -> new Thread(task).start());
        var delaysMs = new ArrayList<Double>();
        long heardNs = System.nanoTime();
        while (!sent.isDone() || delaysMs.size() < sent.join()) {
            int before = delaysMs.size();
            reader.poll()
                    .into((value, partition) -> delaysMs.add((System.nanoTime() - PacedProducer.dueNs(value)) / 1e6));
            heardNs = delaysMs.size() > before ? System.nanoTime() : heardNs;
            if (System.nanoTime() - heardNs > BenchmarkCluster.TIMEOUT.toNanos()) {
                throw new IllegalStateException("A record has not arrived");
            }
        }
        Collections.sort(delaysMs);
        return delaysMs;
    }

    List<Double> delaysFor(double seconds) {
        return delaysWhile(PacedProducer.lasting(seconds));
    }

    static double percentile(List<Double> sorted, int percent) {
        return sorted.get(sorted.size() * percent / 100);
    }

    @Override
    public void close() {
        producer.close();
        reader.close();
    }
}
