package io.millrace.client.serialization;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;
import org.apache.avro.SchemaNormalization;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.IndexedRecord;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DatumReader;
import org.apache.avro.io.DatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.specific.SpecificData;
import org.apache.avro.specific.SpecificRecord;

/**
 * Avro without a schema registry. Add {@code org.apache.avro:avro} to use it.
 *
 * <p>It writes Avro's single-object encoding: ten bytes that identify the schema, then the binary datum. So a record
 * of another schema is resolved if that is {@linkplain #alsoReading known}, refused if not, and never misread.
 */
public final class AvroSerde<T extends IndexedRecord> implements Serde<T> {
    private static final byte[] MARKER = {(byte) 0xC3, 0x01};
    private static final int HEADER_BYTES = MARKER.length + Long.BYTES;

    private final GenericData model;
    private final Schema schema;
    private final byte[] header;
    private final DatumWriter<T> writer;

    /** By the header that their records start with. */
    private final Map<ByteBuffer, DatumReader<T>> readers;

    @SuppressWarnings("unchecked") // Avro's factories are raw.
    private AvroSerde(GenericData model, Schema schema, byte[] header, Map<ByteBuffer, DatumReader<T>> others) {
        this.model = model;
        this.schema = schema;
        this.header = header;
        this.writer = model.createDatumWriter(schema);
        this.readers = new HashMap<>(others);
        readers.put(ByteBuffer.wrap(header), readerOf(schema));
    }

    /**
     * For a class that Avro has generated. Avro reads only into classes that it has been told to trust, as with
     * {@code -Dorg.apache.avro.SERIALIZABLE_PACKAGES=com.example.orders}.
     */
    public static <T extends SpecificRecord> AvroSerde<T> of(Class<T> type) {
        SpecificData model = SpecificData.getForClass(type);
        Schema schema = model.getSchema(type);
        return new AvroSerde<>(model, schema, headerOf(schema), Map.of());
    }

    /** For generic records of this schema. */
    public static AvroSerde<GenericRecord> of(Schema schema) {
        if (schema.getType() != Schema.Type.RECORD) {
            throw new IllegalArgumentException("The schema must be that of a record, not of " + schema.getType());
        }
        return new AvroSerde<>(GenericData.get(), schema, headerOf(schema), Map.of());
    }

    /**
     * A serde that also reads what was written with an older or newer version of the schema.
     *
     * @throws IllegalArgumentException if Avro's rules cannot resolve that version to this one
     */
    public AvroSerde<T> alsoReading(Schema version) {
        if (header.length == 0) {
            throw new IllegalStateException("Without a header, the versions of a schema cannot be told apart");
        }
        List<SchemaCompatibility.Incompatibility> obstacles = SchemaCompatibility.checkReaderWriterCompatibility(
                        schema, version)
                .getResult()
                .getIncompatibilities();
        if (!obstacles.isEmpty()) {
            throw new IllegalArgumentException(schema.getFullName() + " cannot read that version: "
                    + obstacles.get(0).getType() + " at " + obstacles.get(0).getLocation());
        }
        var more = new HashMap<>(readers);
        more.put(ByteBuffer.wrap(headerOf(version)), readerOf(version));
        return new AvroSerde<>(model, schema, header, more);
    }

    /** A serde for the bare datum, where writers and readers have agreed on exactly this schema. */
    public AvroSerde<T> withoutHeader() {
        if (readers.size() > 1) {
            throw new IllegalStateException("Without a header, the versions of a schema cannot be told apart");
        }
        return new AvroSerde<>(model, schema, new byte[0], Map.of());
    }

    @Override
    public byte[] serialize(String topic, T value) {
        // Avro takes fields by position, so it would write a record of another schema under the wrong names.
        if (!schema.equals(value.getSchema())) {
            throw new IllegalArgumentException("The record's schema is not this serde's " + schema.getFullName());
        }
        var bytes = new ByteArrayOutputStream();
        bytes.writeBytes(header);
        try {
            writer.write(value, EncoderFactory.get().directBinaryEncoder(bytes, null));
        } catch (IOException | RuntimeException e) {
            throw new IllegalArgumentException("Cannot write " + schema.getFullName() + " as Avro: " + e, e);
        }
        return bytes.toByteArray();
    }

    @Override
    public T deserialize(String topic, byte[] bytes) {
        DatumReader<T> reader = readers.get(ByteBuffer.wrap(bytes, 0, Math.min(header.length, bytes.length)));
        if (reader == null) {
            throw new IllegalArgumentException(whyUnknown(bytes));
        }
        BinaryDecoder datum =
                DecoderFactory.get().binaryDecoder(bytes, header.length, bytes.length - header.length, null);
        try {
            T value = reader.read(null, datum);
            if (!datum.isEnd()) {
                throw new IOException("bytes are left over");
            }
            return value;
        } catch (SecurityException untrusted) {
            throw untrusted; // The bytes are not at fault, and Avro's message names the fix.
        } catch (IOException | RuntimeException e) {
            throw new IllegalArgumentException("The bytes are not Avro for " + schema.getFullName() + ": " + e, e);
        }
    }

    @SuppressWarnings("unchecked") // Avro's factories are raw.
    private DatumReader<T> readerOf(Schema written) {
        return model.createDatumReader(written, schema);
    }

    private static byte[] headerOf(Schema schema) {
        return ByteBuffer.allocate(HEADER_BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put(MARKER)
                .putLong(SchemaNormalization.parsingFingerprint64(schema))
                .array();
    }

    private static String whyUnknown(byte[] bytes) {
        if (bytes.length < HEADER_BYTES || !Arrays.equals(bytes, 0, MARKER.length, MARKER, 0, MARKER.length)) {
            return "The bytes lack Avro's single-object header; withoutHeader() reads a bare datum";
        }
        long fingerprint = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getLong(MARKER.length);
        return "The record was written with an unknown schema, whose fingerprint is " + fingerprint
                + "; name it with alsoReading";
    }
}
