package io.millrace.core.admin;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.metadata.ControllerClient;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.security.Permissions;
import io.millrace.metadata.features.NodeRelease;
import io.millrace.metadata.features.UpgradeStatus;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.proto.Call;
import io.millrace.metadata.proto.CallReply;
import io.millrace.metadata.proto.DescribeQuorum;
import io.millrace.metadata.proto.DescribeUpgrade;
import io.millrace.metadata.proto.FinalizeUpgrade;
import io.millrace.metadata.proto.QuorumReport;
import io.millrace.metadata.proto.UpdateFeatures;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Describes and finalizes an upgrade, and changes Kafka's features (KIP-584). */
public final class FeatureAdmin {
    /** Far more than there are features. With the limit on names, it bounds what the controller is sent. */
    private static final int MAX_UPDATES = 100;

    /** The controller refuses an update that goes in the other direction than {@code isDowngrade} says. */
    public record Update(String name, int level, boolean isDowngrade) {}

    private final ControllerClient controller;
    private final MetadataCache metadata;

    public FeatureAdmin(ControllerClient controller, MetadataCache metadata) {
        this.controller = controller;
        this.metadata = metadata;
    }

    public CompletableFuture<Outcome<UpgradeStatus>> describeUpgrade(Permissions permissions, int timeoutMs) {
        var call = Call.newBuilder().setDescribeUpgrade(DescribeUpgrade.getDefaultInstance());
        return permissions
                .toDescribeCluster()
                .then(() -> controller
                        .call(call, timeoutMs, FeatureAdmin::statusIn)
                        .thenCompose(status -> isUnknownCall(status)
                                ? statusUnderOldController(timeoutMs)
                                : CompletableFuture.completedFuture(status)));
    }

    /** Raises the cluster's feature level, and gives the status from before that. */
    public CompletableFuture<Outcome<UpgradeStatus>> finalizeUpgrade(Permissions permissions, int timeoutMs) {
        var call = Call.newBuilder().setFinalizeUpgrade(FinalizeUpgrade.getDefaultInstance());
        return permissions
                .auditOnCluster("FinalizeUpgrade")
                .record(permissions
                        .toAlterCluster()
                        .then(() -> controller.call(call, timeoutMs, FeatureAdmin::statusIn))
                        .thenApply(this::explainOldController));
    }

    /** All updates take effect, or none. A denial takes precedence over a refusal in {@code updates}. */
    public CompletableFuture<Outcome<Done>> update(
            Permissions permissions, Outcome<List<Update>> updates, boolean validateOnly, int timeoutMs) {
        Outcome<UpdateFeatures> request =
                permissions.toAlterCluster().and(updates).flatMap(FeatureAdmin::toRequest);
        return permissions
                .auditOnCluster("UpdateFeatures")
                .with(line -> line.addList(
                        "features",
                        updates.orElse(List.of()),
                        (update, item) -> item.add("name", update.name()).add("level", update.level())))
                .unless(validateOnly)
                .record(request.then(() -> controller.execute(
                                Call.newBuilder()
                                        .setUpdateFeatures(request.value())
                                        .setValidateOnly(validateOnly),
                                timeoutMs))
                        .thenApply(this::explainOldController));
    }

    private static Outcome<UpdateFeatures> toRequest(List<Update> updates) {
        if (updates.size() > MAX_UPDATES) {
            return Outcome.refused(
                    ErrorCode.INVALID_REQUEST, "A request may update at most " + MAX_UPDATES + " features.");
        }
        var request = UpdateFeatures.newBuilder();
        var names = new HashSet<String>();
        for (Update update : updates) {
            String name = Text.printable(update.name());
            if (!names.add(name)) {
                return Outcome.refused(ErrorCode.INVALID_REQUEST, "Feature " + name + " was specified more than once.");
            }
            request.addItemsBuilder().setName(name).setLevel(update.level()).setDowngrade(update.isDowngrade());
        }
        return Outcome.ok(request.build());
    }

    private static UpgradeStatus statusIn(CallReply reply) {
        return UpgradeStatus.of(reply.getUpgrade());
    }

    /** How a controller of release 0.1.0 answers these calls. Later ones refuse them with other errors. */
    private static boolean isUnknownCall(Outcome<?> outcome) {
        return outcome.error() == ErrorCode.UNSUPPORTED_VERSION;
    }

    private <T> Outcome<T> explainOldController(Outcome<T> outcome) {
        return isUnknownCall(outcome)
                ? Outcome.refused(
                        ErrorCode.INVALID_UPDATE_VERSION,
                        UpgradeStatus.unannouncedController(metadata.image().controllerId()))
                : outcome;
    }

    /** This broker knows only its own release, and the controller's. */
    private CompletableFuture<Outcome<UpgradeStatus>> statusUnderOldController(int timeoutMs) {
        int oldController = metadata.image().controllerId();
        Map<Integer, NodeRelease> releases = new HashMap<>(Map.of(oldController, NodeRelease.UNANNOUNCED));
        releases.put(metadata.nodeId(), NodeRelease.CURRENT);
        var call = Call.newBuilder().setDescribeQuorum(DescribeQuorum.getDefaultInstance());
        return controller.call(call, timeoutMs, reply -> {
            ClusterImage image = metadata.image();
            List<Integer> brokerIds =
                    image.brokers().stream().map(RegisteredBroker::id).toList();
            List<Integer> voterIds = reply.getQuorum().getVotersList().stream()
                    .map(QuorumReport.Member::getId)
                    .toList();
            return new UpgradeStatus(
                    image.features().level(),
                    oldController,
                    UpgradeStatus.membersOf(brokerIds, voterIds, releases::get),
                    false);
        });
    }
}
