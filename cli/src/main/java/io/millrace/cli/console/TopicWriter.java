package io.millrace.cli.console;

import io.grpc.Status;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.console.Backlog.Entry;
import io.millrace.client.connection.CallFailedException;
import io.millrace.client.connection.Connection;
import io.millrace.records.KeyPartitioner;
import io.millrace.records.RecordBatch;
import io.millrace.v1.AdminServiceGrpc;
import io.millrace.v1.DescribeTopicsRequest;
import io.millrace.v1.InitProducerRequest;
import io.millrace.v1.InitProducerResponse;
import io.millrace.v1.ProduceRequest;
import io.millrace.v1.ProducerSequence;
import io.millrace.v1.RecordServiceGrpc;
import io.millrace.v1.TopicDescription;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Writes records one request at a time. With a producer id, a request is safely repeated through a failover. */
final class TopicWriter {
    private static final int MAX_REQUEST_BYTES = 512 << 10;

    /** Records without a key stay on one partition for this long, so that a short input keeps its order. */
    private static final int STICKY_BYTES = 64 << 10;

    private final Connection connection;
    private final ProduceRequest template;
    private final @Nullable InitProducerResponse producer;
    private final Map<Integer, Integer> nextSequences = new HashMap<>();
    private long keylessBytes = (long) ThreadLocalRandom.current().nextInt(Integer.MAX_VALUE) * STICKY_BYTES;
    private boolean hasLostRecords;

    /** @param template names the topic, the acks and the compression */
    TopicWriter(Connection connection, ProduceRequest template, boolean isIdempotent) {
        this.connection = connection;
        this.template = template;
        this.producer = isIdempotent
                ? connection.call(RecordServiceGrpc.getInitProducerMethod(), InitProducerRequest.getDefaultInstance())
                : null;
    }

    /** Reports a record that the broker refuses and goes on; fails the command if the cluster takes no writes. */
    void write(List<Entry> entries) {
        var request = DescribeTopicsRequest.newBuilder().addNames(template.getTopic());
        TopicDescription topic = connection
                .call(
                        AdminServiceGrpc.getDescribeTopicsMethod(),
                        request.setAutoCreate(true).build())
                .getTopics(0);
        var byPartition = new TreeMap<Integer, List<Entry>>();
        for (Entry entry : entries) {
            byPartition
                    .computeIfAbsent(partitionOf(entry, topic.getPartitionsCount()), partition -> new ArrayList<>())
                    .add(entry);
        }
        int maxBytes = Math.min(MAX_REQUEST_BYTES, topic.getMaxMessageBytes() - RecordBatch.HEADER_BYTES);
        byPartition.forEach((partition, own) -> writeInBatches(partition, own, maxBytes));
    }

    boolean hasLostRecords() {
        return hasLostRecords;
    }

    private int partitionOf(Entry entry, int partitions) {
        if (entry.record().hasKey()) {
            return KeyPartitioner.partitionFor(entry.record().getKey().toByteArray(), partitions);
        }
        int partition = (int) (keylessBytes / STICKY_BYTES % partitions);
        keylessBytes += entry.sizeInBytes();
        return partition;
    }

    private void writeInBatches(int partition, List<Entry> entries, int maxBytes) {
        int start = 0;
        int bytes = 0;
        for (int next = 0; next < entries.size(); next++) {
            int size = entries.get(next).sizeInBytes();
            if (next > start && bytes + size > maxBytes) {
                writeBatch(partition, entries.subList(start, next));
                start = next;
                bytes = 0;
            }
            bytes += size;
        }
        writeBatch(partition, entries.subList(start, entries.size()));
    }

    private void writeBatch(int partition, List<Entry> batch) {
        try {
            send(partition, batch);
        } catch (CallFailedException failure) {
            long line = batch.get(0).line();
            if (failure.code() != Status.Code.INVALID_ARGUMENT) {
                throw new CommandFailure("Gave up at line " + line + ": " + failure.getMessage());
            } else if (batch.size() == 1) {
                System.err.println("Line " + line + " was not written: " + failure.getMessage());
                hasLostRecords = true;
            } else {
                // One bad record refuses its whole batch; halving finds it and saves the others.
                writeBatch(partition, batch.subList(0, batch.size() / 2));
                writeBatch(partition, batch.subList(batch.size() / 2, batch.size()));
            }
        }
    }

    private void send(int partition, List<Entry> batch) {
        ProduceRequest.Builder request = template.toBuilder().setPartition(partition);
        batch.forEach(entry -> request.addRecords(entry.record()));
        if (producer == null) {
            connection.callAtMostOnce(RecordServiceGrpc.getProduceMethod(), request.build());
            return;
        }
        int sequence = nextSequences.getOrDefault(partition, 0);
        request.setProducer(ProducerSequence.newBuilder()
                .setId(producer.getId())
                .setEpoch(producer.getEpoch())
                .setSequence(sequence));
        connection.call(RecordServiceGrpc.getProduceMethod(), request.build());
        nextSequences.put(partition, (sequence + batch.size()) & Integer.MAX_VALUE);
    }
}
