package io.millrace.client.serialization;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import java.io.IOException;

/**
 * Plain JSON in UTF-8, through Jackson. Add {@code com.fasterxml.jackson.core:jackson-databind} to use it.
 *
 * <p>Unless you bring a mapper, fields that the type lacks are ignored, so that writers can add some first.
 */
public final class JsonSerde<T> implements Serde<T> {
    private static final ObjectMapper LENIENT =
            new ObjectMapper().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

    private final JavaType type;
    private final ObjectReader reader;
    private final ObjectWriter writer;

    private JsonSerde(ObjectMapper mapper, JavaType type) {
        this.type = type;
        this.reader = mapper.readerFor(type).with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);
        // Only a container must be told its elements' type. Naming any other would drop a subclass's fields.
        this.writer = type.isContainerType() ? mapper.writerFor(type) : mapper.writer();
    }

    public static <T> JsonSerde<T> of(Class<T> type) {
        return new JsonSerde<>(LENIENT, LENIENT.constructType(type));
    }

    /** For a generic type, as in {@code JsonSerde.of(new TypeReference<List<Order>>() {})}. */
    public static <T> JsonSerde<T> of(TypeReference<T> type) {
        return new JsonSerde<>(LENIENT, LENIENT.constructType(type));
    }

    /** The same type through a mapper of yours, with its modules and features. */
    public JsonSerde<T> withMapper(ObjectMapper own) {
        return new JsonSerde<>(own, type);
    }

    @Override
    public byte[] serialize(String topic, T value) {
        try {
            return writer.writeValueAsBytes(value);
        } catch (IOException e) {
            throw new IllegalArgumentException("Cannot write " + type.toCanonical() + " as JSON: " + reasonOf(e), e);
        }
    }

    @Override
    public T deserialize(String topic, byte[] bytes) {
        try {
            return reader.readValue(bytes);
        } catch (IOException e) {
            throw new IllegalArgumentException(
                    "The bytes are not JSON for " + type.toCanonical() + ": " + reasonOf(e), e);
        }
    }

    /** Jackson's full message has a second line, with a location. */
    private static String reasonOf(IOException failure) {
        return failure instanceof JacksonException known ? known.getOriginalMessage() : failure.toString();
    }
}
