package io.millrace.system.micro;

import io.millrace.kafka.messages.ProduceRequest;
import io.millrace.kafka.messages.ProduceResponse;
import io.millrace.kafka.wire.WireReader;
import io.millrace.kafka.wire.WireWriter;
import io.millrace.records.Compression;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** A Produce request with a 16 kB batch for each partition, and its answer. */
@State(Scope.Thread)
public class CodecBenchmark {
    private static final int VERSION = 13;

    @Param({"1", "50"})
    public int partitions;

    private final ByteBuf out = Unpooled.directBuffer();
    private ByteBuffer frame;
    private ProduceResponse response;

    @Setup
    public void build() {
        var topicId = new UUID(1, 1);
        ByteBuffer batch = DirectBatches.batch(16_000, 1000, Compression.NONE);
        var request = new ProduceRequest()
                .acks((short) -1)
                .topicData(List.of(new ProduceRequest.TopicProduceData()
                        .topicId(topicId)
                        .partitionData(IntStream.range(0, partitions)
                                .mapToObj(index -> new ProduceRequest.PartitionProduceData()
                                        .index(index)
                                        .records(batch.duplicate()))
                                .toList())));
        var writer = new WireWriter(Unpooled.buffer());
        request.write(writer, VERSION);
        ByteBuf whole = Unpooled.directBuffer();
        writer.finish(Unpooled::wrappedBuffer).stream()
                .map(ByteBuf.class::cast)
                .toList()
                .forEach(whole::writeBytes);
        frame = whole.skipBytes(Integer.BYTES).nioBuffer(); // Without its size.

        response = new ProduceResponse()
                .responses(List.of(new ProduceResponse.TopicProduceResponse()
                        .topicId(topicId)
                        .partitionResponses(IntStream.range(0, partitions)
                                .mapToObj(index -> new ProduceResponse.PartitionProduceResponse()
                                        .index(index)
                                        .baseOffset(index))
                                .toList())));
    }

    @Benchmark
    public ProduceRequest decodeRequest() {
        return ProduceRequest.read(new WireReader(frame.duplicate()), VERSION);
    }

    @Benchmark
    public int encodeResponse() {
        response.write(new WireWriter(out.clear()), VERSION);
        return out.readableBytes();
    }
}
