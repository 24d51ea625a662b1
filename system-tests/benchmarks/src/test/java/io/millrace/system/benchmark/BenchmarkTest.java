package io.millrace.system.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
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
        options.nodes = 1;

        for (boolean hasTls : List.of(false, true)) {
            try (var cluster = new BenchmarkCluster(Product.MILLRACE, 1, hasTls, false)) {
                cluster.start();
                for (BenchmarkWorkload workload : Benchmark.WORKLOADS) {
                    if (workload.nodes(options) == 1 && workload.needsTls() == hasTls) {
                        assertThat(workload.run(cluster, options))
                                .as(workload.name())
                                .isNotEmpty()
                                .allMatch(BenchmarkTest::isPlausible);
                    }
                }
            }
        }
    }

    /** CPU time comes in steps of 10 ms, so a short run may be charged none. */
    private static boolean isPlausible(Figure figure) {
        return figure.name().contains("CPU") ? figure.value() >= 0 : figure.value() > 0;
    }

    @Test
    void theFailoverWorkloadsRunOnThreeNodes() throws Exception {
        var options = new BenchmarkOptions();
        options.rounds = 1;
        options.requestTimeoutMs = 500;
        options.roundSeconds = 0.2;
        try (var cluster = new BenchmarkCluster(Product.MILLRACE, 3, false, false)) {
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
        table.add(Product.MILLRACE, new Figure("rate", 3000, true));
        table.add(Product.KAFKA, new Figure("rate", 1500, true));
        table.add(Product.MILLRACE, new Figure("time", 4, false));
        table.add(Product.KAFKA, new Figure("time", 2, false));
        table.addAlone(new Figure("ours only", 5, true));
        table.add(Product.MILLRACE, new Figure("alone", 1, false));

        assertThat(table.toString().lines())
                .endsWith(
                        "| rate | 3,000 | 1,500 | 2.00 |",
                        "| time | 4.00 | 2.00 | 0.50 |",
                        "| ours only | 5.00 |  |  |",
                        "| alone | 1.00 | failed |  |");
    }
}
