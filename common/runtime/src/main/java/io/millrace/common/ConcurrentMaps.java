package io.millrace.common;

import java.util.Map;
import java.util.function.Function;

/** Look-ups in maps that the shards share. */
public final class ConcurrentMaps {
    private ConcurrentMaps() {}

    /**
     * {@link Map#computeIfAbsent} without a lock for a key that is present. ConcurrentHashMap takes one unless the key is
     * the first in its bin.
     */
    public static <K, V> V getOrCompute(Map<K, V> map, K key, Function<? super K, ? extends V> compute) {
        V known = map.get(key);
        return known != null ? known : map.computeIfAbsent(key, compute);
    }
}
