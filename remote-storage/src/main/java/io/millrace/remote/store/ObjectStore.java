package io.millrace.remote.store;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Named, immutable objects under one URL. Keys are relative to it, with slashes between their parts. Every method may
 * block, and any thread may call it. A write that fails may still take effect, even later.
 */
public interface ObjectStore extends AutoCloseable {
    record ListedObject(String key, long sizeBytes) {}

    /** An object's bytes, which may be read more than once. */
    interface Content {
        Chunks open();
    }

    /** One pass over an object's bytes. */
    interface Chunks extends AutoCloseable {
        /** Null after the last. A chunk is valid until the next call, or {@link #close}. */
        @Nullable
        ByteBuffer next() throws IOException;

        @Override
        default void close() {}
    }

    /** Makes the store ready for its first object. */
    default void prepare() throws IOException {}

    /** The object is durable when this returns, and nobody sees a part of it. An error of the content is thrown as it is. */
    void put(String key, long sizeBytes, Content content) throws IOException;

    default void put(String key, byte[] bytes) throws IOException {
        put(key, bytes.length, () -> new ArrayDeque<>(List.of(ByteBuffer.wrap(bytes)))::poll);
    }

    /** Fills the target, which must have room. Throws a {@link StoreException} if the object is missing or ends before. */
    void read(String key, long position, ByteBuffer target) throws IOException;

    /** Shows the objects whose keys start with a prefix that ends in a slash, in any order. */
    void list(String prefix, Consumer<ListedObject> visitor) throws IOException;

    default List<ListedObject> list(String prefix) throws IOException {
        var objects = new ArrayList<ListedObject>();
        list(prefix, objects::add);
        return objects;
    }

    /** An object that does not exist counts as deleted. */
    void delete(List<String> keys) throws IOException;

    @Override
    default void close() {}
}
