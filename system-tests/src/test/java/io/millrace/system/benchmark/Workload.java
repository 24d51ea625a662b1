package io.millrace.system.benchmark;

import java.util.List;

/** Something to measure. A new one is a class, and a line in {@link Benchmark}. */
interface Workload {
    /** As it is given on the command line. */
    String name();

    default int nodes(Options options) {
        return options.nodes;
    }

    /** Is given a fresh cluster. Throws if the cluster does not hold afterwards what it acknowledged. */
    List<Figure> run(Cluster cluster, Options options) throws Exception;
}
