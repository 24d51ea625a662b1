package io.millrace.system.simulation;

import io.millrace.remote.store.ObjectStore;
import io.millrace.remote.store.StoreException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;

/** A bucket whose requests can fail, and whose failed writes can still take effect, at once or seconds later. */
final class SimObjectStore implements ObjectStore {
    static final String URL = "s3://own";
    static final String SOURCE_URL = "s3://source";

    enum Condition {
        UP,
        FLAKY,
        DOWN
    }

    private final Timeline time;
    private final NavigableMap<String, byte[]> objects;
    private final boolean isReadOnly;
    private Condition condition = Condition.UP;
    private Consumer<String> onDeleted = key -> {};

    SimObjectStore(Timeline time) {
        this(time, new TreeMap<>(), false);
    }

    private SimObjectStore(Timeline time, NavigableMap<String, byte[]> objects, boolean isReadOnly) {
        this.time = time;
        this.objects = objects;
        this.isReadOnly = isReadOnly;
    }

    /** A store that has these objects, and fails the history if it is changed. */
    static SimObjectStore readOnly(Timeline time, NavigableMap<String, byte[]> objects) {
        return new SimObjectStore(time, objects, true);
    }

    /** What would be left if the cluster were lost now. */
    NavigableMap<String, byte[]> contents() {
        return new TreeMap<>(objects);
    }

    boolean has(String key) {
        return objects.containsKey(key);
    }

    void setCondition(Condition next) {
        condition = next;
    }

    void onDeleted(Consumer<String> check) {
        onDeleted = check;
    }

    @Override
    public void put(String key, long sizeBytes, Content content) throws IOException {
        var all = ByteBuffer.allocate((int) sizeBytes);
        try (Chunks chunks = content.open()) {
            for (ByteBuffer chunk = chunks.next(); chunk != null; chunk = chunks.next()) {
                all.put(chunk);
            }
        }
        byte[] bytes = all.array();
        time.require(!all.hasRemaining(), () -> key + " has " + all.position() + " bytes, not " + sizeBytes);
        change(() -> {
            byte[] before = objects.put(key, bytes);
            time.require(before == null || Arrays.equals(before, bytes), () -> key + " was used for two contents");
        });
    }

    @Override
    public void read(String key, long position, ByteBuffer target) throws IOException {
        failAtRandom();
        byte[] bytes = objects.get(key);
        if (bytes == null) {
            throw StoreException.missing(key);
        }
        if (position + target.remaining() > bytes.length) {
            throw StoreException.damaged(key, "it is too short");
        }
        target.put(bytes, (int) position, target.remaining());
    }

    @Override
    public void list(String prefix, Consumer<ListedObject> visitor) throws IOException {
        failAtRandom();
        objects.subMap(prefix, prefix + Character.MAX_VALUE)
                .forEach((key, bytes) -> visitor.accept(new ListedObject(key, bytes.length)));
    }

    @Override
    public void delete(List<String> keys) throws IOException {
        change(() -> keys.forEach(key -> {
            objects.remove(key);
            onDeleted.accept(key);
        }));
    }

    private void change(Runnable effect) throws IOException {
        time.require(!isReadOnly, () -> "a restore has changed its source");
        try {
            failAtRandom();
        } catch (StoreException e) {
            if (condition == Condition.FLAKY && time.random.nextInt(3) > 0) {
                time.after(time.random.nextBoolean() ? 0 : time.random.nextInt(3000), effect);
            }
            throw e;
        }
        effect.run();
    }

    private void failAtRandom() throws StoreException {
        if (condition == Condition.DOWN || (condition == Condition.FLAKY && time.random.nextInt(4) == 0)) {
            throw new StoreException("The store does not answer");
        }
    }
}
