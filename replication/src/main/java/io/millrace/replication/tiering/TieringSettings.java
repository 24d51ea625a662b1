package io.millrace.replication.tiering;

import io.millrace.storage.segment.CleanupPolicy;
import org.jspecify.annotations.Nullable;

/**
 * What a topic sets for tiered storage (KIP-405).
 *
 * @param uploads whether it is tiered, and copying is not disabled
 * @param copyLag a rolled segment is uploaded once these limits would delete it (KIP-1241); at once if it is null
 */
public record TieringSettings(
        boolean isTiered,
        boolean uploads,
        CleanupPolicy localRetention,
        @Nullable CleanupPolicy copyLag) {
    public static final TieringSettings OFF = new TieringSettings(false, false, CleanupPolicy.retaining(-1, -1), null);
}
