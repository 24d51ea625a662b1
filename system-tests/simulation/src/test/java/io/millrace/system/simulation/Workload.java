package io.millrace.system.simulation;

/** Clients that run throughout a history, and check each response as it arrives. */
interface Workload {
    /** Called between two faults. */
    default void check() {}

    /** Called once the cluster has healed. Expects progress, stops the clients, and checks what is stored. */
    void verify();
}
