package io.millrace.system.simulation;

import io.millrace.core.BrokerServer;
import io.millrace.runtime.Loop;

/** A simulated cluster with a topic named {@code t} and no clients, into which the fuzzer sends its requests. */
public final class IdleSimCluster {
    private final SimCluster cluster = SimCluster.withoutClients(1);

    public BrokerServer broker() {
        return cluster.broker(1).core();
    }

    public Loop loop() {
        return cluster.broker(1).process();
    }

    /** Throws if a broker fails or breaks an invariant meanwhile. */
    public void runFor(long ms) {
        cluster.time.runFor(ms);
    }
}
