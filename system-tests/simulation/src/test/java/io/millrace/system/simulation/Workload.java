package io.millrace.system.simulation;

import java.util.List;

/** Clients that run throughout a history, and check each response as it arrives. */
interface Workload {
    /** Called between two faults. */
    default void check() {}

    /** Called once the cluster has healed. Expects progress, stops the clients, and checks what is stored. */
    void verify();

    /** The topics that {@link #verifyRestored} looks at. */
    default List<String> restoredTopics() {
        return List.of();
    }

    /** Checks a cluster into which those topics were restored, from a cut at any moment of the history. */
    default void verifyRestored(SimCluster restored) {}
}
