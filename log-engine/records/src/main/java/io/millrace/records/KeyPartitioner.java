package io.millrace.records;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Puts a key in the partition where Kafka's Java client puts it: by its 32-bit MurmurHash2. */
public final class KeyPartitioner {
    private static final int SEED = 0x9747B28C;
    private static final int MULTIPLIER = 0x5BD1E995;

    private KeyPartitioner() {}

    public static int partitionFor(byte[] key, int partitions) {
        return (murmur2(key) & Integer.MAX_VALUE) % partitions;
    }

    private static int murmur2(byte[] key) {
        ByteBuffer words = ByteBuffer.wrap(key).order(ByteOrder.LITTLE_ENDIAN);
        int hash = SEED ^ key.length;
        while (words.remaining() >= Integer.BYTES) {
            int word = words.getInt() * MULTIPLIER;
            hash = (hash * MULTIPLIER) ^ ((word ^ (word >>> 24)) * MULTIPLIER);
        }
        if (words.hasRemaining()) {
            for (int shift = 0; words.hasRemaining(); shift += Byte.SIZE) {
                hash ^= (words.get() & 0xFF) << shift;
            }
            hash *= MULTIPLIER;
        }
        hash = (hash ^ (hash >>> 13)) * MULTIPLIER;
        return hash ^ (hash >>> 15);
    }
}
