package io.millrace.node.startup;

import io.millrace.core.settings.types.Endpoint;
import io.millrace.metadata.access.ScramUser;
import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.security.ScramCredential;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * How to format a node.
 *
 * @param standalone makes it the only voter, where {@code controller.quorum.voters} is not set
 * @param initialControllers the voters by id, where {@code controller.quorum.voters} is not set
 * @param directoryId for the metadata directory, if one was chosen
 * @param noInitialControllers lets a controller wait to be added, where {@code controller.quorum.voters} is not set
 * @param ignoreFormatted passes over directories that are formatted for this node already
 * @param bootstrapCredentials the SCRAM credentials that a new cluster starts with
 * @param initialFeatures the features that a new cluster starts with
 */
public record FormatRequest(
        String clusterId,
        boolean standalone,
        Map<Integer, Endpoint> initialControllers,
        @Nullable UUID directoryId,
        boolean noInitialControllers,
        boolean ignoreFormatted,
        Map<ScramUser, ScramCredential> bootstrapCredentials,
        FinalizedFeatures initialFeatures) {

    /** With the newest features. */
    public FormatRequest(
            String clusterId,
            boolean standalone,
            Map<Integer, Endpoint> initialControllers,
            @Nullable UUID directoryId,
            boolean noInitialControllers,
            boolean ignoreFormatted,
            Map<ScramUser, ScramCredential> bootstrapCredentials) {
        this(
                clusterId,
                standalone,
                initialControllers,
                directoryId,
                noInitialControllers,
                ignoreFormatted,
                bootstrapCredentials,
                FinalizedFeatures.NEWEST);
    }
    /** For a node whose settings name the voters. */
    public static FormatRequest of(String clusterId) {
        return new FormatRequest(clusterId, false, Map.of(), null, false, false, Map.of());
    }
}
