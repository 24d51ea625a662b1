package io.millrace.client.serialization;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.message.BinaryMessageEncoder;
import org.apache.avro.util.ClassSecurityValidator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AvroSerdeTest {
    private static final Schema FIRST = Order.SCHEMA$;
    private static final Schema SECOND = order().nullableInt("count", 1).endRecord();
    private static final GenericRecord TEA =
            new GenericRecordBuilder(FIRST).set("item", "tea").build();

    @Test
    void writesWhatAvrosOwnEncoderDoes() throws IOException {
        byte[] bytes = AvroSerde.of(FIRST).serialize("t", TEA);

        assertThat(ByteBuffer.wrap(bytes))
                .isEqualTo(new BinaryMessageEncoder<GenericRecord>(GenericData.get(), FIRST).encode(TEA));
        assertThat(AvroSerde.of(FIRST).deserialize("t", bytes)).isEqualTo(TEA);
    }

    @Test
    void aGeneratedClassReadsAndWritesTheSameBytes() {
        ClassSecurityValidator.setGlobal(
                ClassSecurityValidator.composite(ClassSecurityValidator.DEFAULT, Order.class::equals));
        byte[] bytes = AvroSerde.of(FIRST).serialize("t", TEA);
        Order order = AvroSerde.of(Order.class).deserialize("t", bytes);

        assertThat(order.get("item")).hasToString("tea");
        assertThat(AvroSerde.of(Order.class).serialize("t", order)).isEqualTo(bytes);
    }

    @Test
    void anotherVersionIsReadOnceItIsNamed() {
        byte[] old = AvroSerde.of(FIRST).serialize("t", TEA);
        var serde = AvroSerde.of(SECOND);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> serde.deserialize("t", old))
                .withMessageContaining("alsoReading");
        assertThat(serde.alsoReading(FIRST).deserialize("t", old).get("count")).isEqualTo(1);
        assertThatIllegalArgumentException()
                .isThrownBy(() ->
                        AvroSerde.of(order().requiredInt("count").endRecord()).alsoReading(FIRST))
                .withMessageContaining("MISSING_DEFAULT");
    }

    @Test
    void aRecordThatDoesNotFitIsNotWritten() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> AvroSerde.of(SECOND).serialize("t", TEA))
                .withMessageContaining("schema");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> AvroSerde.of(FIRST).serialize("t", new GenericData.Record(FIRST)))
                .withMessageContaining("item");
    }

    @Test
    void aBareDatumHasNoHeader() {
        var bare = AvroSerde.of(FIRST).withoutHeader();
        byte[] bytes = bare.serialize("t", TEA);

        assertThat(bytes).containsExactly(6, 't', 'e', 'a');
        assertThat(bare.deserialize("t", bytes)).isEqualTo(TEA);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> AvroSerde.of(FIRST).deserialize("t", bytes))
                .withMessageContaining("withoutHeader");
    }

    /** Nothing, too little, too much, and a string that claims a gigabyte. */
    @ParameterizedTest
    @ValueSource(strings = {"", "0674", "027400", "8080808008"})
    void aDamagedDatumIsRefused(String hex) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> AvroSerde.of(FIRST)
                        .withoutHeader()
                        .deserialize("t", HexFormat.of().parseHex(hex)))
                .withMessageContaining("Order");
    }

    private static SchemaBuilder.FieldAssembler<Schema> order() {
        return SchemaBuilder.record("Order")
                .namespace(Order.class.getPackageName())
                .fields()
                .requiredString("item");
    }
}
