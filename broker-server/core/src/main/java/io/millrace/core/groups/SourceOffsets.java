package io.millrace.core.groups;

import io.millrace.common.Done;
import io.millrace.common.Outcome;
import java.util.concurrent.CompletableFuture;

/** The groups' offsets at the sources of this cluster's links. Thread-safe. */
public interface SourceOffsets {
    /** Whether the cluster has a link. */
    boolean exist();

    /** Gives the group's present offsets to the coordinator. It gives up on a source that does not answer. */
    CompletableFuture<Outcome<Done>> copyNow(String groupId, GroupCoordinator coordinator);
}
