package io.millrace.metadata.ratis;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Address;
import io.millrace.metadata.features.FeatureLevel;
import io.millrace.metadata.features.NodeRelease;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.VoterSets;
import io.millrace.metadata.link.KnownVoters;
import io.millrace.metadata.proto.Id;
import io.millrace.metadata.proto.VoterIntroduction;
import io.millrace.metadata.proto.VoterQuery.Wish;
import io.millrace.metadata.ratis.VoterStorage.Stage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes a controller through the stages of {@link VoterStorage}: founding the quorum, joining it or observing it.
 *
 * <p>A controller with empty storage may be new, or it may be a voter that has lost its disk, and with it its vote and
 * the entries that it acknowledged. If that one voted, it could elect a leader that lacks committed entries. So the
 * quorum is founded only when every initial voter is empty. Otherwise an empty voter is removed, caught up, and only
 * then added again. Each stage is stored first, so a restart resumes it.
 */
final class QuorumBootstrap {
    private static final Logger LOG = LoggerFactory.getLogger(QuorumBootstrap.class);
    private static final long OBSERVE_INTERVAL_MS = 1000;
    private static final long WARNING_INTERVAL_MS = 10_000;
    private static final long LEADERLESS_MS = 5000;
    private static final int MAX_ADDRESSES = 64;
    private static final String NO_LEADER =
            "This empty voter can join only when the other voters have a leader among them";

    private final QuorumSettings settings;
    private final VoterStorage storage;
    private final KnownVoters known;
    private final VoterQueryClient queryClient;
    private final RaftGroupView group;
    private final LongSupplier clockMs;
    private long lastWarningMs;
    private long leaderSeenMs;
    private long observedMs;
    private volatile @Nullable Address observedLeader;

    QuorumBootstrap(
            QuorumSettings settings,
            VoterStorage storage,
            KnownVoters known,
            VoterQueryClient queryClient,
            RaftGroupView group,
            LongSupplier clockMs) {
        this.settings = settings;
        this.storage = storage;
        this.known = known;
        this.queryClient = queryClient;
        this.group = group;
        this.clockMs = clockMs;
        lastWarningMs = clockMs.getAsLong();
        leaderSeenMs = lastWarningMs;
        observedMs = lastWarningMs - OBSERVE_INTERVAL_MS;
    }

    /** Where this node, as an observer, last found the leader. */
    @Nullable
    Address observedLeader() {
        return observedLeader;
    }

    /** Advances through as many stages as are possible now. Blocks. */
    void poll() throws IOException {
        if (storage.stage() == Stage.EMPTY) {
            discoverQuorum();
        }
        if (storage.stage() == Stage.FOUNDING) {
            group.open();
            storage.advance(Stage.MEMBER);
        }
        if (storage.stage() == Stage.LEAVING && isGranted(Wish.REMOVE_ME)) {
            storage.advance(Stage.JOINING);
        }
        if (storage.stage() == Stage.JOINING) {
            group.open();
            if (isGranted(Wish.ADD_ME)) {
                storage.advance(Stage.MEMBER);
                LOG.info("Node {} has caught up, and votes again", settings.nodeId());
            }
        }
        if (group.leadingTerm() >= 0) {
            known.update(group.voterSet());
        }
        if (group.leadingTerm() >= 0 || group.leaderAddress() != null) {
            leaderSeenMs = clockMs.getAsLong();
        }
        // A voter that has had no leader for long may have been removed while it was down.
        if (group.isVoting() && clockMs.getAsLong() - leaderSeenMs < LEADERLESS_MS) {
            observedLeader = null;
        } else if (storage.stage() == Stage.STANDBY || storage.stage() == Stage.MEMBER) {
            observe();
        }
    }

    private void discoverQuorum() throws IOException {
        Map<Address, VoterIntroduction> answers = queryPeers(Wish.NOTHING);
        Map<Integer, VoterIntroduction> founders = foundersAmong(answers);
        List<VoterIntroduction> settled = answers.values().stream()
                .filter(peer -> isPeer(peer) && VoterQueryClient.quorumOf(peer) != null)
                .toList();
        Id own = MetadataProtos.of(storage.directoryId());
        for (VoterIntroduction member : settled) {
            if (member.getFoundersList().contains(own)) {
                storage.beginFounding(
                        requireNonNull(VoterQueryClient.quorumOf(member)),
                        member.getFoundersList().stream()
                                .map(MetadataProtos::uuid)
                                .toList());
                return;
            }
        }
        for (VoterIntroduction peer : settled) {
            if (peer.getLeading() || !peer.hasMetaDirectoryId()) {
                joinExistingQuorum(peer);
                return;
            }
        }
        if (settled.isEmpty()
                && settings.founders()
                        .keySet()
                        .containsAll(known.voters().getAddressesMap().keySet())) {
            foundWith(founders);
        } else {
            warnPeriodically(NO_LEADER);
        }
    }

    private void joinExistingQuorum(VoterIntroduction leader) throws IOException {
        if (leader.hasMetaDirectoryId() && !leader.getVoters().containsAddresses(settings.nodeId())) {
            LOG.info("The quorum exists without node {}, which has no vote until it is added", settings.nodeId());
            storage.advance(Stage.STANDBY);
        } else {
            LOG.info("Node {} is empty but the quorum exists, so it joins as a replacement", settings.nodeId());
            storage.advance(Stage.LEAVING, requireNonNull(VoterQueryClient.quorumOf(leader)));
        }
    }

    private void foundWith(Map<Integer, VoterIntroduction> peers) throws IOException {
        var missing = new TreeMap<>(settings.founders());
        missing.remove(settings.nodeId());
        var directories = new ArrayList<>(List.of(storage.directoryId()));
        peers.forEach((id, peer) -> {
            Set<Integer> theirs = peer.getVoters().getAddressesMap().keySet();
            if (peer.getEmpty() && theirs.equals(settings.founders().keySet())) {
                missing.remove(id);
                directories.add(MetadataProtos.uuid(peer.getDirectoryId()));
            }
        });
        if (missing.isEmpty()) {
            directories.sort(Comparator.naturalOrder());
            storage.beginFounding(VoterStorage.quorumIdOf(directories.toString()), directories);
        } else {
            warnPeriodically(
                    "A new quorum needs every voter once, each with the same list of voters; still waiting for "
                            + missing);
        }
    }

    private Map<Integer, VoterIntroduction> foundersAmong(Map<Address, VoterIntroduction> answers) throws IOException {
        var founders = new TreeMap<Integer, VoterIntroduction>();
        for (var founder : settings.founders().entrySet()) {
            VoterIntroduction answer = answers.get(founder.getValue());
            if (answer == null) {
                continue;
            }
            if (queryClient.isFrom(founder.getKey(), answer)) {
                founders.put(founder.getKey(), answer);
                continue;
            }
            String mismatch = "Voter " + founder.getKey() + " of cluster " + settings.clusterId() + " should be at "
                    + founder.getValue() + ", but that is node " + answer.getNodeId() + " of cluster "
                    + answer.getClusterId();
            if (!answer.getEmpty() && !known.voters().hasQuorumId()) {
                throw new IOException(mismatch);
            }
            warnPeriodically(mismatch); // Not fatal: either node may be the one that was formatted wrongly.
        }
        return founders;
    }

    private boolean isGranted(Wish wish) throws IOException {
        boolean granted = queryPeers(wish).values().stream().anyMatch(peer -> isPeer(peer) && peer.getWishGranted());
        if (!granted) {
            warnPeriodically(NO_LEADER);
        }
        return granted;
    }

    private void observe() throws IOException {
        if (clockMs.getAsLong() - observedMs < OBSERVE_INTERVAL_MS) {
            return;
        }
        observedMs = clockMs.getAsLong();
        Map<Address, VoterIntroduction> answers = queryPeers(Wish.OBSERVE);
        Address leader = answers.entrySet().stream()
                .filter(answer -> isLeader(answer.getValue()))
                .map(Map.Entry::getKey)
                .findAny()
                .orElse(null);
        observedLeader = leader;
        if (leader == null) {
            helpToFinishChange(answers.values());
            warnPeriodically("No leader of the quorum answers among " + known.addresses(false));
        } else if (settings.autoJoin()) {
            autoJoin(leader);
        } else if (!group.hasLog() && known.voters().containsAddresses(settings.nodeId())) {
            warnPeriodically(
                    "Node " + settings.nodeId() + " is a voter, but its log is gone. Run kafka-metadata-quorum.sh"
                            + " remove-controller and then add-controller for it");
        }
    }

    /** As in KIP-853, a voter that has lost its log is removed first, and is added again at a later poll. */
    private void autoJoin(Address leader) {
        boolean isVoter = known.voters().containsAddresses(settings.nodeId());
        if (isVoter && group.hasLog()) {
            return;
        }
        VoterIntroduction answer = queryClient.ask(leader, isVoter ? Wish.REMOVE_ME : Wish.ADD_ME);
        if (answer == null || !answer.getWishGranted()) {
            warnPeriodically("Node " + settings.nodeId() + " has asked to join the quorum, and is not a voter yet."
                    + " The leader must be able to reach it at " + settings.ownAddress());
        }
    }

    private void helpToFinishChange(Collection<VoterIntroduction> peers) throws IOException {
        for (VoterIntroduction peer : peers) {
            if (peer.getOpenChangeIndex() > 0 && group.hasLog() && isInOwnQuorum(peer)) {
                group.wakeForElection(peer.getNodeId(), peer.getOpenChangeIndex());
            }
        }
    }

    /** Queries every known controller, and those that they name, until it finds the leader. */
    private Map<Address, VoterIntroduction> queryPeers(Wish wish) throws IOException {
        var answers = new HashMap<Address, VoterIntroduction>();
        var addresses = new ArrayList<>(known.addresses(false));
        // A voter that stopped right after a change of voters may have the new voter in its log and nowhere else.
        addMissing(addresses, group.lastLoggedVoters());
        for (int i = 0; i < Math.min(addresses.size(), MAX_ADDRESSES); i++) {
            Address address = addresses.get(i);
            VoterIntroduction answer = address.equals(settings.ownAddress()) ? null : queryClient.ask(address, wish);
            if (answer == null) {
                continue;
            }
            answers.put(address, answer);
            if (isLeader(answer)) {
                requireSupported(Math.max(FeatureLevel.V1, answer.getClusterLevel()));
                known.update(answer.getVoters());
                break;
            }
            if (isPeer(answer) && !answer.getEmpty()) {
                addMissing(addresses, VoterSets.addresses(answer.getVoters()));
            }
        }
        return answers;
    }

    private static void requireSupported(int clusterLevel) throws IOException {
        Optional<String> reason = NodeRelease.CURRENT.reasonToRefuse("This node", clusterLevel);
        if (reason.isPresent()) {
            throw new IOException(reason.get());
        }
    }

    private static void addMissing(List<Address> addresses, Map<Integer, Address> voters) {
        voters.values().stream().filter(next -> !addresses.contains(next)).forEachOrdered(addresses::add);
    }

    private boolean isLeader(VoterIntroduction answer) {
        return answer.getLeading() && isInOwnQuorum(answer);
    }

    private boolean isInOwnQuorum(VoterIntroduction answer) {
        UUID own = group.quorumId();
        return isPeer(answer) && (own == null || own.equals(VoterQueryClient.quorumOf(answer)));
    }

    private boolean isPeer(VoterIntroduction answer) {
        return answer.getClusterId().equals(settings.clusterId()) && answer.getNodeId() != settings.nodeId();
    }

    private void warnPeriodically(String reason) {
        if (clockMs.getAsLong() - lastWarningMs > WARNING_INTERVAL_MS) {
            lastWarningMs = clockMs.getAsLong();
            LOG.warn("{}", reason);
        }
    }
}
