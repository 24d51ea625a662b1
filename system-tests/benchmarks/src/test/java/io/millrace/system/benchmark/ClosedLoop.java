package io.millrace.system.benchmark;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Measures clients that each start their next operation as soon as the last has succeeded. */
final class ClosedLoop {
    private ClosedLoop() {}

    /** Each item of {@code clients} does one operation. There is a figure for each number of clients in the options. */
    static List<Figure> measure(
            String what, List<? extends Runnable> clients, BenchmarkCluster cluster, BenchmarkOptions options)
            throws Exception {
        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            // The first operation finds coordinators and creates internal topics, however long that takes.
            rate(clients, 0, threads, cluster);
            rate(clients, options.warmUpSeconds, threads, cluster);
            var figures = new ArrayList<Figure>();
            for (int count : options.clients) {
                var rates = new ArrayList<Double>();
                for (int round = 0; round < options.rounds; round++) {
                    rates.add(rate(clients.subList(0, count), options.roundSeconds, threads, cluster));
                }
                String name = "%s a second, %d client%s".formatted(what, count, count == 1 ? "" : "s");
                System.err.println(
                        "  " + name + ": " + rates.stream().map(Math::round).toList());
                figures.add(new Figure(name, median(rates), true));
            }
            cluster.requireAllInSync();
            return figures;
        } finally {
            threads.shutdownNow();
        }
    }

    private static double rate(
            List<? extends Runnable> clients, double seconds, ExecutorService threads, BenchmarkCluster cluster)
            throws Exception {
        long startNs = System.nanoTime();
        List<Future<Long>> counts = clients.stream()
                .map(client -> threads.submit(() -> {
                    long done = 0;
                    do {
                        client.run();
                        done++;
                    } while (System.nanoTime() - startNs < seconds * 1e9);
                    return done;
                }))
                .toList();
        long total = 0;
        for (Future<Long> count : counts) {
            total += cluster.resultOf(count);
        }
        return total * 1e9 / (System.nanoTime() - startNs);
    }

    static double median(List<Double> values) {
        List<Double> sorted = values.stream().sorted().toList();
        return (sorted.get(sorted.size() / 2) + sorted.get((sorted.size() - 1) / 2)) / 2;
    }
}
