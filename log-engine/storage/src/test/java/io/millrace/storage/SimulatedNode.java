package io.millrace.storage;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;

/** A file or directory of a {@link SimulatedDisk}: what it holds now, and what it held when last synced. */
sealed interface SimulatedNode {
    void sync();

    void losePower(Random random);

    final class Directory implements SimulatedNode {
        final NavigableMap<String, SimulatedNode> entries = new TreeMap<>();
        private final Map<String, SimulatedNode> durable = new TreeMap<>();
        private final List<Consumer<Map<String, SimulatedNode>>> unsynced = new ArrayList<>();

        /** One change is atomic. */
        void change(Consumer<Map<String, SimulatedNode>> change) {
            change.accept(entries);
            unsynced.add(change);
        }

        @Override
        public void sync() {
            unsynced.forEach(change -> change.accept(durable));
            unsynced.clear();
        }

        /** Any of the unsynced changes may be lost, whatever their order. */
        @Override
        public void losePower(Random random) {
            int lossPercent = 50 * random.nextInt(3);
            unsynced.removeIf(change -> random.nextInt(100) < lossPercent);
            sync();
            entries.clear();
            entries.putAll(durable);
            entries.values().forEach(node -> node.losePower(random));
        }
    }

    final class File implements SimulatedNode {
        /** Tiny, so that small batches are torn too. */
        private static final int SECTOR_BYTES = 64;

        private static final int CLEAN = Integer.MAX_VALUE;

        byte[] bytes = new byte[0];
        int size;
        long lastModifiedMs;
        private byte[] durable = new byte[0];
        private int durableSize;
        private int firstChange = CLEAN;

        void append(ByteBuffer added) {
            int end = size + added.remaining();
            if (end > bytes.length) {
                bytes = Arrays.copyOf(bytes, 2 * end);
            }
            added.get(added.position(), bytes, size, added.remaining());
            firstChange = Math.min(firstChange, size);
            size = end;
        }

        /** Wipes what is cut off, so that a reader who still looks there is found out. */
        void truncate(int newSize) {
            if (newSize < size) {
                Arrays.fill(bytes, newSize, size, (byte) 0);
                firstChange = Math.min(firstChange, newSize);
                size = newSize;
            }
        }

        @Override
        public void sync() {
            if (firstChange != CLEAN) {
                durable = durable.length < size ? Arrays.copyOf(durable, bytes.length) : durable;
                System.arraycopy(bytes, firstChange, durable, firstChange, size - firstChange);
                Arrays.fill(durable, Math.min(size, durableSize), durableSize, (byte) 0);
                durableSize = size;
                firstChange = CLEAN;
            }
        }

        void flip(int position, int bit) {
            bytes[position] ^= (byte) (1 << bit);
            if (position < Math.min(durableSize, firstChange)) {
                durable[position] = bytes[position];
            }
        }

        /** From the first unsynced change on, the length and each sector may be old, new or neither. */
        @Override
        public void losePower(Random random) {
            if (firstChange == CLEAN) {
                return;
            }
            int[] lengths = {durableSize, size, firstChange + random.nextInt(size - firstChange + 1)};
            int length = lengths[random.nextInt(lengths.length)];
            byte[] old = Arrays.copyOf(durable, length);
            byte[] left = Arrays.copyOf(bytes, length);
            int lossPercent = new int[] {0, 10, 100}[random.nextInt(3)];
            for (int from = firstChange; from < length; ) {
                int to = Math.min(length, (from / SECTOR_BYTES + 1) * SECTOR_BYTES);
                if (random.nextInt(100) < lossPercent) {
                    byte[] sector = Arrays.copyOfRange(old, from, to);
                    if (random.nextInt(4) == 0) {
                        random.nextBytes(sector);
                    }
                    System.arraycopy(sector, 0, left, from, sector.length);
                }
                from = to;
            }
            bytes = left;
            size = length;
            firstChange = Math.min(firstChange, size);
            sync();
        }
    }
}
