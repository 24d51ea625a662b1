package io.millrace.client.serialization;

/** Turns a key or value into bytes. It is never given null, which is written as null. Must be thread-safe. */
@FunctionalInterface
public interface Serializer<T> {
    byte[] serialize(String topic, T value);
}
