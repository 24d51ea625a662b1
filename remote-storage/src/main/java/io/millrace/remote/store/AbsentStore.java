package io.millrace.remote.store;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;

/** Stands in on a broker that has no object store, so that what needs one fails with the reason. */
public record AbsentStore(String reason) implements ObjectStore {
    @Override
    public void put(String key, long sizeBytes, Content content) throws StoreException {
        throw new StoreException(reason);
    }

    @Override
    public void read(String key, long position, ByteBuffer target) throws StoreException {
        throw new StoreException(reason);
    }

    @Override
    public void list(String prefix, Consumer<ListedObject> visitor) throws StoreException {
        throw new StoreException(reason);
    }

    @Override
    public void delete(List<String> keys) throws StoreException {
        throw new StoreException(reason);
    }
}
