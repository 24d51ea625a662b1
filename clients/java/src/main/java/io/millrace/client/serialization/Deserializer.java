package io.millrace.client.serialization;

/** Turns bytes into a key or value, or throws. It is never given null, which is read as null. */
@FunctionalInterface
public interface Deserializer<T> {
    T deserialize(String topic, byte[] bytes);
}
