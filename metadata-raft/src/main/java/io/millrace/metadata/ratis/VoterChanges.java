package io.millrace.metadata.ratis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.util.concurrent.Uninterruptibles;
import io.millrace.common.Address;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Uuids;
import io.millrace.metadata.features.NodeRelease;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.proto.AddVoter;
import io.millrace.metadata.proto.Id;
import io.millrace.metadata.proto.RemoveVoter;
import io.millrace.metadata.proto.VoterIntroduction;
import io.millrace.metadata.proto.VoterQuery.Wish;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.IntSupplier;
import org.apache.ratis.protocol.exceptions.ReconfigurationTimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Adds and removes voters on the leader (KIP-853), one at a time, on a thread that may block. */
final class VoterChanges {
    private static final Logger LOG = LoggerFactory.getLogger(VoterChanges.class);
    private static final long RETRY_MS = 100;
    /** For a new voter that is still starting, and for a change that an earlier leader began. */
    private static final long MAX_WAIT_MS = 10_000;

    private interface Work {
        Outcome<Done> run() throws IOException, InterruptedException;
    }

    private record Change(Object request, String summary, CompletableFuture<Outcome<Done>> outcome) {}

    private final QuorumSettings settings;
    private final VoterQueryClient queryClient;
    private final RaftGroupView group;
    private final QuorumMemberTracker members;
    private final IntSupplier clusterLevel;
    private @Nullable Change current;
    private @Nullable Thread worker;
    private boolean closed;

    VoterChanges(
            QuorumSettings settings,
            VoterQueryClient queryClient,
            RaftGroupView group,
            QuorumMemberTracker members,
            IntSupplier clusterLevel) {
        this.settings = settings;
        this.queryClient = queryClient;
        this.group = group;
        this.members = members;
        this.clusterLevel = clusterLevel;
    }

    CompletableFuture<Outcome<Done>> add(AddVoter request, boolean repeated) {
        return begin(
                request.toBuilder().clearTimeoutMs().build(),
                "added: node " + request.getNodeId(),
                () -> addNow(request, repeated));
    }

    CompletableFuture<Outcome<Done>> remove(RemoveVoter request, boolean repeated) {
        return begin(request, "removed: node " + request.getNodeId(), () -> removeNow(request, repeated));
    }

    void close() {
        Thread last;
        synchronized (this) {
            closed = true;
            last = worker;
        }
        if (last != null) {
            last.interrupt();
            Uninterruptibles.joinUninterruptibly(last);
        }
    }

    /** A repeated request shares the outcome of the one in progress. */
    private synchronized CompletableFuture<Outcome<Done>> begin(Object request, String summary, Work work) {
        if (closed) {
            return CompletableFuture.failedFuture(new IOException("This node is stopping"));
        }
        if (current != null && !current.outcome().isDone()) {
            return current.request().equals(request)
                    ? current.outcome()
                    : completedFuture(changeInProgress("Another voter is being " + current.summary()));
        }
        var outcome = new CompletableFuture<Outcome<Done>>();
        current = new Change(request, summary, outcome);
        worker = new Thread(() -> perform(work, outcome), "millrace-voter-change");
        worker.start();
        return outcome;
    }

    private void perform(Work work, CompletableFuture<Outcome<Done>> outcome) {
        try {
            outcome.complete(
                    awaitSettled() ? work.run() : changeInProgress("An earlier change of voters has not committed"));
        } catch (IOException | InterruptedException | RuntimeException e) {
            LOG.info("A change of voters is left to the next leader: {}", e.toString());
            outcome.completeExceptionally(e);
        }
    }

    private Outcome<Done> addNow(AddVoter request, boolean repeated) throws IOException, InterruptedException {
        int id = request.getNodeId();
        Address address = MetadataProtos.address(request.getAddress());
        var voters = new TreeMap<>(group.voters());
        Address present = voters.put(id, address);
        if (present != null) {
            return repeated && present.equals(address)
                    ? Done.OK
                    : Outcome.refused(
                            ErrorCode.DUPLICATE_VOTER,
                            "Node " + id + " is a voter already, at " + present + ". To replace it, remove it first.");
        }
        Outcome<Done> prepared = awaitNewVoter(request);
        if (!prepared.isOk()) {
            return prepared;
        }
        // While the new voter copies the log, old configuration entries can make it think that it was removed, and
        // close its log. So it is told to prepare again until the change commits.
        return commit(voters, "Node " + id + " has been added", () -> prepareNewVoter(request));
    }

    private Outcome<Done> removeNow(RemoveVoter request, boolean repeated) throws IOException, InterruptedException {
        int id = request.getNodeId();
        var voters = new TreeMap<>(group.voters());
        if (voters.remove(id) == null) {
            return repeated
                    ? Done.OK
                    : Outcome.refused(
                            ErrorCode.VOTER_NOT_FOUND,
                            "Node " + id + " is not among the voters " + voters.keySet() + ".");
        }
        Id directoryId = members.directoryId(id);
        if (request.hasDirectoryId() && directoryId != null && !directoryId.equals(request.getDirectoryId())) {
            return Outcome.refused(
                    ErrorCode.VOTER_NOT_FOUND, otherDirectory(id, directoryId, request.getDirectoryId()));
        }
        if (voters.isEmpty()) {
            return Outcome.refused(ErrorCode.INVALID_REQUEST, "Node " + id + " is the last voter. Add another first.");
        }
        List<Integer> absent = voters.entrySet().stream()
                .filter(voter -> !members.checkVoter(voter.getKey(), voter.getValue()))
                .map(Map.Entry::getKey)
                .toList();
        if (voters.size() - absent.size() <= voters.size() / 2) {
            return Outcome.refused(
                    ErrorCode.INVALID_REQUEST,
                    "Without node " + id + " the quorum would have no majority, since of " + voters.keySet()
                            + " these are down: " + absent + ". Start or remove them first.");
        }
        if (id == settings.nodeId()) {
            // A transfer saves an election. If it fails, this leader removes itself.
            group.transferLeadership();
            requireLeadership();
        }
        Outcome<Done> removed = commit(voters, "Node " + id + " has been removed", () -> {});
        members.onRemoved(id);
        return removed;
    }

    private Outcome<Done> awaitNewVoter(AddVoter request) throws IOException, InterruptedException {
        // The caller should get the reason before its own timeout.
        long timeoutMs = request.getTimeoutMs() > 0 ? Math.min(MAX_WAIT_MS, request.getTimeoutMs() / 2) : MAX_WAIT_MS;
        long deadlineNs = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(timeoutMs);
        while (true) {
            Outcome<Done> outcome = validateNewVoter(
                    request, queryClient.ask(MetadataProtos.address(request.getAddress()), Wish.NOTHING));
            if (outcome.isOk() && !prepareNewVoter(request)) {
                outcome = Outcome.refused(
                        ErrorCode.REQUEST_TIMED_OUT,
                        "Node " + request.getNodeId() + " is not ready to join. Its log says why.");
            }
            if (outcome.error() != ErrorCode.REQUEST_TIMED_OUT || System.nanoTime() - deadlineNs > 0) {
                return outcome;
            }
            Thread.sleep(RETRY_MS);
            requireLeadership();
        }
    }

    private Outcome<Done> validateNewVoter(AddVoter request, @Nullable VoterIntroduction node) {
        int id = request.getNodeId();
        Address address = MetadataProtos.address(request.getAddress());
        if (node == null) {
            return Outcome.refused(
                    ErrorCode.REQUEST_TIMED_OUT,
                    "No controller answers the quorum's leader at " + address + ". Start node " + id
                            + " with the controller role, and check that address.");
        }
        if (!node.getClusterId().equals(settings.clusterId())) {
            return Outcome.refused(
                    ErrorCode.INCONSISTENT_CLUSTER_ID,
                    "The node at " + address + " belongs to cluster " + node.getClusterId() + ", not "
                            + settings.clusterId() + ".");
        }
        if (node.getNodeId() != id) {
            return Outcome.refused(
                    ErrorCode.INVALID_VOTER_KEY,
                    "At " + address + " is node " + node.getNodeId() + ", not " + id + ".");
        }
        if (request.hasDirectoryId() && !request.getDirectoryId().equals(node.getMetaDirectoryId())) {
            return Outcome.refused(
                    ErrorCode.INVALID_VOTER_KEY,
                    otherDirectory(id, node.getMetaDirectoryId(), request.getDirectoryId()));
        }
        Optional<String> unsupported =
                NodeRelease.of(node.getAnnouncement()).reasonToRefuse("Node " + id, clusterLevel.getAsInt());
        if (unsupported.isPresent()) {
            return Outcome.refused(ErrorCode.UNSUPPORTED_VERSION, unsupported.get() + ".");
        }
        UUID quorumId = VoterQueryClient.quorumOf(node);
        if (!node.getDormant() && quorumId != null && !quorumId.equals(group.quorumId())) {
            return Outcome.refused(
                    ErrorCode.INVALID_REQUEST,
                    "Node " + id + " has a quorum of its own. Empty its directories,"
                            + " and format them with --no-initial-controllers.");
        }
        return Done.OK;
    }

    private boolean prepareNewVoter(AddVoter request) {
        VoterIntroduction answer = queryClient.askAsLeader(
                request.getNodeId(), MetadataProtos.address(request.getAddress()), Wish.PREPARE, group.voterSet());
        // A release without dynamic voters opens its log by itself.
        return answer != null && (answer.hasMetaDirectoryId() ? answer.getWishGranted() : !answer.getEmpty());
    }

    private Outcome<Done> commit(Map<Integer, Address> voters, String news, Runnable meanwhile)
            throws IOException, InterruptedException {
        CompletableFuture<Void> committed = group.setVoters(voters);
        while (true) {
            try {
                committed.get(RETRY_MS, TimeUnit.MILLISECONDS);
                break;
            } catch (TimeoutException e) {
                meanwhile.run();
            } catch (ExecutionException e) {
                if (e.getCause() instanceof ReconfigurationTimeoutException) {
                    return Outcome.refused(
                            ErrorCode.REQUEST_TIMED_OUT,
                            "The new voter fell silent while it copied the log, and was not added.");
                }
                throw new IOException(e.getCause());
            }
        }
        LOG.info("{}, so the voters are {}", news, voters);
        // So that the next DescribeQuorum shows a new voter's directory id.
        voters.forEach((id, address) -> {
            if (members.directoryId(id) == null
                    && group.lastResponseAgesMs().getOrDefault(id, Long.MAX_VALUE) < settings.silentMs()) {
                members.checkVoter(id, address);
            }
        });
        return Done.OK;
    }

    private boolean awaitSettled() throws IOException, InterruptedException {
        for (long waitedMs = 0; !group.isSettled() && waitedMs < MAX_WAIT_MS; waitedMs += RETRY_MS) {
            requireLeadership();
            Thread.sleep(RETRY_MS);
        }
        return group.isSettled();
    }

    private void requireLeadership() throws IOException {
        if (group.leadingTerm() < 0) {
            throw new IOException("This node no longer leads");
        }
    }

    /** Kafka returns the same error code in this case. */
    private static Outcome<Done> changeInProgress(String reason) {
        return Outcome.refused(ErrorCode.REQUEST_TIMED_OUT, reason + ". Try again when that is done.");
    }

    private static String otherDirectory(int nodeId, Id actual, Id given) {
        return "Node " + nodeId + " has directory id " + Uuids.format(MetadataProtos.uuid(actual)) + ", not "
                + Uuids.format(MetadataProtos.uuid(given)) + ".";
    }
}
