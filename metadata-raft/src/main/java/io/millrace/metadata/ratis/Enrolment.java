package io.millrace.metadata.ratis;

import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import io.millrace.metadata.Address;
import io.millrace.metadata.image.Protos;
import io.millrace.metadata.proto.ControllerServiceGrpc;
import io.millrace.metadata.proto.Id;
import io.millrace.metadata.proto.VoterIntroduction;
import io.millrace.metadata.proto.VoterQuery;
import io.millrace.metadata.proto.VoterQuery.Wish;
import io.millrace.metadata.ratis.VoterStorage.Stage;
import io.millrace.metadata.runtime.Connector;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings an empty voter into the quorum. It may be new, or it may be a voter that has lost its disk and with it the
 * promises it made; if that one voted, it could elect a leader that lacks committed entries. So the quorum is founded
 * only when every voter is empty, and any later newcomer is removed, caught up, and only then added again.
 */
final class Enrolment {
    private static final Logger LOG = LoggerFactory.getLogger(Enrolment.class);
    private static final long RETRY_DELAY_MS = 100;
    private static final long QUERY_TIMEOUT_MS = 2000;
    private static final long COMPLAINT_INTERVAL_MS = 10_000;

    /** Starts this node's share of the Raft group. */
    interface GroupStarter {
        void start(Map<Integer, Address> voters) throws IOException;
    }

    private final QuorumSettings settings;
    private final VoterStorage storage;
    private final Connector connector;
    private final GroupStarter group;
    private long complainedNs = System.nanoTime();

    Enrolment(QuorumSettings settings, VoterStorage storage, Connector connector, GroupStarter group) {
        this.settings = settings;
        this.storage = storage;
        this.connector = connector;
        this.group = group;
    }

    /** Blocks until this node is a member. Each stage is recorded first, so a restart resumes it. */
    void run() throws IOException, InterruptedException {
        while (storage.stage() == Stage.EMPTY) {
            meetPeers();
        }
        if (storage.stage() == Stage.FOUNDING) {
            group.start(settings.voters());
        } else {
            group.start(Map.of());
            insist(Wish.ADD_ME);
            LOG.info("Node {} has caught up, and votes again", settings.nodeId());
        }
        storage.advance(Stage.MEMBER);
    }

    private void meetPeers() throws IOException, InterruptedException {
        Map<Integer, VoterIntroduction> answers = askPeers(Wish.NOTHING);
        Id own = Protos.of(storage.directoryId());
        Optional<VoterIntroduction> witness = answers.values().stream()
                .filter(peer -> peer.getFoundersList().contains(own))
                .findAny();
        if (witness.isPresent()) {
            storage.beginFounding(
                    witness.get().getFoundersList().stream().map(Protos::uuid).toList());
        } else if (!answers.values().stream().allMatch(VoterIntroduction::getEmpty)) {
            LOG.info("Node {} is empty but the quorum exists, so it joins as a replacement", settings.nodeId());
            insist(Wish.REMOVE_ME);
            storage.advance(Stage.JOINING);
        } else if (answers.size() == settings.voters().size() - 1) {
            var founders = new ArrayList<>(List.of(storage.directoryId()));
            answers.values().forEach(peer -> founders.add(Protos.uuid(peer.getDirectoryId())));
            storage.beginFounding(founders);
        } else {
            var missing = new TreeMap<>(settings.voters());
            missing.keySet().removeIf(id -> id == settings.nodeId() || answers.containsKey(id));
            pause("A new quorum needs every voter once; still waiting for " + missing);
        }
    }

    private void insist(Wish wish) throws IOException, InterruptedException {
        while (askPeers(wish).values().stream().noneMatch(VoterIntroduction::getWishGranted)) {
            pause("This empty voter can join only when the other voters have a leader among them");
        }
    }

    private Map<Integer, VoterIntroduction> askPeers(Wish wish) throws IOException {
        var query = VoterQuery.newBuilder()
                .setClusterId(settings.clusterId())
                .setNodeId(settings.nodeId())
                .setAddress(Protos.of(settings.ownAddress()))
                .setWish(wish)
                .build();
        var answers = new TreeMap<Integer, VoterIntroduction>();
        for (var voter : settings.voters().entrySet()) {
            VoterIntroduction answer = voter.getKey() == settings.nodeId() ? null : ask(voter.getValue(), query);
            if (answer == null) {
                continue;
            }
            if (answer.getClusterId().equals(settings.clusterId()) && answer.getNodeId() == voter.getKey()) {
                answers.put(voter.getKey(), answer);
            } else {
                String mismatch = "Voter " + voter.getKey() + " of cluster " + settings.clusterId() + " should be at "
                        + voter.getValue() + ", but that is node " + answer.getNodeId() + " of cluster "
                        + answer.getClusterId();
                if (!answer.getEmpty()) {
                    throw new IOException(mismatch);
                }
                complain(mismatch); // Either of the two may be the one that was formatted wrongly.
            }
        }
        return answers;
    }

    private @Nullable VoterIntroduction ask(Address peer, VoterQuery query) {
        ManagedChannel channel = connector.connect(peer);
        try {
            return ControllerServiceGrpc.newBlockingStub(channel)
                    .withDeadlineAfter(QUERY_TIMEOUT_MS, TimeUnit.MILLISECONDS)
                    .introduce(query);
        } catch (StatusRuntimeException e) {
            LOG.debug("No answer from the voter at {}: {}", peer, e.getStatus());
            return null;
        } finally {
            channel.shutdownNow();
        }
    }

    private void pause(String reason) throws InterruptedException {
        complain(reason);
        Thread.sleep(RETRY_DELAY_MS);
    }

    private void complain(String reason) {
        if (System.nanoTime() - complainedNs > TimeUnit.MILLISECONDS.toNanos(COMPLAINT_INTERVAL_MS)) {
            complainedNs = System.nanoTime();
            LOG.warn("{}", reason);
        }
    }
}
