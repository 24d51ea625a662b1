package io.millrace.metadata.ratis;

import io.millrace.common.Address;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.VoterSets;
import io.millrace.metadata.proto.Id;
import io.millrace.metadata.proto.QuorumReport;
import io.millrace.metadata.proto.VoterIntroduction;
import io.millrace.metadata.proto.VoterQuery.Wish;
import io.millrace.metadata.proto.VoterSet;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What the quorum's leader knows beyond Raft: the voters' directory ids, and the observers. The leader queries each
 * voter once for each set of voters, and again while that voter does not respond: it may have closed its log, or have
 * lost it and be about to found another quorum.
 */
final class QuorumMemberTracker {
    private static final long OBSERVER_EXPIRY_MS = 5000;
    private static final int MAX_OBSERVERS = 1000;

    private record ObserverContact(Id directoryId, long seenMs) {}

    private final QuorumSettings settings;
    private final VoterQueryClient queryClient;
    private final RaftGroupView group;
    private final LongSupplier clockMs;
    private final Map<Integer, Id> directoryIds = new ConcurrentHashMap<>();
    private final Map<Integer, ObserverContact> observers = new ConcurrentHashMap<>();
    private final Set<Integer> notified = new HashSet<>();
    private VoterSet announced = VoterSet.getDefaultInstance();

    QuorumMemberTracker(
            QuorumSettings settings, VoterQueryClient queryClient, RaftGroupView group, LongSupplier clockMs) {
        this.settings = settings;
        this.queryClient = queryClient;
        this.group = group;
        this.clockMs = clockMs;
    }

    /** Blocks. Does nothing unless this node leads. */
    void poll() {
        if (group.leadingTerm() < 0) {
            // Voters can be replaced while another node leads.
            directoryIds.clear();
            notified.clear();
            return;
        }
        VoterSet voters = group.voterSet();
        if (!voters.equals(announced)) {
            announced = voters;
            notified.clear();
            directoryIds.keySet().retainAll(voters.getAddressesMap().keySet());
        }
        Map<Integer, Long> silences = group.lastResponseAgesMs();
        VoterSets.addresses(voters).forEach((id, address) -> {
            if ((!notified.contains(id) || silences.getOrDefault(id, 0L) > settings.silentMs())
                    && checkVoter(id, address)) {
                notified.add(id);
            }
        });
    }

    /** Whether that voter is up, with this quorum's log open. Blocks. */
    boolean checkVoter(int nodeId, Address address) {
        if (nodeId == settings.nodeId()) {
            return true;
        }
        VoterIntroduction answer = queryClient.askAsLeader(nodeId, address, Wish.ATTEND, group.voterSet());
        boolean checkVoter = answer != null
                && queryClient.isFrom(nodeId, answer)
                && !answer.getDormant()
                && Objects.equals(VoterQueryClient.quorumOf(answer), group.quorumId());
        if (checkVoter && answer != null && answer.hasMetaDirectoryId()) {
            directoryIds.put(nodeId, answer.getMetaDirectoryId());
        }
        return checkVoter;
    }

    /** Null for a voter that has not answered this leader. */
    @Nullable
    Id directoryId(int nodeId) {
        return nodeId == settings.nodeId() ? MetadataProtos.of(settings.directoryId()) : directoryIds.get(nodeId);
    }

    /** A node that is added again under that id may have another directory id. */
    void onRemoved(int nodeId) {
        directoryIds.remove(nodeId);
    }

    void onObserver(int nodeId, Id directoryId) {
        forgetAbsentObservers();
        if (observers.size() < MAX_OBSERVERS) {
            observers.put(nodeId, new ObserverContact(directoryId, clockMs.getAsLong()));
        }
    }

    /** Adds the voters' directory ids, and the controllers that are observers. */
    QuorumReport addTo(QuorumReport fromRaft) {
        var report = fromRaft.toBuilder();
        for (var voter : report.getVotersBuilderList()) {
            Id directoryId = directoryId(voter.getId());
            if (directoryId != null) {
                voter.setDirectoryId(directoryId);
            }
        }
        forgetAbsentObservers();
        observers.forEach((id, contact) -> report.addObservers(QuorumReport.Member.newBuilder()
                .setId(id)
                .setDirectoryId(contact.directoryId())
                .setSilentMs(clockMs.getAsLong() - contact.seenMs())));
        return report.build();
    }

    private void forgetAbsentObservers() {
        observers.values().removeIf(contact -> clockMs.getAsLong() - contact.seenMs() > OBSERVER_EXPIRY_MS);
    }
}
