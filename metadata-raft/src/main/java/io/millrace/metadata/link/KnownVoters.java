package io.millrace.metadata.link;

import io.millrace.common.Address;
import io.millrace.metadata.image.VoterSets;
import io.millrace.metadata.proto.VoterSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.function.Consumer;

/** Where a node looks for the quorum: the voters that a leader last named, and the configured ones. Thread-safe. */
public final class KnownVoters {
    private final List<Address> configured;
    private final Consumer<VoterSet> onChange;
    private VoterSet voters;

    /** {@code onChange} must not block. */
    public KnownVoters(List<Address> configured, VoterSet remembered, Consumer<VoterSet> onChange) {
        this.configured = List.copyOf(configured);
        this.voters = remembered;
        this.onChange = onChange;
    }

    /** Empty until a leader of the quorum has named them. */
    public synchronized VoterSet voters() {
        return voters;
    }

    /** Stores the voters that a leader has named. An empty set is ignored. */
    public synchronized void update(VoterSet current) {
        if (current.getAddressesCount() > 0 && !current.equals(voters)) {
            voters = current;
            onChange.accept(current);
        }
    }

    /** With {@code fresh}, a leader has responded lately, so the configured addresses would only add former voters. */
    public synchronized List<Address> addresses(boolean fresh) {
        var addresses = new LinkedHashSet<>(VoterSets.addresses(voters).values());
        if (!fresh || addresses.size() <= 1) {
            addresses.addAll(configured);
        }
        return List.copyOf(addresses);
    }

    /** Whether this node has belonged to a quorum, and has more than one address to try. */
    synchronized boolean hasSeveralAddresses() {
        return voters.hasQuorumId() && addresses(false).size() > 1;
    }
}
