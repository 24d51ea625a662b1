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
    private final boolean holdsLogs;
    private VoterSet voters;

    /** Voters of the quorum whose metadata this node's logs are known to agree with. */
    private VoterSet reconciled;

    /** {@code onChange} must not block. */
    public KnownVoters(List<Address> configured, VoterSet remembered, Consumer<VoterSet> onChange) {
        this(configured, remembered, false, onChange);
    }

    /** With {@code holdsLogs}, {@code onChange} gets a new quorum's id only after {@link #markReconciled}. */
    public KnownVoters(List<Address> configured, VoterSet remembered, boolean holdsLogs, Consumer<VoterSet> onChange) {
        this.holdsLogs = holdsLogs;
        this.reconciled = remembered;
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
            if (!holdsLogs || !reconciled.hasQuorumId()) {
                reconciled = current;
            }
            onChange.accept(
                    isRecoveredQuorum()
                            ? current.toBuilder()
                                    .setQuorumId(reconciled.getQuorumId())
                                    .build()
                            : current);
        }
    }

    /** Whether the quorum is another than before, so that its metadata may lack partitions that this node holds. */
    public synchronized boolean isRecoveredQuorum() {
        return !voters.getQuorumId().equals(reconciled.getQuorumId());
    }

    /** Call it once the logs that the recovered quorum does not know are set aside. */
    public synchronized void markReconciled() {
        reconciled = voters;
        onChange.accept(voters);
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
