package io.millrace.metadata.ratis;

import io.millrace.common.Address;
import java.util.Map;
import java.util.UUID;

/**
 * One controller's settings for the metadata quorum.
 *
 * @param directoryId from the metadata directory's meta.properties
 * @param bind an empty host means every interface
 * @param founders the initial voters, including this node; empty if it was formatted to be added later
 * @param snapshotEntries how many log entries may follow a snapshot before the next is taken
 * @param leaderTimeoutMs the minimum election timeout
 * @param autoJoin whether this node asks to be added whenever it is not a voter
 */
public record QuorumSettings(
        String clusterId,
        int nodeId,
        UUID directoryId,
        Address bind,
        Address ownAddress,
        Map<Integer, Address> founders,
        long snapshotEntries,
        long leaderTimeoutMs,
        boolean autoJoin) {
    /** A follower that has not responded for longer has missed a heartbeat. Ratis sends two in an election timeout. */
    long silentMs() {
        return leaderTimeoutMs / 2 + 250;
    }
}
