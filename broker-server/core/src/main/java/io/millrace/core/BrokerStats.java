package io.millrace.core;

import java.util.concurrent.atomic.LongAdder;

/** Totals since the broker started. */
public final class BrokerStats {
    private final LongAdder recordsIn = new LongAdder();
    private final LongAdder bytesIn = new LongAdder();
    private final LongAdder bytesOut = new LongAdder();
    private final LongAdder refusedWrites = new LongAdder();

    private final RequestStats requests = new RequestStats();
    private final Turnover turnover;

    BrokerStats(int nodeId) {
        turnover = new Turnover(nodeId);
    }

    public RequestStats requests() {
        return requests;
    }

    public Turnover turnover() {
        return turnover;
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

    void onWritten(int records, int bytes) {
        recordsIn.add(records);
        bytesIn.add(bytes);
    }

    void onRefusedWrite() {
        refusedWrites.increment();
    }

    void onFetched(long bytes) {
        bytesOut.add(bytes);
    }
}
