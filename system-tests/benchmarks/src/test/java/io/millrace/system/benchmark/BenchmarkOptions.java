package io.millrace.system.benchmark;

import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.Option;

/** The size and length of a run. */
final class BenchmarkOptions {
    @Option(names = "--nodes", description = "Combined nodes, of which up to 3 hold each partition.")
    int nodes = 3;

    @Option(names = "--shards", description = "Millrace's shards on each node, in place of each workload's own number.")
    Integer shards;

    @Option(names = "--clients", split = ",", description = "Numbers of clients at once; each gives a figure.")
    List<Integer> clients = List.of(16, 1);

    @Option(names = "--warm-up", description = "Seconds of load before the first round.")
    double warmUpSeconds = 30;

    /** The JIT compiler warms up by calls, so a warm-up by the clock would leave the slower product cold. */
    @Option(names = "--warm-up-rounds", description = "Takes the place of --warm-up where a round fills a topic.")
    int warmUpRounds = 4;

    @Option(names = "--rounds", description = "Rounds whose median is a figure.")
    int rounds = 5;

    @Option(names = "--seconds", description = "The length of a round.")
    double roundSeconds = 3;

    @Option(names = "--groups", description = "Groups in offset-load, each with 500 offsets.")
    int groups = 2000;

    @Option(names = "--megabytes", description = "What is written and read in a round.")
    int megabytes = 400;

    @Option(names = "--topics", description = "Topics in controller-scale, each with 100 partitions.")
    int topics = 2000;

    @Option(names = "--partitions", description = "Partitions in partitions and monitoring, and the most in growth.")
    int partitions = 5000;

    @Option(names = "--connections", description = "Idle connections in neighbours.")
    int connections = 5000;

    @Option(names = "--request-timeout", description = "Both clients' request.timeout.ms in frozen-leader.")
    int requestTimeoutMs = 30_000;

    @Option(names = "--mirror-tasks", description = "MirrorMaker's tasks.max in link.")
    int mirrorTasks = 3;

    @Option(names = "--delayed-megabytes", description = "What waits in queue-delayed, in records of 1,000 bytes.")
    int delayedMegabytes = 1000;

    @Option(names = "--delay", description = "The share.delivery.delay.ms of queue-delayed.")
    int delayMs = 60_000;

    @Option(names = "--tuned", description = "Gives Kafka Millrace's failure timers and a heap of 256 MiB.")
    boolean isTuned;

    @Option(names = "--kafka-home", description = "A Kafka distribution, whose own script tool-start then runs.")
    Path kafkaHome;
}
