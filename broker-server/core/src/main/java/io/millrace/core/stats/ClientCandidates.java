package io.millrace.core.stats;

import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the busiest of any number of clients in fixed memory. Each client hashes to a slot, which runs Boyer and Moore's
 * majority vote weighted by bytes: a client with more than half of its slot's bytes is sure to hold the slot. Thread-safe.
 */
final class ClientCandidates {
    private static final int SLOTS = 256;

    /** {@code bytes} is a lower bound of the client's traffic. */
    record Candidate(ClientName name, long bytes) {}

    private static final class Slot {
        private @Nullable ClientName holder;
        private long lead;

        synchronized void vote(ClientName name, long bytes) {
            lead += name.equals(holder) ? bytes : -bytes;
            if (lead < 0) {
                holder = name;
                lead = -lead;
            }
        }

        synchronized @Nullable Candidate take() {
            Candidate taken = holder == null ? null : new Candidate(holder, lead);
            holder = null;
            lead = 0;
            return taken;
        }
    }

    private final List<Slot> slots = Stream.generate(Slot::new).limit(SLOTS).toList();

    void add(ClientName name, long bytes) {
        slots.get(Math.floorMod(name.hashCode(), SLOTS)).vote(name, bytes);
    }

    /** The busiest since the last call come first. */
    List<Candidate> drain() {
        return slots.stream()
                .flatMap(slot -> Stream.ofNullable(slot.take()))
                .sorted(Comparator.comparingLong(Candidate::bytes).reversed())
                .toList();
    }
}
