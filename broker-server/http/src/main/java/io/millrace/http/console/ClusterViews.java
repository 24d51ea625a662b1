package io.millrace.http.console;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Address;
import io.millrace.common.Outcome;
import io.millrace.common.Release;
import io.millrace.core.admin.QuorumStatus;
import io.millrace.core.authorized.AuthorizedQueries;
import io.millrace.core.health.BrokerReplicaCounts;
import io.millrace.core.health.PartitionHealth;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.survey.proto.Totals;
import io.millrace.metadata.image.BackupState;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.RemoteImage;
import io.millrace.metadata.image.StoreClaim;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The console's header and its overview of the cluster. */
final class ClusterViews {
    record NodeRow(int id, String clusterId, String principal, boolean stale, String version) {}

    record BrokerRow(
            int id,
            @Nullable Address address,
            @Nullable String rack,
            RegisteredBroker.State state,
            boolean draining,
            int leaders,
            int replicas,
            @Nullable Totals totals) {}

    /** {@code lag} is null if the controller does not know the voter's log end offset. */
    record Voter(
            int id, @Nullable Address address, @Nullable Long lag, long silentMs) {}

    record Quorum(int leader, long epoch, long committed, List<Voter> voters) {}

    record Trouble(int offline, int underMinIsr, int underReplicated) {}

    record Store(long segments, long sizeBytes, @Nullable Long lastCutMs) {}

    /** {@code quorum} and {@code trouble} are null without a controller, since the image may then be out of date. */
    record Overview(
            List<BrokerRow> brokers,
            @Nullable Quorum quorum,
            int topics,
            int partitions,
            @Nullable Trouble trouble,
            int moving,
            @Nullable Store store) {}

    private final MetadataCache metadata;
    private final AuthorizedQueries queries;

    ClusterViews(MetadataCache metadata, AuthorizedQueries queries) {
        this.metadata = metadata;
        this.queries = queries;
    }

    CompletableFuture<Outcome<NodeRow>> node(ViewRequest request) {
        return completedFuture(Outcome.ok(new NodeRow(
                metadata.nodeId(),
                metadata.clusterId(),
                request.permissions().caller().principal(),
                metadata.isStale(),
                Release.version())));
    }

    CompletableFuture<Outcome<Overview>> overview(ViewRequest request) {
        return queries.totals(request.permissions())
                .thenApplyAsync(
                        outcome -> outcome.map(found -> overview(found.totals(), found.quorum(), request.listener())),
                        request.thread());
    }

    private Overview overview(Map<Integer, Outcome<Totals>> totals, Outcome<QuorumStatus> status, String listener) {
        ClusterImage image = metadata.image();
        boolean isCurrent = status.isOk() && !metadata.isStale();
        return new Overview(
                BrokerReplicaCounts.of(image).stream()
                        .map(share -> row(share, totals.get(share.broker().id()), listener))
                        .toList(),
                isCurrent ? describe(status.value()) : null,
                image.topics().size(),
                image.partitionCount(),
                isCurrent ? describe(PartitionHealth.of(image)) : null,
                image.reassigning().size(),
                describe(image.remote()));
    }

    private static @Nullable Store describe(RemoteImage remote) {
        Long lastCutMs = remote.backups().latest().map(BackupState.Cut::id).orElse(null);
        return remote.claim().equals(StoreClaim.NONE) && remote.segmentCount() == 0
                ? null
                : new Store(remote.segmentCount(), remote.sizeBytes(), lastCutMs);
    }

    private static BrokerRow row(BrokerReplicaCounts share, @Nullable Outcome<Totals> totals, String listener) {
        RegisteredBroker broker = share.broker();
        Address address = broker.endpoint(listener);
        return new BrokerRow(
                broker.id(),
                address == null ? broker.registration().interBrokerAddress() : address,
                broker.rack(),
                broker.state(),
                broker.draining(),
                share.leaders(),
                share.replicas(),
                totals != null && totals.isOk() ? totals.value() : null);
    }

    private static Trouble describe(PartitionHealth health) {
        return new Trouble(
                health.offline().count(),
                health.underMinIsr().count(),
                health.underReplicated().count());
    }

    private static Quorum describe(QuorumStatus status) {
        return new Quorum(
                status.leaderId(),
                status.leaderEpoch(),
                status.highWatermark(),
                status.voters().stream()
                        .sorted(Comparator.comparingInt(QuorumStatus.Member::id))
                        .map(voter -> new Voter(
                                voter.id(),
                                voter.address(),
                                voter.endOffset() < 0 ? null : status.lagOf(voter),
                                voter.silentMs()))
                        .toList());
    }
}
