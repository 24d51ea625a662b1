package io.millrace.kafka.source;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Address;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.groups.offsets.OffsetCommit;
import io.millrace.core.limits.ConcurrencyLimit;
import io.millrace.core.link.source.SourceClient;
import io.millrace.core.link.source.SourceFetch;
import io.millrace.core.link.source.SourceMetadata;
import io.millrace.core.link.source.SourcePartition;
import io.millrace.core.link.source.SourceTopic;
import io.millrace.core.metadata.TopicNames;
import io.millrace.kafka.messages.DescribeClientQuotasRequest;
import io.millrace.kafka.messages.DescribeUserScramCredentialsRequest;
import io.millrace.kafka.messages.FindCoordinatorRequest;
import io.millrace.kafka.messages.ListGroupsRequest;
import io.millrace.kafka.messages.ListGroupsResponse;
import io.millrace.kafka.messages.OffsetFetchRequest;
import io.millrace.kafka.wire.Message;
import io.millrace.metadata.access.Acl;
import io.millrace.records.RecordBatch;
import io.millrace.replication.Appended;
import io.millrace.runtime.Loop;
import io.millrace.storage.TopicPartition;
import io.millrace.v1.SourceConfig;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Speaks to a link's source, be that Kafka or Millrace, as any client of Kafka's does. */
final class KafkaSourceClient implements SourceClient {
    private static final int TIMEOUT_MS = 10_000;

    /** A broker that is over a quota mutes the connection for up to its quota window. */
    private static final int FETCH_TIMEOUT_MS = 15_000;

    private static final long EARLIEST = -2;
    private static final long LATEST = -1;

    private final List<Address> bootstrapServers;
    private final Loop loop;
    private final SourceConnections connections;
    private final PartitionRequests<Long, Long> offsetRequests;
    private final PartitionRequests<RecordBatch, Appended> produceRequests;

    /** Bounds the connections that requests about groups take, since any number of groups may start at once. */
    private final ConcurrencyLimit groupRequests = new ConcurrencyLimit(4);

    /** The source's brokers and then its bootstrap servers, of which the first has answered last. */
    private List<Address> candidates;

    KafkaSourceClient(List<Address> bootstrapServers, Loop loop, SourceConnections connections) {
        this.bootstrapServers = bootstrapServers;
        this.candidates = bootstrapServers;
        this.loop = loop;
        this.connections = connections;
        this.offsetRequests = new PartitionRequests<>(
                loop,
                (broker, asked) -> call(
                        broker,
                        SourceApi.LIST_OFFSETS,
                        RecordMessages.listOffsets(asked),
                        response -> Outcome.ok(RecordMessages.read(response))));
        this.produceRequests = new PartitionRequests<>(
                loop,
                (broker, asked) -> connections
                        .send(
                                broker,
                                SourceApi.PRODUCE,
                                RecordMessages.produce(asked),
                                RecordMessages.PRODUCE_TIMEOUT_MS + TIMEOUT_MS)
                        .thenApply(
                                response -> SourceConnection.released(response).map(RecordMessages::read)));
    }

    @Override
    public CompletableFuture<Outcome<SourceMetadata>> metadata(@Nullable Collection<String> topics) {
        return callAny(SourceApi.METADATA, RecordMessages.metadata(topics), response -> {
            SourceMetadata metadata = RecordMessages.read(response);
            // A broker that is cut off from its cluster goes on answering, so the brokers are asked in turn.
            var next = new ArrayList<>(metadata.brokers());
            Collections.rotate(next, -1 - next.indexOf(candidates.get(0)));
            candidates = Stream.concat(next.stream(), bootstrapServers.stream())
                    .distinct()
                    .toList();
            return metadata.brokers().isEmpty()
                    ? Outcome.refused(ErrorCode.LEADER_NOT_AVAILABLE, "The source knows of no broker yet.")
                    : Outcome.ok(metadata);
        });
    }

    @Override
    public CompletableFuture<Outcome<SourceFetch>> fetch(
            List<SourceFetch.Wanted> partitions, int maxWaitMs, int maxBytes) {
        return connections
                .send(
                        partitions.get(0).partition().leader(),
                        SourceApi.FETCH,
                        RecordMessages.fetch(partitions, maxWaitMs, maxBytes),
                        maxWaitMs + FETCH_TIMEOUT_MS)
                .thenApply(outcome -> outcome.map(received -> new SourceFetch(
                        RecordMessages.read(received.message(), partitions), received.frame()::release)));
    }

    @Override
    public CompletableFuture<Outcome<Long>> startOffset(SourcePartition partition) {
        return offsetRequests.add(partition, EARLIEST, 0);
    }

    @Override
    public CompletableFuture<Outcome<Long>> endOffset(SourcePartition partition) {
        return offsetRequests.add(partition, LATEST, 0);
    }

    @Override
    public CompletableFuture<Outcome<Appended>> produce(SourcePartition partition, RecordBatch batch) {
        return produceRequests.add(partition, batch, batch.sizeInBytes());
    }

    @Override
    public CompletableFuture<Outcome<List<Outcome<List<SourceConfig>>>>> configs(List<String> topics) {
        return callAny(
                SourceApi.DESCRIBE_CONFIGS,
                AdminMessages.configs(topics),
                response -> Outcome.ok(AdminMessages.read(response, topics)));
    }

    @Override
    public CompletableFuture<Outcome<List<Acl>>> acls() {
        return callAny(SourceApi.DESCRIBE_ACLS, AdminMessages.allAcls(), AdminMessages::read);
    }

    @Override
    public CompletableFuture<Outcome<List<String>>> groups(Address broker) {
        return call(
                broker,
                SourceApi.LIST_GROUPS,
                new ListGroupsRequest(),
                response -> SourceErrors.check(response.errorCode())
                        .map(ok -> response.groups().stream()
                                .map(ListGroupsResponse.ListedGroup::groupId)
                                .toList()));
    }

    /** Looks for the offsets topic first, since FindCoordinator would create it. */
    @Override
    public CompletableFuture<Outcome<Address>> findCoordinator(String groupId) {
        return groupRequests.submit(() -> metadata(List.of(TopicNames.CONSUMER_OFFSETS))
                .thenCompose(outcome -> outcome.then(() -> {
                    Outcome<SourceTopic> topic = outcome.value().topics().get(TopicNames.CONSUMER_OFFSETS);
                    return topic != null && topic.error() == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
                            ? completedFuture(
                                    Outcome.refused(ErrorCode.GROUP_ID_NOT_FOUND, "The source has no groups."))
                            : callAny(
                                    SourceApi.FIND_COORDINATOR,
                                    new FindCoordinatorRequest().key(groupId),
                                    response -> SourceErrors.check(response.errorCode())
                                            .map(ok -> new Address(response.host(), response.port())));
                })));
    }

    @Override
    public CompletableFuture<Outcome<Map<TopicPartition, OffsetCommit>>> offsets(
            Address coordinator, String groupId, boolean requireStable) {
        return groupRequests.submit(() -> call(
                coordinator,
                SourceApi.OFFSET_FETCH,
                new OffsetFetchRequest().groupId(groupId).topics(null).requireStable(requireStable),
                AdminMessages::read));
    }

    @Override
    public CompletableFuture<Outcome<Integer>> countScramUsers() {
        return callAny(
                SourceApi.DESCRIBE_USERS,
                new DescribeUserScramCredentialsRequest().users(null),
                response -> SourceErrors.check(response.errorCode())
                        .map(ok -> response.results().size()));
    }

    @Override
    public CompletableFuture<Outcome<Integer>> countQuotas() {
        return callAny(
                SourceApi.DESCRIBE_QUOTAS,
                new DescribeClientQuotasRequest(),
                response -> SourceErrors.check(response.errorCode())
                        .map(ok -> requireNonNullElse(response.entries(), List.of())
                                .size()));
    }

    @Override
    public void close() {
        connections.close();
    }

    private <R, T> CompletableFuture<Outcome<T>> call(
            Address broker, SourceApi<R> api, Message request, Function<R, Outcome<T>> reader) {
        return connections
                .send(broker, api, request, TIMEOUT_MS)
                .thenApply(response -> SourceConnection.released(response).flatMap(reader));
    }

    /** Asks one broker after another, until one answers. */
    private <R, T> CompletableFuture<Outcome<T>> callAny(
            SourceApi<R> api, Message request, Function<R, Outcome<T>> reader) {
        return callFirstOf(candidates.iterator(), broker -> call(broker, api, request, reader));
    }

    private <T> CompletableFuture<Outcome<T>> callFirstOf(
            Iterator<Address> brokers, Function<Address, CompletableFuture<Outcome<T>>> attempt) {
        Address broker = brokers.next();
        return attempt.apply(broker)
                .thenComposeAsync(
                        outcome -> {
                            if (outcome.error() != ErrorCode.LEADER_NOT_AVAILABLE
                                    && outcome.error() != ErrorCode.REQUEST_TIMED_OUT) {
                                return completedFuture(outcome);
                            }
                            candidates = Stream.concat(
                                            candidates.stream().filter(other -> !other.equals(broker)),
                                            Stream.of(broker))
                                    .toList();
                            return brokers.hasNext() ? callFirstOf(brokers, attempt) : completedFuture(outcome);
                        },
                        loop);
    }
}
