package io.millrace.metadata.ratis;

import io.millrace.common.Address;
import java.util.Map;
import java.util.UUID;

/**
 * One controller's place in the quorum.
 *
 * @param directoryId that of the metadata directory's meta.properties
 * @param bind an empty host means every interface
 * @param founders the first voters, this one included; none if it was formatted to be added later
 * @param snapshotEntries how many log entries may follow a snapshot before the next is taken
 * @param leaderTimeoutMs the least that a voter waits for a leader that is silent
 */
public record QuorumSettings(
        String clusterId,
        int nodeId,
        UUID directoryId,
        Address bind,
        Address ownAddress,
        Map<Integer, Address> founders,
        long snapshotEntries,
        long leaderTimeoutMs) {
    /** A follower that has not answered for longer has missed a heartbeat, of which Ratis sends two in a time-out. */
    long silentMs() {
        return leaderTimeoutMs / 2 + 250;
    }
}
