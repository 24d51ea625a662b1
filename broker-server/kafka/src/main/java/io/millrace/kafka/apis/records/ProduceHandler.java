package io.millrace.kafka.apis.records;

import com.google.common.collect.Lists;
import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.common.RecordErrors;
import io.millrace.core.authorized.AuthorizedProduce;
import io.millrace.core.authorized.AuthorizedRecords;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.metadata.TopicRef;
import io.millrace.core.security.ClientQuotas;
import io.millrace.core.security.QuotaMeter;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.ProduceRequest;
import io.millrace.kafka.messages.ProduceRequest.PartitionProduceData;
import io.millrace.kafka.messages.ProduceRequest.TopicProduceData;
import io.millrace.kafka.messages.ProduceResponse;
import io.millrace.kafka.messages.ProduceResponse.BatchIndexAndErrorMessage;
import io.millrace.kafka.messages.ProduceResponse.LeaderIdAndEpoch;
import io.millrace.kafka.messages.ProduceResponse.NodeEndpoint;
import io.millrace.kafka.messages.ProduceResponse.PartitionProduceResponse;
import io.millrace.kafka.messages.ProduceResponse.TopicProduceResponse;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.LeaderHints;
import io.millrace.kafka.request.ListenerView;
import io.millrace.kafka.request.RequestContext;
import io.millrace.kafka.wire.Message;
import io.millrace.metadata.access.QuotaKind;
import io.millrace.metadata.image.Partition;
import io.millrace.records.Compression;
import io.millrace.records.InvalidBatchException;
import io.millrace.records.RecordBatch;
import io.millrace.replication.Acks;
import io.millrace.replication.Appended;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

public final class ProduceHandler implements ApiHandler<ProduceRequest> {
    private static final int FIRST_VERSION_WITH_ZSTD = 7;
    private static final int FIRST_VERSION_THAT_ADDS_PARTITIONS = 12;
    private static final int FIRST_VERSION_WITH_TOPIC_IDS = 13;
    private static final Outcome<Acks> ZSTD_UNSUPPORTED =
            Outcome.refused(ErrorCode.UNSUPPORTED_COMPRESSION_TYPE, "zstd needs Produce version 7.");

    private final AuthorizedRecords records;
    private final MetadataCache metadata;
    private final ClientQuotas quotas;

    public ProduceHandler(AuthorizedRecords records, MetadataCache metadata, ClientQuotas quotas) {
        this.records = records;
        this.metadata = metadata;
        this.quotas = quotas;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.PRODUCE, ProduceRequest::read, this);
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(ProduceRequest request, RequestContext context) {
        var appends = new ArrayList<CompletableFuture<Outcome<Appended>>>();
        AuthorizedProduce produce = records.beginProduce(
                context.permissions(),
                context.sasl(),
                context.loop(),
                context,
                request.transactionalId(),
                context.version() >= FIRST_VERSION_THAT_ADDS_PARTITIONS);
        Outcome<Acks> acks = acks(request.acks());
        int throttleMs = charge(context);
        try {
            for (TopicProduceData data : request.topicData()) {
                AuthorizedProduce.TopicWriter writer = produce.to(ref(data, context));
                for (PartitionProduceData partition : data.partitionData()) {
                    ByteBuffer batch = Objects.requireNonNullElse(partition.records(), Message.NO_RECORDS);
                    boolean isZstdTooEarly = context.version() < FIRST_VERSION_WITH_ZSTD && isZstd(batch);
                    appends.add(writer.append(
                            partition.index(),
                            batch,
                            isZstdTooEarly ? acks.and(ZSTD_UNSUPPORTED) : acks,
                            request.timeoutMs()));
                }
            }
        } catch (RuntimeException e) {
            // The frame is freed when the future completes, so it must still wait for the appends that read from the
            // frame.
            appends.add(CompletableFuture.failedFuture(e));
        }
        return Futures.whenAll(appends).thenApply(done -> {
            countAcknowledged(request, appends.iterator(), context);
            return request.acks() == 0
                    ? unacknowledged(appends, context)
                    : KafkaResponse.of(
                            response(request, appends.iterator(), context).throttleTimeMs(throttleMs));
        });
    }

    private void countAcknowledged(
            ProduceRequest request, Iterator<CompletableFuture<Outcome<Appended>>> appends, RequestContext context) {
        long recordCount = 0;
        long bytes = 0;
        for (TopicProduceData data : request.topicData()) {
            for (PartitionProduceData partition : data.partitionData()) {
                ByteBuffer batch = partition.records();
                if (appends.next().join().isOk() && batch != null) {
                    recordCount += RecordBatch.at(batch, batch.position()).recordCount();
                    bytes += batch.remaining();
                }
            }
        }
        records.countProduced(context.clientName(), recordCount, bytes);
    }

    /** A write over the quota is still appended. The throttle delays the next request. */
    private int charge(RequestContext context) {
        QuotaMeter meter = context.meter(QuotaKind.PRODUCE, quotas);
        int throttleMs = meter == null
                ? 0
                : meter.record(context.frameBytes(), context.loop().nowMs());
        context.throttle(throttleMs);
        return throttleMs;
    }

    /**
     * With acks=0, closing the connection is the only way to signal an error. The producer then refreshes its metadata.
     */
    private static KafkaResponse unacknowledged(
            List<CompletableFuture<Outcome<Appended>>> appends, RequestContext context) {
        for (CompletableFuture<Outcome<Appended>> append : appends) {
            context.countError(append.join().error().kafkaCode());
        }
        return context.error() == ErrorCode.NONE ? KafkaResponse.NONE : KafkaResponse.CLOSE_CONNECTION;
    }

    private ProduceResponse response(
            ProduceRequest request, Iterator<CompletableFuture<Outcome<Appended>>> appends, RequestContext context) {
        var hints = new LeaderHints(new ListenerView(metadata.image(), context.listenerName()));
        int recordErrorsLeft = RecordErrors.MAX_PER_RESPONSE;
        var topics = new ArrayList<TopicProduceResponse>(request.topicData().size());
        for (TopicProduceData data : request.topicData()) {
            var partitions =
                    new ArrayList<PartitionProduceResponse>(data.partitionData().size());
            for (PartitionProduceData partition : data.partitionData()) {
                Outcome<Appended> outcome = appends.next().join();
                PartitionProduceResponse result = outcome.isOk()
                        ? success(outcome.value())
                        : failure(outcome, hints.hint(outcome.error(), ref(data, context), partition.index()), context);
                if (!outcome.recordErrors().isEmpty()) {
                    result.recordErrors(recordErrors(outcome.recordErrors(), recordErrorsLeft));
                    recordErrorsLeft -= result.recordErrors().size();
                }
                partitions.add(result.index(partition.index()));
            }
            topics.add(new TopicProduceResponse()
                    .name(data.name())
                    .topicId(data.topicId())
                    .partitionResponses(partitions));
        }
        var response = new ProduceResponse().responses(topics);
        return hints.nodes().isEmpty()
                ? response
                : response.nodeEndpoints(
                        hints.nodes().stream().map(ProduceHandler::endpoint).toList());
    }

    private static PartitionProduceResponse success(Appended appended) {
        return new PartitionProduceResponse()
                .baseOffset(appended.baseOffset())
                .logAppendTimeMs(appended.appendTimeMs())
                .logStartOffset(appended.logStartOffset());
    }

    private static PartitionProduceResponse failure(
            Outcome<Appended> refusal, @Nullable Partition hint, RequestContext context) {
        return new PartitionProduceResponse()
                .errorCode(KafkaErrors.code(refusal.error(), context))
                .errorMessage(KafkaErrors.message(refusal))
                .baseOffset(-1)
                .currentLeader(
                        hint == null
                                ? null
                                : new LeaderIdAndEpoch().leaderId(hint.leader()).leaderEpoch(hint.leaderEpoch()));
    }

    /** A view, so that the messages exist only while the response is encoded. */
    private static List<BatchIndexAndErrorMessage> recordErrors(RecordErrors invalid, int limit) {
        return Lists.transform(
                invalid.indexes(limit),
                index -> new BatchIndexAndErrorMessage()
                        .batchIndex(index)
                        .batchIndexErrorMessage(invalid.messageFor(index)));
    }

    private static NodeEndpoint endpoint(ListenerView.BrokerEndpoint node) {
        return new NodeEndpoint()
                .nodeId(node.id())
                .host(node.host())
                .port(node.port())
                .rack(node.rack());
    }

    private static TopicRef ref(TopicProduceData data, RequestContext context) {
        return new TopicRef(data.name(), data.topicId(), context.version() >= FIRST_VERSION_WITH_TOPIC_IDS);
    }

    private static Outcome<Acks> acks(short code) {
        return switch (code) {
            case 0 -> Outcome.ok(Acks.NONE);
            case 1 -> Outcome.ok(Acks.LEADER);
            case -1 -> Outcome.ok(Acks.ALL);
            default -> Outcome.refused(ErrorCode.INVALID_REQUIRED_ACKS, "acks must be 0, 1 or -1.");
        };
    }

    private static boolean isZstd(ByteBuffer batch) {
        try {
            return batch.remaining() >= RecordBatch.HEADER_BYTES
                    && RecordBatch.at(batch, batch.position()).compression() == Compression.ZSTD;
        } catch (InvalidBatchException e) {
            return false; // The batch's validation reports the error.
        }
    }
}
