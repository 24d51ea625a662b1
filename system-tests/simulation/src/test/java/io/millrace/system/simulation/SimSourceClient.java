package io.millrace.system.simulation;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Address;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.fetch.FetchLimits;
import io.millrace.core.fetch.FetchPosition;
import io.millrace.core.fetch.FetchedRecords;
import io.millrace.core.fetch.Isolation;
import io.millrace.core.fetch.OffsetQuery;
import io.millrace.core.fetch.ReadSource;
import io.millrace.core.groups.common.GroupSummary;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.groups.offsets.CommittedOffset;
import io.millrace.core.groups.offsets.OffsetCommit;
import io.millrace.core.link.source.SourceClient;
import io.millrace.core.link.source.SourceConnector;
import io.millrace.core.link.source.SourceFetch;
import io.millrace.core.link.source.SourceMetadata;
import io.millrace.core.link.source.SourcePartition;
import io.millrace.core.link.source.SourceTopic;
import io.millrace.core.metadata.Refusals;
import io.millrace.core.metadata.TopicNames;
import io.millrace.metadata.access.Acl;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.SourceAccess;
import io.millrace.metadata.image.Topic;
import io.millrace.records.RecordBatch;
import io.millrace.replication.Acks;
import io.millrace.replication.Appended;
import io.millrace.runtime.Loop;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.read.TimedOffset;
import io.millrace.v1.SourceConfig;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.IntStream;

/** A link's client of another simulated cluster. It stands in for the Kafka protocol, and calls that cluster's brokers. */
final class SimSourceClient implements SourceClient {
    private static final long TIMEOUT_MS = 1500;

    private final SimCluster source;
    private final Timeline time;
    private final Loop loop;
    private final BooleanSupplier isCut;

    private SimSourceClient(SimCluster source, Loop loop, BooleanSupplier isCut) {
        this.source = source;
        this.time = source.time;
        this.loop = loop;
        this.isCut = isCut;
    }

    /** While {@code isCut} holds, a request is lost, or arrives late and its response is lost. */
    static SourceConnector connector(SimCluster source, BooleanSupplier isCut) {
        return new SourceConnector() {
            @Override
            public CompletableFuture<Outcome<Done>> check(SourceAccess access) {
                return completedFuture(Done.OK);
            }

            @Override
            public SourceClient open(SourceAccess access, Loop loop) {
                return new SimSourceClient(source, loop, isCut);
            }
        };
    }

    @Override
    public CompletableFuture<Outcome<SourceMetadata>> metadata(Collection<String> names) {
        return fromImage(image -> {
            var topics = new TreeMap<String, Outcome<SourceTopic>>();
            image.topics().stream()
                    .filter(topic -> names == null || names.contains(topic.name()))
                    .forEach(topic -> topics.put(topic.name(), Outcome.ok(describe(topic))));
            return new SourceMetadata(
                    "source",
                    image.brokers().stream()
                            .filter(RegisteredBroker::isActive)
                            .map(broker -> SimNetwork.addressOf(broker.id()))
                            .toList(),
                    topics);
        });
    }

    private static SourceTopic describe(Topic topic) {
        return new SourceTopic(
                topic.name(),
                topic.id(),
                TopicNames.isInternal(topic.name()),
                3,
                IntStream.range(0, topic.partitionCount())
                        .mapToObj(index -> {
                            Partition partition = topic.partition(index);
                            return partition.hasLeader()
                                    ? Outcome.ok(new SourcePartition(
                                            new TopicPartition(topic.name(), index),
                                            topic.id(),
                                            SimNetwork.addressOf(partition.leader()),
                                            partition.leaderEpoch()))
                                    : Outcome.<SourcePartition>refused(ErrorCode.LEADER_NOT_AVAILABLE, "No leader.");
                        })
                        .toList());
    }

    @Override
    public CompletableFuture<Outcome<SourceFetch>> fetch(
            List<SourceFetch.Wanted> partitions, int maxWaitMs, int maxBytes) {
        // Small responses, so that a copy is often behind.
        int limit = time.random.nextBoolean() ? 300 : maxBytes;
        return call(partitions.get(0).partition().leader(), broker -> {
            List<FetchPosition> positions = partitions.stream()
                    .map(wanted -> new FetchPosition(
                            topicOf(wanted.partition()),
                            wanted.partition().name().partition(),
                            wanted.partition().leaderEpoch(),
                            wanted.offset(),
                            wanted.lastFetchedEpoch(),
                            limit))
                    .toList();
            return broker.core()
                    .fetchService()
                    .fetch(
                            positions,
                            new FetchLimits(maxWaitMs, 1, limit, Isolation.READ_UNCOMMITTED, ReadSource.LEADER),
                            broker.process())
                    .thenApply(results -> Outcome.ok(new SourceFetch(
                            results.stream()
                                    .map(result -> result.map(SimSourceClient::copyOf))
                                    .toList(),
                            () -> {})));
        });
    }

    private static SourceFetch.Fetched copyOf(FetchedRecords records) {
        try (records) {
            return new SourceFetch.Fetched(
                    ByteBuffer.allocate(records.sizeInBytes())
                            .put(records.records())
                            .flip(),
                    records.highWatermark(),
                    records.logStartOffset(),
                    records.divergence());
        }
    }

    @Override
    public CompletableFuture<Outcome<Long>> startOffset(SourcePartition partition) {
        return lookUp(partition, OffsetQuery.EARLIEST);
    }

    @Override
    public CompletableFuture<Outcome<Long>> endOffset(SourcePartition partition) {
        return lookUp(partition, OffsetQuery.LATEST);
    }

    private CompletableFuture<Outcome<Long>> lookUp(SourcePartition partition, OffsetQuery query) {
        return call(
                partition.leader(),
                broker -> broker.core()
                        .offsets()
                        .lookup(topicOf(partition), partition.name().partition(), partition.leaderEpoch(), query)
                        .thenApply(found -> found.map(TimedOffset::offset)));
    }

    @Override
    public CompletableFuture<Outcome<Appended>> produce(SourcePartition partition, RecordBatch batch) {
        return call(
                partition.leader(),
                broker -> broker.core()
                        .produce()
                        .append(topicOf(partition), partition.name().partition(), batch.bytes(), Acks.ALL, 1000));
    }

    @Override
    public CompletableFuture<Outcome<List<Outcome<List<SourceConfig>>>>> configs(List<String> topics) {
        return fromImage(image -> topics.stream()
                .map(name -> image.topic(name) == null
                        ? Refusals.<List<SourceConfig>>unknownTopic(name)
                        : Outcome.ok(image.topic(name).configs().entrySet().stream()
                                .map(config -> new SourceConfig(config.getKey(), config.getValue(), true))
                                .toList()))
                .toList());
    }

    @Override
    public CompletableFuture<Outcome<List<Acl>>> acls() {
        return fromImage(image -> image.access().acls().all().toList());
    }

    @Override
    public CompletableFuture<Outcome<List<String>>> groups(Address address) {
        return call(
                address,
                broker -> broker.core()
                        .groups()
                        .list()
                        .thenApply(listed -> listed.map(
                                groups -> groups.stream().map(GroupSummary::id).toList())));
    }

    @Override
    public CompletableFuture<Outcome<Address>> findCoordinator(String groupId) {
        return call(
                anyBroker(),
                broker -> broker.core()
                        .groups()
                        .findCoordinator(groupId)
                        .thenApply(found -> found.map(SimNetwork::addressOf)));
    }

    @Override
    public CompletableFuture<Outcome<Map<TopicPartition, OffsetCommit>>> offsets(
            Address coordinator, String groupId, boolean requireStable) {
        return call(
                coordinator,
                broker -> broker.core()
                        .groups()
                        .fetch(groupId, MemberIdentity.NONE, null, requireStable)
                        .thenApply(outcome -> outcome.flatMap(found -> {
                            var offsets = new LinkedHashMap<TopicPartition, OffsetCommit>();
                            for (var each : found.entrySet()) {
                                if (!each.getValue().isOk()) {
                                    return each.getValue().refusal();
                                }
                                CommittedOffset committed = each.getValue().value();
                                offsets.put(
                                        each.getKey(),
                                        new OffsetCommit(
                                                committed.offset(), committed.leaderEpoch(), committed.metadata()));
                            }
                            return Outcome.ok(offsets);
                        })));
    }

    @Override
    public CompletableFuture<Outcome<Integer>> countScramUsers() {
        return fromImage(image -> image.access().credentials().size());
    }

    @Override
    public CompletableFuture<Outcome<Integer>> countQuotas() {
        return fromImage(image -> image.access().quotas().size());
    }

    @Override
    public void close() {}

    private Topic topicOf(SourcePartition partition) {
        return source.quorum.image().topic(partition.topicId());
    }

    private Address anyBroker() {
        return SimNetwork.addressOf(1 + time.random.nextInt(source.brokers.size()));
    }

    /** From any broker, whose image may be stale. */
    private <T> CompletableFuture<Outcome<T>> fromImage(Function<ClusterImage, T> read) {
        return call(
                anyBroker(),
                broker -> completedFuture(
                        Outcome.ok(read.apply(broker.core().metadata().image()))));
    }

    private <T> CompletableFuture<Outcome<T>> call(
            Address address, Function<SimBroker, CompletableFuture<Outcome<T>>> request) {
        var result = new CompletableFuture<Outcome<T>>();
        SimBroker broker = source.broker(address.port());
        if (!broker.isServing()) {
            loop.schedule(
                    1L + time.jitterMs(),
                    () -> result.complete(Outcome.refused(ErrorCode.LEADER_NOT_AVAILABLE, "Refused.")));
            return result;
        }
        loop.schedule(TIMEOUT_MS, () -> result.complete(Outcome.refused(ErrorCode.REQUEST_TIMED_OUT, "No answer.")));
        if (!isCut.getAsBoolean() || time.random.nextBoolean()) {
            broker.process()
                    .schedule(
                            isCut.getAsBoolean() ? time.random.nextInt(4000) : time.jitterMs(),
                            () -> request.apply(broker).whenComplete((outcome, bug) -> {
                                if (bug != null) {
                                    time.fail(bug);
                                } else if (!isCut.getAsBoolean()) {
                                    loop.schedule(1L + time.jitterMs(), () -> result.complete(outcome));
                                }
                            }));
        }
        return result;
    }
}
