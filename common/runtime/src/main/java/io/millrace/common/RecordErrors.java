package io.millrace.common;

import java.util.AbstractList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The records for which a batch was refused (KIP-467). It takes a bit for each record, however many are invalid.
 *
 * @param byReason the records' indexes in the batch. A reason completes "Record 3 ...". Nothing may change the sets
 */
public record RecordErrors(Map<String, BitSet> byReason) {
    public static final RecordErrors NONE = new RecordErrors(Map.of());

    /** A response lists no more than this, over all its batches: a compressed batch can have millions of records. */
    public static final int MAX_PER_RESPONSE = 10_000;

    private static final int MAX_IN_SUMMARY = 20;

    public boolean isEmpty() {
        return byReason.isEmpty();
    }

    /** The lowest indexes, in order. Each takes four bytes while a response waits to be sent. */
    public List<Integer> indexes(int limit) {
        int[] indexes = all().stream().limit(limit).toArray();
        return new AbstractList<>() {
            @Override
            public Integer get(int at) {
                return indexes[at];
            }

            @Override
            public int size() {
                return indexes.length;
            }
        };
    }

    /** A sentence on what is wrong with one of the {@link #indexes}. */
    public String messageFor(int index) {
        return byReason.entrySet().stream()
                .filter(reason -> reason.getValue().get(index))
                .map(reason -> "Record " + index + " " + reason.getKey() + ".")
                .findFirst()
                .orElseThrow();
    }

    /** Says what is wrong with the first record, and names the next few. There must be one. */
    public String summary() {
        List<Integer> first = indexes(MAX_IN_SUMMARY);
        int unnamed = all().cardinality() - first.size();
        String others = first.stream().skip(1).map(String::valueOf).collect(Collectors.joining(", "));
        return messageFor(first.get(0))
                + (others.isEmpty()
                        ? ""
                        : " Also invalid: " + others + (unnamed > 0 ? " and " + unnamed + " more." : "."));
    }

    private BitSet all() {
        var all = new BitSet();
        byReason.values().forEach(all::or);
        return all;
    }
}
