package io.millrace.storage.segment;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** The start offset of each leader epoch in a log (KIP-101). An epoch in which nothing was written does not appear. */
public final class LeaderEpochCache {
    private record Start(int epoch, long offset) {}

    private final List<Start> starts = new ArrayList<>();

    public void add(int epoch, long offset) {
        if (epoch > lastEpoch()) {
            starts.add(new Start(epoch, offset));
        }
    }

    /** A copy for use on another thread. */
    public LeaderEpochCache copy() {
        var copy = new LeaderEpochCache();
        copy.starts.addAll(starts);
        return copy;
    }

    public int lastEpoch() {
        return starts.isEmpty() ? -1 : starts.get(starts.size() - 1).epoch();
    }

    public EpochEnd endOf(int epoch, long logEndOffset) {
        long end = logEndOffset;
        for (int at = starts.size() - 1; at >= 0; at--) {
            Start start = starts.get(at);
            if (start.epoch() <= epoch) {
                return new EpochEnd(start.epoch(), end);
            }
            end = start.offset();
        }
        return new EpochEnd(-1, end);
    }

    public int epochAt(long offset) {
        for (int at = starts.size() - 1; at >= 0; at--) {
            if (starts.get(at).offset() <= offset) {
                return starts.get(at).epoch();
            }
        }
        return -1;
    }

    public int encodedBytes() {
        return Integer.BYTES + starts.size() * (Integer.BYTES + Long.BYTES);
    }

    public void writeTo(ByteBuffer out) {
        out.putInt(starts.size());
        starts.forEach(start -> out.putInt(start.epoch()).putLong(start.offset()));
    }

    public void readFrom(ByteBuffer in) {
        for (int left = in.getInt(); left > 0; left--) {
            starts.add(new Start(in.getInt(), in.getLong()));
        }
    }
}
