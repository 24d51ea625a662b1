package io.millrace.system.benchmark;

import java.util.List;

/** Something to measure. A new one is a class, and a line in {@link Benchmark}. */
interface BenchmarkWorkload {
    /** As it is given on the command line. */
    String name();

    default int nodes(BenchmarkOptions options) {
        return options.nodes;
    }

    /** False where Millrace's own client takes part, which Kafka cannot serve. */
    default boolean runsOnKafka() {
        return true;
    }

    /** If not, the cluster that it is given has not been started. */
    default boolean needsCluster() {
        return true;
    }

    /** If not, an election during the run fails it. */
    default boolean stopsNodes() {
        return false;
    }

    default boolean needsTls() {
        return false;
    }

    /** Is given a fresh cluster. Throws if the cluster does not hold afterwards what it acknowledged. */
    List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception;
}
