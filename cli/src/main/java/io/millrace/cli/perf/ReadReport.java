package io.millrace.cli.perf;

import io.millrace.client.consumer.ConsumerRecord;
import java.text.DateFormat;
import java.util.Locale;
import java.util.function.LongSupplier;

/** Counts the records that have been read, and the bytes of their keys and values. */
final class ReadReport {
    private static final String FIGURES = "data.consumed.in.MB, MB.sec, data.consumed.in.nMsg, nMsg.sec,"
            + " rebalance.time.ms, fetch.time.ms, fetch.MB.sec, fetch.nMsg.sec";

    static final String TOTAL_HEADINGS = "start.time, end.time, " + FIGURES;
    static final String INTERVAL_HEADINGS = "time, threadId, " + FIGURES;

    static final String SHARE_HEADINGS =
            "start.time, end.time, data.consumed.in.MB, MB.sec, nMsg.sec, data.consumed.in.nMsg, fetch.time.ms";

    private record Mark(long atMs, long records, long bytes, long rebalanceMs) {}

    private final DateFormat dates;
    private final LongSupplier rebalanceMs;
    private final long startTime = System.currentTimeMillis();
    private final Mark start = new Mark(PerfUnits.nowMs(), 0, 0, 0);
    private Mark intervalStart = start;
    private long records;
    private long bytes;

    ReadReport(DateFormat dates, LongSupplier rebalanceMs) {
        this.dates = dates;
        this.rebalanceMs = rebalanceMs;
    }

    void add(Iterable<ConsumerRecord<byte[], byte[]>> polled) {
        for (ConsumerRecord<byte[], byte[]> record : polled) {
            records++;
            bytes += Math.max(0, record.keyBytes()) + Math.max(0, record.valueBytes());
        }
    }

    void add(ReadReport other) {
        records += other.records;
        bytes += other.bytes;
    }

    long records() {
        return records;
    }

    /** How long the present interval has lasted. */
    long intervalMs() {
        return PerfUnits.nowMs() - intervalStart.atMs();
    }

    String endInterval() {
        Mark from = intervalStart;
        intervalStart = mark();
        return dateOf(intervalStart) + ", 0, " + figures(from, intervalStart);
    }

    String total() {
        Mark end = mark();
        return dateOf(start) + ", " + dateOf(end) + ", " + figures(start, end);
    }

    String endShareInterval() {
        Mark from = intervalStart;
        intervalStart = mark();
        return shareFigures(from, intervalStart);
    }

    String shareTotal() {
        return shareFigures(start, mark());
    }

    MetricsTable metrics(String group, String clientId) {
        long elapsedMs = PerfUnits.nowMs() - start.atMs();

        return new MetricsTable(clientId)
                .add(group + "bytes-consumed-rate", PerfUnits.perSecond((double) bytes, elapsedMs))
                .add(group + "bytes-consumed-total", (double) bytes)
                .add(group + "records-consumed-rate", PerfUnits.perSecond((double) records, elapsedMs))
                .add(group + "records-consumed-total", (double) records);
    }

    private Mark mark() {
        return new Mark(PerfUnits.nowMs(), records, bytes, rebalanceMs.getAsLong());
    }

    private String dateOf(Mark mark) {
        return dates.format(startTime + mark.atMs() - start.atMs());
    }

    /** Totals count from the start of the run; rates and times are those between the two marks. */
    private static String figures(Mark from, Mark to) {
        long elapsedMs = to.atMs() - from.atMs();
        long waitedMs = Math.min(elapsedMs, to.rebalanceMs() - from.rebalanceMs());
        long fetchMs = elapsedMs - waitedMs;
        double megabytes = PerfUnits.megabytes(to.bytes() - from.bytes());
        double count = (double) (to.records() - from.records());
        return String.format(
                Locale.ROOT,
                "%.4f, %.4f, %d, %.4f, %d, %d, %.4f, %.4f",
                PerfUnits.megabytes(to.bytes()),
                PerfUnits.perSecond(megabytes, elapsedMs),
                to.records(),
                PerfUnits.perSecond(count, elapsedMs),
                waitedMs,
                fetchMs,
                PerfUnits.perSecond(megabytes, fetchMs),
                PerfUnits.perSecond(count, fetchMs));
    }

    /** The columns of {@link #SHARE_HEADINGS}. */
    private String shareFigures(Mark from, Mark to) {
        long elapsedMs = to.atMs() - from.atMs();
        return String.format(
                Locale.ROOT,
                "%s, %s, %.4f, %.4f, %.4f, %d, %d",
                dateOf(from),
                dateOf(to),
                PerfUnits.megabytes(to.bytes()),
                PerfUnits.perSecond(PerfUnits.megabytes(to.bytes() - from.bytes()), elapsedMs),
                PerfUnits.perSecond((double) (to.records() - from.records()), elapsedMs),
                to.records(),
                elapsedMs);
    }
}
