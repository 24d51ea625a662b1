package io.millrace.storage;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/**
 * The latest offset of each key. It holds 128 bits of a key's SHA-256 in place of the key, so that nobody can make up
 * a key that erases another's records. It starts small, and grows up to its limit.
 */
final class OffsetMap {
    /** A slot holds the two halves of the hash, and the offset plus one; 0 there marks it free. */
    private static final int SLOT_LONGS = 3;
    /** Half as much again as a slot takes, since the old table lives on while it is copied into one twice its size. */
    private static final int PEAK_BYTES_PER_SLOT = SLOT_LONGS * Long.BYTES * 3 / 2;

    private static final int MIN_SLOTS = 8;
    private static final int FIRST_SLOTS = 1024;
    private static final int MAX_SLOTS = 1 << 28;
    private static final double MAX_LOAD = 0.8;

    private final MessageDigest digest = sha256();
    private final int maxSlots;
    private int doublingsLeft;
    private long[] table;
    private int size;

    OffsetMap(long maxBytes) {
        maxSlots = (int) Math.max(MIN_SLOTS, Math.min(MAX_SLOTS, maxBytes / PEAK_BYTES_PER_SLOT));
        while (slots() > FIRST_SLOTS) {
            doublingsLeft++;
        }
        table = new long[slots() * SLOT_LONGS];
    }

    static long bytesFor(long keys) {
        return (long) (Math.min(MAX_SLOTS, FIRST_SLOTS + keys / MAX_LOAD) * PEAK_BYTES_PER_SLOT);
    }

    /** Returns false if the key is new and there is no room for it. */
    boolean put(ByteBuffer key, long offset) {
        ByteBuffer hash = hash(key);
        long high = hash.getLong();
        long low = hash.getLong();
        if (table[find(high, low) + 2] == 0) {
            if (size + 1 > slots() * MAX_LOAD && !grow()) {
                return false;
            }
            size++;
        }
        store(high, low, offset + 1);
        return true;
    }

    /** -1 for an unknown key. */
    long get(ByteBuffer key) {
        ByteBuffer hash = hash(key);
        return table[find(hash.getLong(), hash.getLong()) + 2] - 1;
    }

    private int slots() {
        return maxSlots >> doublingsLeft;
    }

    private boolean grow() {
        if (doublingsLeft == 0) {
            return false;
        }
        long[] old = table;
        doublingsLeft--;
        table = new long[slots() * SLOT_LONGS];
        for (int at = 0; at < old.length; at += SLOT_LONGS) {
            if (old[at + 2] != 0) {
                store(old[at], old[at + 1], old[at + 2]);
            }
        }
        return true;
    }

    private void store(long high, long low, long value) {
        int at = find(high, low);
        table[at] = high;
        table[at + 1] = low;
        table[at + 2] = value;
    }

    /** The slot that holds the hash, or the free slot where it belongs. */
    private int find(long high, long low) {
        int at = Math.floorMod(high, slots()) * SLOT_LONGS;
        while (table[at + 2] != 0 && (table[at] != high || table[at + 1] != low)) {
            at = (at + SLOT_LONGS) % table.length;
        }
        return at;
    }

    private ByteBuffer hash(ByteBuffer key) {
        digest.update(key.duplicate());
        return ByteBuffer.wrap(digest.digest());
    }

    private static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every JVM has SHA-256", e);
        }
    }
}
