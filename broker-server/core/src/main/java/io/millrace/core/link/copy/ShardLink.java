package io.millrace.core.link.copy;

import io.millrace.common.Address;
import io.millrace.core.link.source.LinkContext;
import io.millrace.core.link.source.SourceClient;
import io.millrace.core.link.source.SourcePartition;
import io.millrace.metadata.image.ClusterLink;
import io.millrace.metadata.image.LinkSettings;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.proto.ChangeLink;
import io.millrace.replication.Shard;
import io.millrace.runtime.CoalescedTask;
import io.millrace.runtime.DeadlineTimer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Fetches one link's partitions on one shard, with one request at a time to each broker of the source. */
final class ShardLink {
    private static final Logger LOG = LoggerFactory.getLogger(ShardLink.class);

    private static final int MAX_WAIT_MS = 250;

    /** While a partition is left out for a moment, the others' fetch must not keep it waiting. */
    private static final int SHORT_WAIT_MS = 10;

    private static final long REVIEW_MS = 100;
    private static final long LOG_INTERVAL_MS = 60_000;
    private static final int MIN_FETCH_BYTES = 64 << 10;
    private static final int MAX_FETCH_BYTES = 8 << 20;
    private static final int RAISE_TIMEOUT_MS = 5000;

    private final LinkContext context;
    private final Shard shard;
    private final LinkMeter meter;
    private final SourceRoutes routes;
    private final DeadlineTimer timer;
    private final CoalescedTask fetchTask;
    private final Set<Address> fetching = new HashSet<>();
    private final List<ChangeLink.RaiseEpochs.Item> raises = new ArrayList<>();
    private List<PartitionCopy> copies = List.of();
    private ClusterLink link;
    private long memoryBytes;
    private long nextWarningMs = Long.MIN_VALUE;
    private boolean isRaising;

    ShardLink(LinkContext context, Shard shard, ClusterLink link, LinkMeter meter) {
        this.context = context;
        this.shard = shard;
        this.link = link;
        this.meter = meter;
        this.routes = new SourceRoutes(this, context);
        this.timer = new DeadlineTimer(shard.loop(), this::fetch);
        this.fetchTask = new CoalescedTask(shard.loop(), this::fetch);
    }

    /** @param fetchBytes what all of its open fetches may hold together */
    void update(ClusterLink latest, List<PartitionCopy> led, long fetchBytes) {
        link = latest;
        copies = led;
        memoryBytes = fetchBytes;
        routes.setTopics(led.stream().map(copy -> copy.name().topic()).collect(Collectors.toCollection(TreeSet::new)));
        wake();
    }

    void close() {
        copies = List.of();
        routes.close();
        timer.close();
    }

    LinkContext context() {
        return context;
    }

    String name() {
        return link.name();
    }

    LinkSettings settings() {
        return link.settings();
    }

    SourceClient client() {
        return context.sources().of(link);
    }

    SourceRoutes routes() {
        return routes;
    }

    LinkMeter meter() {
        return meter;
    }

    void wake() {
        fetchTask.request();
    }

    /** A partition asks for as long as it needs a higher epoch, so one that comes during a call is left for the next. */
    void raiseEpoch(PartitionId id, int leaderEpoch, int sourceEpoch) {
        if (!isRaising) {
            raises.add(ChangeLink.RaiseEpochs.Item.newBuilder()
                    .setTopicId(MetadataProtos.of(id.topicId()))
                    .setPartition(id.index())
                    .setLeaderEpoch(leaderEpoch)
                    .setSourceEpoch(sourceEpoch)
                    .build());
        }
    }

    private void fetch() {
        if (copies.isEmpty()) {
            return;
        }
        long allowance = settings().isPaused()
                ? 0
                : meter.allowance(settings().throttle(), shard.loop().nowMs());
        var ready = new LinkedHashMap<Address, List<PartitionCopy.Request>>();
        var leftOut = new HashSet<Address>();
        for (PartitionCopy copy : copies) {
            copy.leaveTruncatedEpoch();
            SourcePartition route = copy.routeIfIdle();
            if (route != null) {
                PartitionCopy.Request request =
                        allowance == 0 || fetching.contains(route.leader()) ? null : copy.prepareFetch(route);
                if (request != null) {
                    ready.computeIfAbsent(route.leader(), first -> new ArrayList<>())
                            .add(request);
                } else {
                    leftOut.add(route.leader());
                    copy.pollIfDue(route);
                }
            }
        }
        long share = memoryBytes / Math.max(1, fetching.size() + ready.size());
        int maxBytes = (int) Math.min(allowance, Math.max(MIN_FETCH_BYTES, Math.min(MAX_FETCH_BYTES, share)));
        ready.forEach((broker, requests) ->
                send(broker, requests, leftOut.contains(broker) ? SHORT_WAIT_MS : MAX_WAIT_MS, maxBytes));
        sendRaises();
        warnOfProblem();
        timer.checkWithin(leftOut.isEmpty() || settings().isPaused() ? REVIEW_MS : SHORT_WAIT_MS);
    }

    private void send(Address broker, List<PartitionCopy.Request> requests, int maxWaitMs, int maxBytes) {
        requests.sort(Comparator.comparingLong(request -> request.copy().servedMs()));
        fetching.add(broker);
        context.follow(
                client().fetch(
                                requests.stream()
                                        .map(PartitionCopy.Request::wanted)
                                        .toList(),
                                maxWaitMs,
                                maxBytes),
                outcome -> {
                    fetching.remove(broker);
                    int bytes = 0;
                    for (int i = 0; i < requests.size(); i++) {
                        PartitionCopy.Request request = requests.get(i);
                        if (settings().isPaused()) {
                            request.copy().onDiscarded();
                        } else {
                            bytes += request.copy()
                                    .onFetched(
                                            request,
                                            outcome.isOk()
                                                    ? outcome.value().results().get(i)
                                                    : outcome.refusal());
                        }
                    }
                    if (outcome.isOk()) {
                        outcome.value().close();
                    }
                    meter.onCopied(bytes, settings().throttle(), shard.loop().nowMs());
                    wake();
                });
    }

    private void sendRaises() {
        if (!raises.isEmpty()) {
            var change = ChangeLink.newBuilder()
                    .setRaiseEpochs(ChangeLink.RaiseEpochs.newBuilder().addAllItems(raises));
            raises.clear();
            isRaising = true;
            context.follow(context.change(link.id(), change, RAISE_TIMEOUT_MS), outcome -> isRaising = false);
        }
    }

    private void warnOfProblem() {
        if (shard.loop().nowMs() >= nextWarningMs) {
            copies.stream()
                    .filter(copy -> !copy.problem().isEmpty())
                    .findFirst()
                    .ifPresent(copy -> {
                        nextWarningMs = shard.loop().nowMs() + LOG_INTERVAL_MS;
                        LOG.warn("Link {} cannot copy {}, and keeps trying. {}", name(), copy.name(), copy.problem());
                    });
        }
    }
}
