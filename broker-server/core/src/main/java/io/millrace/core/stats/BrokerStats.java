package io.millrace.core.stats;

import java.util.concurrent.atomic.LongAdder;

/** Totals since the broker started. */
public final class BrokerStats {
    private final LongAdder recordsIn = new LongAdder();
    private final LongAdder bytesIn = new LongAdder();
    private final LongAdder bytesOut = new LongAdder();
    private final LongAdder refusedWrites = new LongAdder();

    private final RequestStats requests = new RequestStats();
    private final LeadershipStats leadership;

    public BrokerStats(int nodeId) {
        leadership = new LeadershipStats(nodeId);
    }

    public RequestStats requests() {
        return requests;
    }

    public LeadershipStats leadership() {
        return leadership;
    }

    /** Records of acknowledged writes. */
    public long recordsIn() {
        return recordsIn.sum();
    }

    public long bytesIn() {
        return bytesIn.sum();
    }

    /** Bytes fetched by clients; replication does not count. */
    public long bytesOut() {
        return bytesOut.sum();
    }

    public long refusedWrites() {
        return refusedWrites.sum();
    }

    public void onWritten(int records, int bytes) {
        recordsIn.add(records);
        bytesIn.add(bytes);
    }

    public void onRefusedWrite() {
        refusedWrites.increment();
    }

    public void onFetched(long bytes) {
        bytesOut.add(bytes);
    }
}
