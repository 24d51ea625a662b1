package io.millrace.metadata.ratis;

import static java.util.Objects.requireNonNull;

import io.millrace.metadata.Address;
import java.util.Map;

/**
 * One voter's place in the quorum.
 *
 * @param bind an empty host means every interface
 * @param voters all of them, this one included
 * @param snapshotEntries how many log entries may follow a snapshot before the next is taken
 */
public record QuorumSettings(
        String clusterId, int nodeId, Address bind, Map<Integer, Address> voters, long snapshotEntries) {
    Address ownAddress() {
        return requireNonNull(voters.get(nodeId));
    }
}
