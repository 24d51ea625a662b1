package io.millrace.system.benchmark;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Runs workloads on Millrace and on Apache Kafka, one cluster at a time, and prints their figures side by side. */
@Command(name = "benchmark", mixinStandardHelpOptions = true, showDefaultValues = true)
public final class Benchmark implements Callable<Integer> {
    static final List<BenchmarkWorkload> WORKLOADS = Stream.concat(
                    Throughput.ALL.stream(),
                    Stream.of(
                            new EndToEndLatency("latency", 200, false),
                            new EndToEndLatency("latency-busy", 1000, false),
                            new LiveReaders("fan-out", 12, 120, 100, 1),
                            new LiveReaders("patient", 4, 24, 2000, 1_000_000),
                            new GuardedThroughput(),
                            new CompactionRate(),
                            new RebalanceTime(),
                            new ColdRead(),
                            new TieredWrite(),
                            new TieredRead(),
                            new TieredJoin(),
                            new FailoverTime("kill-leader", "KILL", false),
                            new FailoverTime("kill-controller", "KILL", true),
                            new FailoverTime("freeze-leader", "STOP", false),
                            new ManyPartitions(),
                            new NodeStart(),
                            new Growth(),
                            new OffsetCommitRate(),
                            new TransactionCommitRate(),
                            new OffsetLoad(),
                            new ToolStart(),
                            new ClientThroughput(),
                            new TlsThroughput(),
                            new NoisyNeighbours(),
                            new FrozenLeader(),
                            new MonitoringLatency(),
                            new LinkSpeed(),
                            new QueueThroughput(),
                            new EndToEndLatency("queue-latency", 200, true),
                            new DelayedQueue(),
                            new ControllerScale()))
            .toList();

    @Spec
    CommandSpec command;

    @Mixin
    BenchmarkOptions options;

    @Option(names = "--only", description = "millrace or kafka.")
    List<Product> products = List.of(Product.values());

    @Parameters(paramLabel = "WORKLOAD", description = "What to measure.")
    List<String> names = WORKLOADS.stream().map(BenchmarkWorkload::name).toList();

    public static void main(String[] arguments) {
        // Clients warn of every connection that a starting broker refuses.
        ((Logger) LoggerFactory.getLogger("org.apache.kafka")).setLevel(Level.OFF);
        System.exit(new CommandLine(new Benchmark())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(arguments));
    }

    /** Fails if Millrace does. That Kafka fails is a result like any other. */
    @Override
    public Integer call() {
        if (options.nodes < 1
                || (options.shards != null && options.shards < 1)
                || options.rounds < 1
                || options.groups < 1
                || options.megabytes < 1
                || options.delayedMegabytes < 1
                || options.topics < 1
                || options.partitions < 1
                || options.clients.stream().anyMatch(count -> count < 1)) {
            throw new ParameterException(
                    command.commandLine(),
                    "Nodes, shards, clients, rounds, groups, megabytes, topics and partitions must be at least 1");
        }
        var table = new ComparisonTable(products);
        int exitCode = 0;
        for (BenchmarkWorkload workload : names.stream().map(this::workload).toList()) {
            if (!workload.canRun()) {
                System.err.println(workload.name() + " is left out: a program that it needs is not installed");
                continue;
            }
            for (Product product : products) {
                if (product == Product.KAFKA && !workload.runsOnKafka()) {
                    continue;
                }
                System.err.printf("%s on %s, %d node(s)%n", workload.name(), product, workload.nodes(options));
                try (var cluster = new BenchmarkCluster(product, ClusterSpec.of(workload, options), options.isTuned)) {
                    for (Figure figure : measure(workload, cluster, options)) {
                        if (product == Product.KAFKA) {
                            table.addKafkas(figure);
                        } else {
                            table.addMillraces(figure, cluster.shards(), workload.runsOnKafka());
                        }
                    }
                } catch (Exception | AssertionError failure) {
                    System.err.println("  failed: " + failure);
                    exitCode = product == Product.MILLRACE ? 1 : exitCode;
                }
            }
        }
        command.commandLine().getOut().println(table);
        return exitCode;
    }

    private static List<Figure> measure(BenchmarkWorkload workload, BenchmarkCluster cluster, BenchmarkOptions options)
            throws Exception {
        if (workload.needsCluster()) {
            cluster.start();
        }
        boolean expectsCalm = workload.needsCluster() && !workload.stopsNodes();
        long epoch = expectsCalm ? cluster.controllerEpoch() : 0;
        List<Figure> figures = workload.run(cluster, options);
        if (expectsCalm && cluster.controllerEpoch() != epoch) {
            throw new IllegalStateException("There has been an election, though nothing was stopped");
        }
        return figures;
    }

    private BenchmarkWorkload workload(String name) {
        return WORKLOADS.stream()
                .filter(workload -> workload.name().equals(name))
                .findAny()
                .orElseThrow(() -> new ParameterException(command.commandLine(), "There is no workload " + name));
    }
}
