package io.millrace.metadata.ratis;

import io.millrace.metadata.Address;
import io.millrace.metadata.image.Protos;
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
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What the leader knows of the other controllers beyond Raft. It calls on each voter once for each list of voters, and
 * again while that one is silent: it may have closed its log, or have lost it and be about to found a quorum.
 */
final class RollCall {
    private static final long OBSERVER_EXPIRY_NS = TimeUnit.SECONDS.toNanos(5);
    private static final int MAX_OBSERVERS = 1000;

    private record Sighting(Id directoryId, long seenNs) {}

    private final QuorumSettings settings;
    private final PeerCaller caller;
    private final RaftGroupView group;
    private final Map<Integer, Id> directoryIds = new ConcurrentHashMap<>();
    private final Map<Integer, Sighting> observers = new ConcurrentHashMap<>();
    private final Set<Integer> told = new HashSet<>();
    private VoterSet announced = VoterSet.getDefaultInstance();

    RollCall(QuorumSettings settings, PeerCaller caller, RaftGroupView group) {
        this.settings = settings;
        this.caller = caller;
        this.group = group;
    }

    /** Blocks. Does nothing unless this node leads. */
    void makeRound() {
        if (group.leadingTerm() < 0) {
            // Voters can be replaced while another node leads.
            directoryIds.clear();
            told.clear();
            return;
        }
        VoterSet voters = group.voterSet();
        if (!voters.equals(announced)) {
            announced = voters;
            told.clear();
            directoryIds.keySet().retainAll(voters.getAddressesMap().keySet());
        }
        Map<Integer, Long> silences = group.silences();
        VoterSets.addresses(voters).forEach((id, address) -> {
            if ((!told.contains(id) || silences.getOrDefault(id, 0L) > settings.silentMs()) && attends(id, address)) {
                told.add(id);
            }
        });
    }

    /** Whether that voter is up, with this quorum's log open. Blocks. */
    boolean attends(int nodeId, Address address) {
        if (nodeId == settings.nodeId()) {
            return true;
        }
        VoterIntroduction answer = caller.askAsLeader(nodeId, address, Wish.ATTEND, group.voterSet());
        boolean attends = answer != null
                && caller.isFrom(nodeId, answer)
                && !answer.getDormant()
                && Objects.equals(PeerCaller.quorumOf(answer), group.quorumId());
        if (attends && answer != null && answer.hasMetaDirectoryId()) {
            directoryIds.put(nodeId, answer.getMetaDirectoryId());
        }
        return attends;
    }

    /** Null for a voter that has not answered this leader. */
    @Nullable
    Id directoryId(int nodeId) {
        return nodeId == settings.nodeId() ? Protos.of(settings.directoryId()) : directoryIds.get(nodeId);
    }

    /** A node that comes back with that id may have another directory. */
    void onRemoved(int nodeId) {
        directoryIds.remove(nodeId);
    }

    void onObserver(int nodeId, Id directoryId) {
        forgetAbsentObservers();
        if (observers.size() < MAX_OBSERVERS) {
            observers.put(nodeId, new Sighting(directoryId, System.nanoTime()));
        }
    }

    /** Adds the directory ids, and the controllers that do not vote. */
    QuorumReport complete(QuorumReport fromRaft) {
        var report = fromRaft.toBuilder();
        for (var voter : report.getVotersBuilderList()) {
            Id directoryId = directoryId(voter.getId());
            if (directoryId != null) {
                voter.setDirectoryId(directoryId);
            }
        }
        forgetAbsentObservers();
        observers.forEach((id, sighting) -> report.addObservers(QuorumReport.Member.newBuilder()
                .setId(id)
                .setDirectoryId(sighting.directoryId())
                .setSilentMs(TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - sighting.seenNs()))));
        return report.build();
    }

    private void forgetAbsentObservers() {
        observers.values().removeIf(sighting -> System.nanoTime() - sighting.seenNs() > OBSERVER_EXPIRY_NS);
    }
}
