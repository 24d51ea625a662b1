package io.millrace.system.simulation;

import io.millrace.common.Address;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.controller.Controller;
import io.millrace.metadata.controller.ControllerSettings;
import io.millrace.metadata.controller.FeedLimits;
import io.millrace.metadata.controller.MetadataFeeds;
import io.millrace.metadata.controller.MetadataLog;
import io.millrace.metadata.features.NodeRelease;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataCodec;
import io.millrace.metadata.proto.AddVoter;
import io.millrace.metadata.proto.QuorumReport;
import io.millrace.metadata.proto.RemoveVoter;
import io.millrace.metadata.proto.VoterSet;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** An ordered commit log that stands in for Ratis, and the production controller on whichever host leads it. */
final class SimQuorum {
    static final List<Integer> HOSTS = List.of(101, 102);

    private static final long ELECTION_MS = 300;

    /** Small, so that brokers fall behind the retained changes, fill their windows, and wait their turn for a snapshot. */
    private static final FeedLimits FEED_LIMITS = new FeedLimits(16, 1 << 20, 4096, 2048);

    private record Commit(ClusterImage before, MetadataChange change, ClusterImage after) {}

    private final Timeline time;
    private final SimNetwork network;
    private ControllerSettings settings;
    /**
     * Whether the result of an append is sometimes lost. The controller then starts a new epoch, and gives every broker
     * a new session timeout.
     */
    boolean losesReplies = true;

    private ClusterImage image = ClusterImage.EMPTY;
    private final Deque<Commit> lastCommits = new ArrayDeque<>();
    private long lastHistoryId;
    private Leadership current;
    private long term;
    private Runnable onCommit = () -> {};

    SimQuorum(Timeline time, SimNetwork network, ControllerSettings settings) {
        this.time = time;
        this.network = network;
        this.settings = settings;
        elect();
    }

    ClusterImage image() {
        return image;
    }

    void onCommit(Runnable check) {
        onCommit = check;
    }

    void advanceClock(long ms) {
        if (current != null) {
            current.process.advanceClock(ms);
        }
    }

    /** Kills the active controller. What it had appended may still commit, and it never learns whether. */
    void failOver() {
        stop();
        time.after(ELECTION_MS, this::elect);
    }

    /** Like {@link #failOver}, with the next controller on the same node as that broker. */
    void failOverTo(int nodeId) {
        settings = new ControllerSettings(
                settings.clusterId(),
                nodeId,
                settings.sessionTimeoutMs(),
                settings.uncleanElections(),
                settings.topicDefaults(),
                settings.balancing(),
                settings.bootstrapCredentials(),
                settings.initialFeatures());
        failOver();
    }

    void stop() {
        if (current != null) {
            network.kill(current.process);
            current = null;
        }
    }

    void pause() {
        if (current != null) {
            current.process.pause();
        }
    }

    /** Brings back a quorum that was stopped or paused. */
    void elect() {
        if (current == null) {
            current = new Leadership(++term);
        }
        current.process.resume();
    }

    private boolean commit(MetadataChange change) {
        if (!image.accepts(change)) {
            return false;
        }
        MetadataInvariants.checkSteps(image, change);
        var commit = new Commit(image, change, image.apply(change));
        image = commit.after();
        lastCommits.add(commit);
        if (lastCommits.size() > FEED_LIMITS.retainedChanges()) {
            lastCommits.remove();
        }
        MetadataInvariants.check(image);
        onCommit.run();
        if (current != null) {
            current.apply(commit);
        }
        return true;
    }

    private final class Leadership implements MetadataLog {
        final SimProcess process;
        final Controller controller;

        Leadership(long term) {
            process = new SimProcess(HOSTS.get((int) (term % HOSTS.size())), time);
            var feeds = new MetadataFeeds(FEED_LIMITS, process, process.ioPool(), () -> ++lastHistoryId);
            controller = new Controller(settings, process, this, network.prober(process), process.ioPool(), feeds);
            network.listen(process, MetadataStreamInvariants.around(controller::accept, time, controller::image));
            // Every third controller has just loaded a snapshot. The others have followed the log as standbys.
            List<Commit> followed = term % 3 == 0 ? List.of() : List.copyOf(lastCommits);
            ClusterImage loaded = followed.isEmpty() ? image : followed.get(0).before();
            controller.onSnapshot(MetadataCodec.decodeSnapshot(MetadataCodec.encodeSnapshot(loaded)));
            followed.forEach(this::apply);
            controller.onElected(term);
        }

        void apply(Commit commit) {
            controller.onChange(commit.after(), commit.change(), MetadataCodec.encode(commit.change()));
        }

        @Override
        public CompletableFuture<Boolean> append(MetadataChange change) {
            var result = new CompletableFuture<Boolean>();
            MetadataChange stored = MetadataCodec.decode(MetadataCodec.encode(change));
            boolean replyLost = time.random.nextInt(30) == 0 && losesReplies;
            if (replyLost) {
                result.completeExceptionally(new IOException("outcome unknown"));
            }
            time.after(1L + time.jitterMs() * (replyLost ? 10L : 1L), () -> {
                if ((process.isAlive() && !replyLost) || time.random.nextBoolean()) {
                    result.complete(commit(stored));
                }
            });
            return result;
        }

        @Override
        public Address leaderAddress() {
            return null;
        }

        @Override
        public QuorumReport describe() {
            return QuorumReport.getDefaultInstance();
        }

        @Override
        public CompletableFuture<Map<Integer, NodeRelease>> queryVoterReleases() {
            return CompletableFuture.completedFuture(Map.of());
        }

        @Override
        public Map<Integer, NodeRelease> founderReleases() {
            return Map.of();
        }

        @Override
        public VoterSet voters() {
            return VoterSet.getDefaultInstance();
        }

        @Override
        public CompletableFuture<Outcome<Done>> addVoter(AddVoter request, boolean repeated) {
            return hasNoVoters();
        }

        @Override
        public CompletableFuture<Outcome<Done>> removeVoter(RemoveVoter request, boolean repeated) {
            return hasNoVoters();
        }

        private static CompletableFuture<Outcome<Done>> hasNoVoters() {
            return CompletableFuture.completedFuture(
                    Outcome.refused(ErrorCode.INVALID_REQUEST, "The simulated log has no voters."));
        }
    }
}
