package io.millrace.system.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;

/** Records at a fixed rate, each timed from its acknowledgement at the source until a consumer of the copy has it. */
final class CopyLag implements AutoCloseable {
    /** The source may take less than the rate that was asked for, so {@code megabytesPerSecond} is what it took. */
    record Result(double p99Ms, double megabytesPerSecond) {}

    private final BenchmarkCluster destination;
    private final int partitions;
    private final PacedProducer producer;
    private BenchmarkClient.Reader reader;

    /** Creates the topic at the source. */
    CopyLag(BenchmarkCluster source, BenchmarkCluster destination, int partitions) throws Exception {
        this.destination = destination;
        this.partitions = partitions;
        // With default batches, Kafka would take only a part of the higher rates.
        producer = new PacedProducer(source, partitions, 1, Map.of("batch.size", 256 << 10));
    }

    String topic() {
        return producer.topic();
    }

    /** Every record must arrive once and in order. */
    Result measure(double megabytesPerSecond, double seconds) {
        if (reader == null) {
            destination.awaitLeaders(topic(), partitions);
            reader = BenchmarkClient.KAFKA.reader(destination.connectionSettings(), topic());
        }
        producer.setRate((int) Math.ceil(megabytesPerSecond * 1e6 / PacedProducer.RECORD_BYTES));
        List<List<Long>> acknowledgedNs = timesByPartition();
        var failure = new AtomicReference<Exception>();
        long startNs = System.nanoTime();
        CompletableFuture<Integer> sent = CompletableFuture.supplyAsync(
                () -> {
                    int count = producer.sendWhile(PacedProducer.lasting(seconds), (written, failed) -> {
                        if (failed == null) {
                            acknowledgedNs.get(written.partition()).add(System.nanoTime());
                        } else {
                            failure.set(failed);
                        }
                    });
                    producer.flush();
                    return count;
                },
                task -> new Thread(task).start());
        CompletableFuture<Long> endNs = sent.thenApply(count -> System.nanoTime());
        List<List<Long>> readNs = readAll(sent, failure);

        // Both keep a partition's order, so its nth acknowledgement and its nth read are of the same record.
        var lagsMs = new ArrayList<Double>();
        for (int partition = 0; partition < partitions; partition++) {
            List<Long> acknowledged = acknowledgedNs.get(partition);
            List<Long> read = readNs.get(partition);
            assertThat(read.size()).as("records of partition %d", partition).isEqualTo(acknowledged.size());
            for (int i = 0; i < read.size(); i++) {
                lagsMs.add((read.get(i) - acknowledged.get(i)) / 1e6);
            }
        }
        Collections.sort(lagsMs);
        return new Result(
                SteadyTraffic.percentile(lagsMs, 99),
                sent.join() * 1e3 * PacedProducer.RECORD_BYTES / (endNs.join() - startNs));
    }

    @Override
    public void close() {
        producer.close();
        if (reader != null) {
            reader.close();
        }
    }

    private List<List<Long>> readAll(CompletableFuture<Integer> sent, AtomicReference<Exception> failure) {
        List<List<Long>> readNs = timesByPartition();
        var lastDueNs = new HashMap<Integer, Long>();
        long heardNs = System.nanoTime();
        for (int read = 0; !sent.isDone() || read < sent.join(); ) {
            reader.poll().into((value, partition) -> {
                readNs.get(partition).add(System.nanoTime());
                long dueNs = PacedProducer.dueNs(value);
                Long previousNs = lastDueNs.put(partition, dueNs);
                if (previousNs != null && dueNs - previousNs <= 0) {
                    throw new IllegalStateException("A record of partition " + partition + " is out of order");
                }
            });
            assertThat(failure.get()).isNull();
            int before = read;
            read = readNs.stream().mapToInt(List::size).sum();
            heardNs = read > before ? System.nanoTime() : heardNs;
            if (System.nanoTime() - heardNs > BenchmarkCluster.TIMEOUT.toNanos()) {
                throw new IllegalStateException("A record has not been copied");
            }
        }
        return readNs;
    }

    private List<List<Long>> timesByPartition() {
        return Stream.<List<Long>>generate(ArrayList::new).limit(partitions).toList();
    }
}
