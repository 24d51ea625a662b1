package io.millrace.core.link;

import static java.util.Objects.requireNonNull;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.call.Deadline;
import io.millrace.core.link.proto.CopyReport;
import io.millrace.core.link.source.LinkContext;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.LinkedTopic;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.proto.CallReply;
import io.millrace.metadata.proto.ChangeLink;
import io.millrace.metadata.proto.HeldTopic;
import io.millrace.storage.TopicPartition;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Makes some topics of a link this cluster's own. It waits, without holding anybody up, until nothing is in the way. Then it
 * holds writes until every leader has drained the source, and promotes all the topics at once. It runs on one loop.
 */
final class Promotion {
    /** How long one attempt may hold writes. */
    static final long MAX_HOLD_MS = 3000;

    private static final long READY_POLL_MS = 100;
    private static final long DRAIN_POLL_MS = 10;
    private static final int CONTROLLER_TIMEOUT_MS = 10_000;
    private static final int MAX_OBSTACLES = 20;

    private final LinkContext context;
    private final long linkId;
    private final List<UUID> topicIds;
    private final long quietMs;
    private final Deadline deadline;
    private final CompletableFuture<Outcome<List<String>>> result = new CompletableFuture<>();

    Promotion(LinkContext context, long linkId, List<UUID> topicIds, long quietMs, Deadline deadline) {
        this.context = context;
        this.linkId = linkId;
        this.topicIds = topicIds;
        this.quietMs = quietMs;
        this.deadline = deadline;
    }

    /** Gives what was in the way when the time ran out; nothing if the topics are promoted. */
    CompletableFuture<Outcome<List<String>>> run() {
        awaitReadiness();
        return result;
    }

    /** Asks neither the source nor the leaders. */
    CompletableFuture<Outcome<List<String>>> force() {
        var promote = ChangeLink.Promote.newBuilder().setForce(true).addAllTopics(held(context.image()));
        return context.change(linkId, ChangeLink.newBuilder().setPromote(promote), CONTROLLER_TIMEOUT_MS)
                .thenApply(outcome -> outcome.map(done -> List.of()));
    }

    private void awaitReadiness() {
        gather(reports -> {
            List<String> obstacles = obstacles(reports, CopyReport::getObstacle);
            if (obstacles.isEmpty()) {
                hold();
            } else {
                tryAgain(obstacles);
            }
        });
    }

    private void tryAgain(List<String> obstacles) {
        if (deadline.isExpired()) {
            result.complete(Outcome.ok(obstacles));
        } else {
            context.loop().schedule(READY_POLL_MS, this::awaitReadiness);
        }
    }

    private void hold() {
        var hold = ChangeLink.Hold.newBuilder();
        copies(context.image()).forEach(topic -> hold.addItemsBuilder().setTopicId(MetadataProtos.of(topic.id())));
        call(ChangeLink.newBuilder().setHold(hold), outcome -> {
            if (outcome.isOk()) {
                awaitDrain(Deadline.after(context.loop(), MAX_HOLD_MS));
            } else {
                result.complete(outcome.refusal());
            }
        });
    }

    private void awaitDrain(Deadline holdEnd) {
        gather(reports -> {
            ClusterImage image = reports.image();
            List<String> obstacles = obstacles(reports, report -> {
                LinkedTopic linked = requireNonNull(image.links().topic(MetadataProtos.uuid(report.getTopicId())));
                boolean isDrained = report.getDrained() && report.getAttempt() == linked.attempt();
                return !report.getObstacle().isEmpty() || isDrained
                        ? report.getObstacle()
                        : "Its leader has not copied and committed all of the source's records within " + MAX_HOLD_MS
                                + " ms.";
            });
            boolean isHopeless = copies(image).stream()
                    .flatMap(topic -> reports.of(topic).stream())
                    .anyMatch(report -> !report.getObstacle().isEmpty());
            if (obstacles.isEmpty()) {
                promote(image);
            } else if (isHopeless || holdEnd.isExpired()) {
                release(obstacles);
            } else {
                context.loop().schedule(DRAIN_POLL_MS, () -> awaitDrain(holdEnd));
            }
        });
    }

    private void promote(ClusterImage drained) {
        call(
                ChangeLink.newBuilder()
                        .setPromote(ChangeLink.Promote.newBuilder().addAllTopics(held(drained))),
                outcome -> {
                    if (outcome.error() == ErrorCode.FENCED_LEADER_EPOCH) {
                        release(List.of(outcome.message()));
                    } else {
                        result.complete(outcome.map(done -> List.of()));
                    }
                });
    }

    private void release(List<String> obstacles) {
        call(
                ChangeLink.newBuilder()
                        .setRelease(ChangeLink.HeldTopics.newBuilder().addAllTopics(held(context.image()))),
                released -> tryAgain(obstacles));
    }

    private List<String> obstacles(LinkReports reports, Function<CopyReport, String> obstacleOf) {
        var obstacles = new ArrayList<String>();
        for (Topic topic : copies(reports.image())) {
            for (int index = 0; index < topic.partitionCount() && obstacles.size() < MAX_OBSTACLES; index++) {
                CopyReport report = reports.of(topic.id(), index);
                String obstacle = report == null ? LinkStatus.NO_REPORT : obstacleOf.apply(report);
                if (!obstacle.isEmpty()) {
                    obstacles.add(new TopicPartition(topic.name(), index) + ": " + obstacle);
                }
            }
        }
        return obstacles;
    }

    /** Leaves out those that have been deleted or promoted meanwhile. */
    private List<Topic> copies(ClusterImage image) {
        return topicIds.stream()
                .filter(image.links()::isCopy)
                .map(id -> requireNonNull(image.topic(id)))
                .toList();
    }

    private List<HeldTopic> held(ClusterImage image) {
        return copies(image).stream()
                .map(topic -> LinkReports.heldTopic(
                        topic, requireNonNull(image.links().topic(topic.id())).attempt()))
                .toList();
    }

    private void gather(Consumer<LinkReports> action) {
        context.follow(
                LinkReports.gather(context, linkId, topicIds, quietMs), reports -> action.accept(reports.value()));
    }

    private void call(ChangeLink.Builder change, Consumer<Outcome<CallReply>> action) {
        context.follow(context.change(linkId, change, CONTROLLER_TIMEOUT_MS), action);
    }
}
