package io.millrace.system.benchmark;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Keeps the benchmark in working order. It says nothing about speed. */
@Tag("slow")
class BenchmarkTest {
    @Test
    void everyWorkloadRunsOnMillraceAndPassesItsOwnChecks() throws Exception {
        var options = new BenchmarkOptions();
        options.clients = List.of(2);
        options.warmUpSeconds = 0;
        options.warmUpRounds = 0;
        options.rounds = 1;
        options.roundSeconds = 0.2;
        options.groups = 2;
        options.megabytes = 1;
        options.topics = 10;
        options.partitions = 100;
        options.connections = 10;
        options.delayedMegabytes = 1;
        options.delayMs = 500;
        options.nodes = 1;
        options.shards = 2;

        Map<ClusterSpec, List<BenchmarkWorkload>> byCluster = Benchmark.WORKLOADS.stream()
                .filter(workload -> workload.nodes(options) == 1 && workload.canRun())
                .collect(groupingBy(workload -> ClusterSpec.of(workload, options), LinkedHashMap::new, toList()));
        var names = new ArrayList<String>();
        for (var sharing : byCluster.entrySet()) {
            try (var cluster = new BenchmarkCluster(Product.MILLRACE, sharing.getKey(), false)) {
                cluster.start();
                assertThat(cluster.shards()).hasValue(2);
                for (BenchmarkWorkload workload : sharing.getValue()) {
                    List<Figure> figures = workload.run(cluster, options);
                    assertThat(figures).as(workload.name()).isNotEmpty().allMatch(BenchmarkTest::isPlausible);
                    figures.forEach(figure -> names.add(figure.name()));
                }
            }
        }
        assertThat(names)
                .contains(
                        "threads: write, busiest shard over the mean, broker 1",
                        "fan-out: live, hand-offs for each request");
    }

    /** CPU time comes in steps of 10 ms, so a short run may be charged none. A count may be 0 too. */
    private static boolean isPlausible(Figure figure) {
        return (figure.isCount() || figure.name().contains("CPU"))
                ? Double.isFinite(figure.value()) && figure.value() >= 0
                : figure.value() > 0;
    }

    @Test
    void theFailoverWorkloadsRunOnThreeNodes() throws Exception {
        var options = new BenchmarkOptions();
        options.rounds = 1;
        options.requestTimeoutMs = 500;
        options.roundSeconds = 0.2;
        try (var cluster = new BenchmarkCluster(
                Product.MILLRACE, new ClusterSpec(3, false, false, OptionalInt.empty(), Map.of()), false)) {
            cluster.start();
            assertThat(new FrozenLeader().run(cluster, options)).isNotEmpty().allMatch(figure -> figure.value() > 0);
            assertThat(new FailoverTime("kill", "KILL", true).run(cluster, options))
                    .isNotEmpty()
                    .allMatch(BenchmarkTest::isPlausible);
        }
    }

    @Test
    void theLeadIsAboveOneWhereMillraceIsBetterAndAFailureIsShown() {
        var table = new ComparisonTable(List.of(Product.values()));
        table.addMillraces(new Figure("rate", 3000, true), OptionalInt.of(8), true);
        table.addKafkas(new Figure("rate", 1500, true));
        table.addMillraces(new Figure("time", 4, false), OptionalInt.of(1), true);
        table.addKafkas(new Figure("time", 2, false));
        table.addMillraces(new Figure("ours only", 5, true), OptionalInt.empty(), false);
        table.addMillraces(new Figure("counted", 3, false, true), OptionalInt.of(8), true);
        table.addMillraces(new Figure("alone", 1, false), OptionalInt.of(1), true);

        assertThat(table.toString().lines())
                .endsWith(
                        "| rate | 8 | 3,000 | 1,500 | 2.00 |",
                        "| time | 1 | 4.00 | 2.00 | 0.50 |",
                        "| ours only |  | 5.00 |  |  |",
                        "| counted | 8 | 3.00 |  |  |",
                        "| alone | 1 | 1.00 | failed |  |");
    }
}
