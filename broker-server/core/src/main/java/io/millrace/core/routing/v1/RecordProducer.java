package io.millrace.core.routing.v1;

import static io.millrace.core.call.RefusedException.require;

import com.google.protobuf.ByteString;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.CountedRequest;
import io.millrace.core.call.Deadline;
import io.millrace.core.call.ErrorKind;
import io.millrace.core.call.RefusedException;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.core.produce.ProduceService;
import io.millrace.core.routing.LeaderRouter;
import io.millrace.core.routing.PartitionLeader.BatchWrite;
import io.millrace.core.routing.TopicResolver;
import io.millrace.core.security.TopicAction;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.records.KeyPartitioner;
import io.millrace.replication.Acks;
import io.millrace.replication.Appended;
import io.millrace.v1.NewRecord;
import io.millrace.v1.ProduceRequest;
import io.millrace.v1.ProduceResponse;
import io.millrace.v1.ProducerSequence;
import io.millrace.v1.RecordPosition;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicIntegerArray;

/** Serves Produce: spreads plain records over partitions, checks every batch, and only then writes. */
final class RecordProducer {
    /** Topics that shared one counter and were written in turn would each keep landing on the same partitions. */
    private static final int ROTATIONS = 1024;

    private final ProduceService produce;
    private final RequestScheduler scheduler;
    private final TopicResolver topics;
    private final LeaderRouter leaders;
    private final InstantSource clock;
    private final AtomicIntegerArray rotations = new AtomicIntegerArray(ROTATIONS);

    RecordProducer(
            ProduceService produce,
            RequestScheduler scheduler,
            TopicResolver topics,
            LeaderRouter leaders,
            InstantSource clock) {
        this.clock = clock;
        this.scheduler = scheduler;
        this.produce = produce;
        this.topics = topics;
        this.leaders = leaders;
    }

    CompletableFuture<ProduceResponse> write(CallContext call, ProduceRequest request) {
        Acks acks = RequestFields.acks(request.getAcks());
        check(request, acks);
        RefusedException.demand(call.permissions().toWriteIn(request.getTransactionalId()));
        var encoder = new BatchEncoder(request, produce, clock.millis());
        Deadline deadline = call.deadline();
        return topicFor(call, request).thenCompose(topic -> {
            int[] partitions = partitionsOf(request, topic);
            // For the batches, which are about as large as the request.
            call.newWorkCharge().set(CountedRequest.chargeFor(request.getSerializedSize()));
            var encoded = encoder.run(checkpoint -> encoder.encode(partitions, topic, checkpoint), topic, scheduler);
            return call.await(encoded).thenCompose(batches -> {
                var writes = new TreeMap<Integer, CompletableFuture<Outcome<Appended>>>();
                batches.forEach((index, batch) -> writes.put(
                        index,
                        leaders.append(
                                call,
                                new BatchWrite(
                                        new PartitionId(topic.id(), index), batch, acks, request.getTransactionalId()),
                                deadline,
                                false)));
                return Futures.all(List.copyOf(writes.values())).thenApply(done -> {
                    leaders.countProduced(call, acknowledged(batches, writes));
                    return response(partitions, baseOffsets(writes));
                });
            });
        });
    }

    private static void check(ProduceRequest request, Acks acks) {
        require(request.getRecordsCount() > 0, "The request has no records");
        require(request.getPartition() >= 0, "partition cannot be negative");
        for (NewRecord record : request.getRecordsList()) {
            require(record.getTimestampMs() >= 0, "timestamp_ms cannot be negative");
        }
        if (!request.getTransactionalId().isEmpty()) {
            RequestFields.transactionalId(request.getTransactionalId());
            require(request.hasProducer(), "transactional_id needs producer");
        }
        if (request.hasProducer()) {
            ProducerSequence producer = request.getProducer();
            require(request.hasPartition(), "producer needs partition, since sequences count one partition's records");
            require(acks == Acks.ALL, "producer needs ACKS_ALL");
            require(producer.getId() >= 0 && producer.getSequence() >= 0, "producer has a negative id or sequence");
            require(
                    producer.getEpoch() >= 0 && producer.getEpoch() <= Short.MAX_VALUE,
                    "producer.epoch must be from 0 to 32767");
        }
    }

    private CompletableFuture<Topic> topicFor(CallContext call, ProduceRequest request) {
        return topics.findOrCreate(call, TopicAction.PRODUCE, request.getTopic())
                .thenCompose(topic -> topics.findUnchecked(call, topic.name(), request.getPartition()))
                .thenCompose(partition -> topics.find(call, TopicAction.PRODUCE, request.getTopic()));
    }

    /** The partition of each record. */
    private int[] partitionsOf(ProduceRequest request, Topic topic) {
        boolean needsRotation =
                !request.hasPartition() && !request.getRecordsList().stream().allMatch(NewRecord::hasKey);
        int keyless = needsRotation ? nextInRotation(topic.id(), topic.partitionCount()) : 0;
        return request.getRecordsList().stream()
                .mapToInt(record -> {
                    if (request.hasPartition()) {
                        return request.getPartition();
                    }
                    return record.hasKey()
                            ? KeyPartitioner.partitionFor(record.getKey().toByteArray(), topic.partitionCount())
                            : keyless;
                })
                .toArray();
    }

    private int nextInRotation(UUID topicId, int partitionCount) {
        return Math.floorMod(rotations.getAndIncrement(Math.floorMod(topicId.hashCode(), ROTATIONS)), partitionCount);
    }

    private static List<ByteString> acknowledged(
            Map<Integer, ByteString> batches, Map<Integer, CompletableFuture<Outcome<Appended>>> writes) {
        var acknowledged = new ArrayList<ByteString>(batches.size());
        writes.forEach((index, write) -> {
            if (write.join().isOk()) {
                acknowledged.add(batches.get(index));
            }
        });
        return acknowledged;
    }

    /** Throws a RefusedException unless every partition was written. */
    private static Map<Integer, Long> baseOffsets(Map<Integer, CompletableFuture<Outcome<Appended>>> writes) {
        var offsets = new TreeMap<Integer, Long>();
        var refusals = new ArrayList<Outcome<Appended>>();
        writes.forEach((index, write) -> {
            Outcome<Appended> outcome = write.join();
            if (outcome.isOk()) {
                offsets.put(index, outcome.value().baseOffset());
            } else {
                refusals.add(outcome);
            }
        });
        if (refusals.isEmpty()) {
            return offsets;
        }
        Outcome<Appended> worst = refusals.stream()
                .filter(refusal -> ErrorKind.isUncertain(refusal.error()))
                .findFirst()
                .orElse(refusals.get(0));
        if (offsets.isEmpty()) {
            throw RefusedException.of(worst);
        }
        throw new RefusedException(
                worst.error(),
                worst.message() + " (only these partitions were written: " + offsets.keySet() + ")",
                RefusedException.Effect.PARTIAL);
    }

    private static ProduceResponse response(int[] partitions, Map<Integer, Long> baseOffsets) {
        var response = ProduceResponse.newBuilder();
        var nextOffsets = new HashMap<>(baseOffsets);
        for (int partition : partitions) {
            response.addPositions(RecordPosition.newBuilder()
                    .setPartition(partition)
                    .setOffset(nextOffsets.merge(partition, 1L, Long::sum) - 1));
        }
        return response.build();
    }
}
