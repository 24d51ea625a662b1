package io.millrace.core.health;

import io.millrace.core.BrokerServer;
import io.millrace.core.coordinator.CoordinatorMemory;
import java.util.List;

/** The heap that one of a broker's coordinators takes, and where it refuses new groups or transactional ids. */
public record CoordinatorUsage(String coordinator, long usedBytes, long limitBytes) {
    public static List<CoordinatorUsage> of(BrokerServer core) {
        return List.of(
                of("groups", core.groups().memory()),
                of("transactions", core.transactions().memory()));
    }

    private static CoordinatorUsage of(String coordinator, CoordinatorMemory memory) {
        return new CoordinatorUsage(coordinator, memory.usedBytes(), memory.limitBytes());
    }
}
