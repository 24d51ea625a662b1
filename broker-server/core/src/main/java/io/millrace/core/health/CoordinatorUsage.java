package io.millrace.core.health;

import io.millrace.core.coordinator.CoordinatorRegistry;
import java.util.List;

/** The heap that a coordinator's state takes, and the limit at which it refuses new groups or transactional ids. */
public record CoordinatorUsage(String coordinator, long usedBytes, long limitBytes) {
    static List<CoordinatorUsage> of(CoordinatorRegistry coordinators) {
        return coordinators.memory().stream()
                .map(memory -> new CoordinatorUsage(memory.name(), memory.usedBytes(), memory.limitBytes()))
                .toList();
    }
}
