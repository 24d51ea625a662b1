package io.millrace.cli.perf;

import static java.util.Objects.requireNonNull;

import io.millrace.client.producer.Producer;
import io.millrace.client.producer.ProducerRecord;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongFunction;

/** Sends a number of records at a steady rate, or until one fails. */
final class LoadGenerator {
    private static final double NANOS_PER_SECOND = 1e9;

    /** A shorter sleep would be too imprecise. */
    private static final long MIN_SLEEP_NS = 1_000_000;

    private final Producer<byte[], byte[]> producer;
    private final LongFunction<ProducerRecord<byte[], byte[]>> source;
    private final long records;
    private final double recordsPerSecond;
    private final SendReport report;
    private final long startNs = System.nanoTime();
    private long sent;

    /** @param recordsPerSecond negative for no limit */
    LoadGenerator(
            Producer<byte[], byte[]> producer,
            LongFunction<ProducerRecord<byte[], byte[]>> source,
            long records,
            double recordsPerSecond,
            SendReport report) {
        this.producer = producer;
        this.source = source;
        this.records = records;
        this.recordsPerSecond = recordsPerSecond;
        this.report = report;
    }

    void send() {
        while (hasMore()) {
            sendNext();
        }
        producer.flush();
    }

    void sendInTransactions(long durationMs) {
        while (hasMore()) {
            producer.beginTransaction();
            long begunMs = PerfUnits.nowMs();
            do {
                sendNext();
            } while (hasMore() && PerfUnits.nowMs() - begunMs < durationMs);
            producer.commitTransaction();
        }
    }

    private boolean hasMore() {
        return sent < records && report.firstFailure() == null;
    }

    private void sendNext() {
        ProducerRecord<byte[], byte[]> record = source.apply(sent);
        long nowMs = PerfUnits.nowMs();
        report.printIfDue(nowMs);
        producer.send(record, report.onSending(sent, requireNonNull(record.value()).length, nowMs));
        sent++;
        if (recordsPerSecond > 0) {
            awaitTurn();
        }
    }

    private void awaitTurn() {
        long dueAfterNs = (long) (sent * NANOS_PER_SECOND / recordsPerSecond);
        long aheadNs;
        while ((aheadNs = dueAfterNs - (System.nanoTime() - startNs)) >= MIN_SLEEP_NS) {
            LockSupport.parkNanos(aheadNs);
        }
    }
}
