package io.millrace.system.benchmark;

import java.util.List;
import java.util.Map;
import java.util.OptionalInt;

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

    /** If false, the workload starts the cluster itself. */
    default boolean needsCluster() {
        return true;
    }

    /** If false, a controller election during the run fails the workload. */
    default boolean stopsNodes() {
        return false;
    }

    default boolean needsTls() {
        return false;
    }

    /** Whether the brokers share a directory as their object store. */
    default boolean needsStore() {
        return false;
    }

    /** The shards of each broker, unless {@code --shards} is given. If absent, Millrace has its default. */
    default OptionalInt shards() {
        return OptionalInt.empty();
    }

    /** What both products' brokers need for this workload. */
    default Map<String, String> brokerSettings() {
        return Map.of();
    }

    /** False if the workload needs a program that is not installed. */
    default boolean canRun() {
        return true;
    }

    /** Runs on a fresh cluster. Throws if the cluster does not hold afterwards what it acknowledged. */
    List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception;
}
