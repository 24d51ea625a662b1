package io.millrace.system.simulation;

/** Clients that run throughout a history. Each checks its answers as they come. */
interface Workload {
    /** Between two faults. */
    default void check() {}

    /** Once the cluster is whole again: expects progress, stops, and compares all that is stored. */
    void verify();
}
