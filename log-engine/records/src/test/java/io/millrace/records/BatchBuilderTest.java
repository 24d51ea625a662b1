package io.millrace.records;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class BatchBuilderTest {
    @Property(seed = "1", tries = 200)
    void recordsFitTheirEstimatedSize(@ForAll List<byte[]> values, @ForAll String headerKey, @ForAll long seed) {
        List<Header> headers = List.of(new Header(headerKey, null));
        var random = new Random(seed);
        var builder = new BatchBuilder(Compression.NONE, RecordBatch.HEADER_BYTES);
        for (byte[] value : values) {
            int capacity = builder.sizeInBytes() + (int) BatchBuilder.maxSizeOf(null, value, headers);
            builder.growTo(capacity);
            builder.add(random.nextLong(Long.MAX_VALUE), null, value, headers);

            assertThat(builder.capacity()).isEqualTo(capacity);
        }
    }

    @Test
    void aBatchGivenToAnotherProducerIsWhatThatOneWouldHaveBuilt() {
        RecordBatch original = writtenBy(1, 2, 3);

        assertThat(original.withProducer(4, (short) 5, 6).bytes())
                .isEqualTo(writtenBy(4, 5, 6).bytes());
        assertThat(original.bytes()).isEqualTo(writtenBy(1, 2, 3).bytes());
    }

    private static RecordBatch writtenBy(long id, int epoch, int sequence) {
        var builder = new BatchBuilder(Compression.LZ4);
        builder.producer(id, (short) epoch, sequence);
        return builder.add(0, null, new byte[] {42}, List.of()).build();
    }
}
