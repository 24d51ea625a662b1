package io.millrace.core.operations;

import io.millrace.core.BrokerCore;
import io.millrace.core.coordinator.StateMemory;
import java.util.List;

/** The heap that one of a broker's coordinators takes, and where it refuses new groups or transactional ids. */
public record CoordinatorUsage(String coordinator, long usedBytes, long limitBytes) {
    public static List<CoordinatorUsage> of(BrokerCore core) {
        return List.of(
                of("groups", core.groups().memory()),
                of("transactions", core.transactions().memory()));
    }

    private static CoordinatorUsage of(String coordinator, StateMemory memory) {
        return new CoordinatorUsage(coordinator, memory.usedBytes(), memory.limitBytes());
    }
}
