package io.millrace.core.authorized;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.RecordFields;
import io.millrace.core.groups.share.ShareHeartbeat;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.metadata.TopicRef;
import io.millrace.core.security.Permissions;
import io.millrace.core.security.TopicAction;
import io.millrace.core.share.Acknowledgement;
import io.millrace.core.share.AcquireLimits;
import io.millrace.core.share.AcquiredBatches;
import io.millrace.core.share.ShareFetch;
import io.millrace.core.share.ShareFetchResult;
import io.millrace.core.share.ShareService;
import io.millrace.core.share.ShareSessions;
import io.millrace.core.stats.ClientName;
import io.millrace.core.stats.ClientStats;
import io.millrace.metadata.features.FeatureGate;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.runtime.Loop;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** ShareFetch and ShareAcknowledge, in their sessions. A partition of a topic that the caller may not read fails alone. */
public final class AuthorizedShareFetch {
    /**
     * A request of a share session.
     *
     * @param named partitions that the session is to have
     * @param acknowledgements refused where the request has them malformed
     */
    public record SessionRequest(
            ShareSessions.Key session,
            int epoch,
            Set<PartitionId> named,
            Set<PartitionId> forgotten,
            Map<PartitionId, Outcome<List<Acknowledgement>>> acknowledgements,
            AcquireLimits limits) {}

    private final MetadataCache metadata;
    private final ShareService service;
    private final ShareSessions sessions;
    private final ClientStats clients;

    public AuthorizedShareFetch(
            MetadataCache metadata, ShareService service, ShareSessions sessions, ClientStats clients) {
        this.metadata = metadata;
        this.service = service;
        this.sessions = sessions;
        this.clients = clients;
    }

    public ShareSessions.Connection newConnection() {
        return sessions.newConnection();
    }

    /** Completes on the loop. Cancelling ends the wait. */
    public CompletableFuture<Outcome<ShareFetchResult>> fetch(
            Permissions permissions, ShareSessions.Connection connection, SessionRequest request, Loop loop) {
        ShareSessions.Key key = request.session();
        Outcome<ShareSessions.Plan> plan = permissions
                .toUseGroup(key.groupId())
                .flatMap(allowed -> check(request))
                .flatMap(valid -> sessions.advance(
                        connection,
                        key,
                        request.epoch(),
                        request.named(),
                        request.forgotten(),
                        request.limits().maxRecords() > 0));
        return plan.then(() -> run(permissions, request, plan.value(), loop));
    }

    /** Like {@link #fetch}, but it neither opens a session nor acquires records. */
    public CompletableFuture<Outcome<ShareFetchResult>> acknowledge(
            Permissions permissions,
            ShareSessions.Connection connection,
            ShareSessions.Key session,
            int epoch,
            Map<PartitionId, Outcome<List<Acknowledgement>>> acknowledgements,
            Loop loop) {
        if (epoch == ShareSessions.OPENING_EPOCH) {
            return completedFuture(permissions
                    .toUseGroup(session.groupId())
                    .and(Outcome.refused(
                            ErrorCode.INVALID_SHARE_SESSION_EPOCH, "Only a ShareFetch opens a share session.")));
        }
        return fetch(
                permissions,
                connection,
                new SessionRequest(session, epoch, Set.of(), Set.of(), acknowledgements, AcquireLimits.NOTHING),
                loop);
    }

    /** Call it once it is certain that the records are sent. Returns their bytes. */
    public long countAsSent(ClientName client, ShareFetchResult result) {
        result.acquired().forEach((partition, acquired) -> {
            if (acquired.isOk()) {
                service.countAsSent(partition, acquired.value());
            }
        });
        long bytes = result.batches().stream()
                .mapToLong(batches -> batches.lease().sizeInBytes())
                .sum();
        clients.onFetched(
                client,
                result.batches().stream()
                        .mapToLong(AcquiredBatches::recordCount)
                        .sum(),
                bytes);
        return bytes;
    }

    private Outcome<Done> check(SessionRequest request) {
        ShareSessions.Key key = request.session();
        if (key.groupId().isEmpty() || !RecordFields.fits(key.groupId())) {
            return Outcome.refused(ErrorCode.INVALID_REQUEST, "A group's id has 1 to " + Short.MAX_VALUE + " bytes.");
        }
        if (request.epoch() == ShareSessions.OPENING_EPOCH
                && !request.acknowledgements().isEmpty()) {
            return Outcome.refused(
                    ErrorCode.INVALID_REQUEST, "The first request of a share session cannot acknowledge records.");
        }
        return ShareHeartbeat.checkMemberId(key.memberId())
                .and(FeatureGate.SHARE_GROUPS.check(metadata.image().features()));
    }

    private CompletableFuture<Outcome<ShareFetchResult>> run(
            Permissions permissions, SessionRequest request, ShareSessions.Plan plan, Loop loop) {
        ClusterImage image = metadata.image();
        var topics = new HashMap<UUID, Outcome<Topic>>();
        Function<PartitionId, Outcome<Topic>> topicOf = partition -> topics.computeIfAbsent(
                partition.topicId(), id -> permissions.findTopic(TopicAction.FETCH, TopicRef.withId(id), image));
        var refused = new ShareFetchResult(new LinkedHashMap<>(), new LinkedHashMap<>(), 0);
        var acknowledgements = new LinkedHashMap<PartitionId, List<Acknowledgement>>();
        request.acknowledgements().forEach((partition, given) -> {
            Outcome<List<Acknowledgement>> allowed = topicOf.apply(partition).and(given);
            if (allowed.isOk()) {
                acknowledgements.put(partition, allowed.value());
            } else {
                refused.acknowledged().put(partition, allowed.refusal());
            }
        });
        var partitions = new ArrayList<PartitionId>(plan.partitions().size());
        for (PartitionId partition : plan.partitions()) {
            Outcome<Topic> topic = topicOf.apply(partition);
            if (topic.isOk()) {
                partitions.add(partition);
            } else {
                refused.acquired().put(partition, topic.refusal());
            }
        }
        ShareSessions.Key key = request.session();
        CompletableFuture<ShareFetchResult> fetched = service.fetch(
                new ShareFetch(
                        key.groupId(), key.memberId(), acknowledgements, partitions, plan.added(), request.limits()),
                loop);
        // Each shard takes the release after the acknowledgements only if those have been answered.
        CompletableFuture<ShareFetchResult> ended = request.epoch() == ShareSessions.CLOSING_EPOCH
                ? fetched.thenCompose(result ->
                        service.release(key.groupId(), key.memberId()).thenApplyAsync(released -> result, loop))
                : fetched;
        CompletableFuture<Outcome<ShareFetchResult>> answer = ended.thenApply(result -> {
            result.acknowledged().putAll(refused.acknowledged());
            result.acquired().putAll(refused.acquired());
            return Outcome.ok(result);
        });
        answer.whenComplete((result, cancellation) -> {
            if (cancellation != null && request.epoch() != ShareSessions.CLOSING_EPOCH) {
                fetched.cancel(false);
            }
        });
        return answer;
    }
}
