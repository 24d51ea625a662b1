package io.millrace.core.link;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.audit.AuditEvent;
import io.millrace.core.call.Deadline;
import io.millrace.core.link.source.LinkContext;
import io.millrace.core.link.source.SourceClient;
import io.millrace.core.link.source.SourceConnector;
import io.millrace.core.security.Permissions;
import io.millrace.metadata.features.FeatureGate;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ClusterLink;
import io.millrace.metadata.image.LinkCodec;
import io.millrace.metadata.image.LinkSettings;
import io.millrace.metadata.image.LinkedTopic;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.proto.ChangeLink;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** Creates, alters, promotes and deletes links. Each operation checks the caller's ACLs. Thread-safe. */
public final class LinkAdmin {
    public static final long DEFAULT_QUIET_MS = 5000;
    public static final long DEFAULT_PROMOTION_TIMEOUT_MS = 30_000;

    private static final Pattern NAME = Pattern.compile("[a-zA-Z0-9._-]{1,249}");
    private static final int SOURCE_TIMEOUT_MS = 15_000;
    private static final int SYNC_TIMEOUT_MS = 8000;
    private static final long MAX_PROMOTION_TIMEOUT_MS = 600_000;

    /** A topic that the new link's source has copied from this cluster, and promoted. */
    public record ReversedTopic(String name, UUID topicId, UUID sourceTopicId, int promotionEpoch) {}

    /**
     * What to promote.
     *
     * @param topics empty for all of the link's
     * @param quietMs for how long nobody must have written to the source directly
     */
    public record PromotionSpec(List<String> topics, boolean force, long quietMs, long timeoutMs) {}

    /** The topics are promoted if there is no obstacle, and otherwise still copied. */
    public record PromotionResult(List<String> topics, List<String> obstacles) {}

    private final LinkContext context;
    private final SourceConnector connector;
    private final TopicSync topics;
    private final LinkDriver driver;
    private final boolean hasAuthorizer;
    private final InstantSource clock;
    private final Supplier<UUID> newIds;

    LinkAdmin(
            LinkContext context,
            SourceConnector connector,
            TopicSync topics,
            LinkDriver driver,
            boolean hasAuthorizer,
            InstantSource clock,
            Supplier<UUID> newIds) {
        this.context = context;
        this.connector = connector;
        this.topics = topics;
        this.driver = driver;
        this.hasAuthorizer = hasAuthorizer;
        this.clock = clock;
        this.newIds = newIds;
    }

    /**
     * A source that cannot be read does not keep the link from being created. Otherwise its topics exist here when this
     * completes, unless they are very many. Creating the same link again changes nothing.
     */
    public CompletableFuture<Outcome<LinkPreview>> create(
            Permissions permissions, String name, LinkSpec wanted, List<ReversedTopic> reversed, boolean dryRun) {
        Outcome<LinkSettings> settings = permissions
                .toAlterCluster()
                .and(FeatureGate.LINKS.check(context.image().features()))
                .and(checkName(name))
                .flatMap(valid -> wanted.appliedTo(LinkSpec.DEFAULTS));
        return audit(permissions, "CreateLink", name, wanted)
                .unless(dryRun)
                .record(context.then(check(settings), checked -> {
                    ClusterLink link = context.image()
                            .links()
                            .named(name)
                            .orElse(new ClusterLink(
                                    newIds.get().getLeastSignificantBits(),
                                    name,
                                    checked,
                                    clock.millis(),
                                    0,
                                    Set.of(),
                                    Set.of()));
                    if (!link.settings().equals(checked)) {
                        return completedFuture(Outcome.refused(
                                ErrorCode.DUPLICATE_RESOURCE,
                                "Link '" + name + "' already exists, with other settings."));
                    }
                    return context.then(
                            preview(link),
                            preview -> dryRun ? completedFuture(Outcome.ok(preview)) : commit(link, reversed, preview));
                }));
    }

    public CompletableFuture<Outcome<Done>> alter(Permissions permissions, String name, LinkSpec wanted) {
        return audit(permissions, "AlterLink", name, wanted)
                .record(permissions.toAlterCluster().then(() -> alter(name, wanted)));
    }

    /** The link's topics stay, as after a forced promotion. Gives those that were still being copied. */
    public CompletableFuture<Outcome<List<String>>> delete(Permissions permissions, String name) {
        return permissions
                .audit("DeleteLink", "link", name)
                .record(permissions
                        .toAlterCluster()
                        .then(() -> context.then(find(name), link -> {
                            List<String> copies =
                                    copiesOf(link).stream().map(Topic::name).toList();
                            return context.change(
                                            link.id(),
                                            ChangeLink.newBuilder().setDelete(ChangeLink.Delete.getDefaultInstance()),
                                            0)
                                    .thenApply(outcome -> outcome.map(done -> copies));
                        })));
    }

    public CompletableFuture<Outcome<PromotionResult>> promote(
            Permissions permissions, String name, PromotionSpec wanted) {
        Outcome<Done> valid =
                wanted.quietMs() >= 0 && wanted.timeoutMs() >= 0 && wanted.timeoutMs() <= MAX_PROMOTION_TIMEOUT_MS
                        ? Done.OK
                        : Outcome.refused(
                                ErrorCode.INVALID_REQUEST,
                                "The times cannot be negative, and the time-out is at most " + MAX_PROMOTION_TIMEOUT_MS
                                        + " ms.");
        AuditEvent event =
                permissions.audit("PromoteLink", "link", name).with(line -> line.add("force", wanted.force()));
        return event.record(
                permissions
                        .toAlterCluster()
                        .and(valid)
                        .then(() -> context.then(find(name), link -> promote(link, wanted))),
                result -> event.with(
                                line -> line.add("topic_count", result.topics().size()))
                        .record(result.obstacles().isEmpty() ? ErrorCode.NONE : ErrorCode.REQUEST_TIMED_OUT));
    }

    private CompletableFuture<Outcome<PromotionResult>> promote(ClusterLink link, PromotionSpec wanted) {
        if (link.settings().isPaused() && !wanted.force()) {
            return completedFuture(Outcome.refused(
                    ErrorCode.INVALID_REQUEST,
                    "A paused link cannot catch up. First run: millrace link resume " + link.name()));
        }
        Deadline deadline = Deadline.after(context.loop(), wanted.timeoutMs());
        // The source may have new topics and partitions, and its groups may have committed since the last round.
        return context.then(wanted.force() ? completedFuture(Done.OK) : sync(link), synced -> {
            Outcome<List<Topic>> chosen = choose(link, wanted.topics());
            return chosen.then(() -> {
                var promotion = new Promotion(
                        context,
                        link.id(),
                        chosen.value().stream().map(Topic::id).toList(),
                        wanted.quietMs(),
                        deadline);
                List<String> names = chosen.value().stream().map(Topic::name).toList();
                return context.then(
                        wanted.force() ? promotion.force() : promotion.run(),
                        obstacles -> (obstacles.isEmpty() && !wanted.force() ? sync(link) : completedFuture(Done.OK))
                                .thenApply(done -> Outcome.ok(new PromotionResult(names, obstacles))));
            });
        });
    }

    private Outcome<List<Topic>> choose(ClusterLink link, List<String> names) {
        ClusterImage image = context.image();
        Collection<String> wanted = names.isEmpty()
                ? image.links().topicsOf(link.id()).stream()
                        .filter(linked -> linked.state() != LinkedTopic.State.REPLACING)
                        .map(linked ->
                                requireNonNull(image.topic(linked.topicId())).name())
                        .toList()
                : names;
        var chosen = new ArrayList<Topic>();
        for (String name : new TreeSet<>(wanted)) {
            Outcome<Topic> topic = LinkQueries.topicOf(link, name, image);
            if (!topic.isOk()) {
                return topic.refusal();
            }
            chosen.add(topic.value());
        }
        return chosen.isEmpty()
                ? Outcome.refused(
                        ErrorCode.INVALID_REQUEST,
                        "Link '" + link.name() + "' has copied no topic. For the cause, run: millrace link status "
                                + link.name())
                : Outcome.ok(chosen);
    }

    private List<Topic> copiesOf(ClusterLink link) {
        ClusterImage image = context.image();
        return image.links().topicsOf(link.id()).stream()
                .filter(LinkedTopic::isCopy)
                .map(linked -> requireNonNull(image.topic(linked.topicId())))
                .toList();
    }

    private CompletableFuture<Outcome<LinkPreview>> preview(ClusterLink link) {
        SourceClient source = connector.open(link.settings().source(), context.loop());
        return context.within(
                        SOURCE_TIMEOUT_MS,
                        context.then(
                                topics.plan(link, source),
                                plan -> LinkPreview.of(plan, source, hasAuthorizer)
                                        .thenApply(Outcome::ok)))
                .whenComplete((outcome, failure) -> source.close())
                .thenApply(outcome -> outcome.isOk() || outcome.error() == ErrorCode.INCONSISTENT_CLUSTER_ID
                        ? outcome
                        : Outcome.ok(LinkPreview.failed(outcome.message())));
    }

    private CompletableFuture<Outcome<LinkPreview>> commit(
            ClusterLink link, List<ReversedTopic> reversed, LinkPreview preview) {
        var create = ChangeLink.Create.newBuilder()
                .setName(link.name())
                .setSettings(LinkCodec.store(link.settings()))
                .setCreatedMs(link.createdMs());
        for (ReversedTopic topic : reversed) {
            // Records written here may be deleted, so the other cluster must be the one that the caller has described.
            boolean isAtSource = preview.topics().stream()
                    .anyMatch(planned -> planned.source().id().equals(topic.sourceTopicId()));
            if (!isAtSource) {
                return completedFuture(Outcome.refused(
                        ErrorCode.INVALID_REQUEST,
                        ("The source does not show topic " + Text.quote(topic.name()) + ". " + preview.problem())
                                .strip()));
            }
            create.addReversedBuilder()
                    .setName(topic.name())
                    .setTopicId(MetadataProtos.of(topic.topicId()))
                    .setSourceTopicId(MetadataProtos.of(topic.sourceTopicId()))
                    .setPromotionEpoch(topic.promotionEpoch());
        }
        return context.then(
                context.change(link.id(), ChangeLink.newBuilder().setCreate(create), 0),
                created -> (preview.problem().isEmpty() ? sync(link) : completedFuture(Done.OK))
                        .thenApply(synced -> Outcome.ok(preview)));
    }

    private CompletableFuture<Outcome<Done>> alter(String name, LinkSpec wanted) {
        return context.then(find(name), link -> {
            Outcome<LinkSettings> applied = wanted.appliedTo(link.settings());
            // A link whose key store has gone missing can still be paused.
            return context.then(wanted.sourceConfig() == null ? completedFuture(applied) : check(applied), settings -> {
                var alter = ChangeLink.Alter.newBuilder()
                        .setExpected(LinkCodec.store(link.settings()))
                        .setWanted(LinkCodec.store(settings));
                return context.then(
                        context.change(link.id(), ChangeLink.newBuilder().setAlter(alter), 0),
                        reply -> reply.getOvertaken() ? alter(name, wanted) : completedFuture(Done.OK));
            });
        });
    }

    /** It is never refused, since the link's status tells what fails. */
    private CompletableFuture<Outcome<Done>> sync(ClusterLink link) {
        Outcome<ClusterLink> current = context.image().links().withId(link.id());
        return current.then(() -> context.within(
                        SYNC_TIMEOUT_MS, driver.syncOnce(current.value()).thenApply(problems -> Done.OK)))
                .thenApply(any -> Done.OK);
    }

    private CompletableFuture<Outcome<ClusterLink>> find(String name) {
        return context.controller()
                .currentImage(0)
                .thenApply(outcome -> outcome.flatMap(image -> image.links().named(name)));
    }

    private CompletableFuture<Outcome<LinkSettings>> check(Outcome<LinkSettings> settings) {
        return settings.then(() -> connector.check(settings.value().source()).thenApply(valid -> valid.and(settings)));
    }

    private static Outcome<Done> checkName(String name) {
        return NAME.matcher(name).matches()
                ? Done.OK
                : Outcome.refused(
                        ErrorCode.INVALID_REQUEST,
                        Text.quote(name) + " is no link name: use 1 to 249 ASCII letters, digits, '.', '_' and '-'.");
    }

    private static AuditEvent audit(Permissions permissions, String operation, String name, LinkSpec wanted) {
        return permissions.audit(operation, "link", name).with(wanted::addTo);
    }
}
