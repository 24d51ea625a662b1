package io.millrace.cli.perf;

import io.millrace.cli.common.Output;
import io.millrace.cli.common.Progress;
import io.millrace.client.MillraceException;
import io.millrace.client.producer.Callback;
import org.jspecify.annotations.Nullable;

/** Counts acknowledged records and prints reports. One thread sends and prints; callbacks come from another. */
final class SendReport {
    private final long warmUpRecords;
    private final long intervalMs;
    private final Progress progress;
    private final SendStats total = new SendStats(PerfUnits.nowMs());
    private SendStats interval = new SendStats(total.startMs());
    private @Nullable SendStats steady;
    private boolean hasAnnouncedSteadyState;
    private long nextPrintMs;
    private volatile @Nullable MillraceException firstFailure;

    SendReport(long records, long warmUpRecords, long intervalMs) {
        this.warmUpRecords = warmUpRecords;
        this.intervalMs = intervalMs;
        this.progress = new Progress("Records written", records);
        this.nextPrintMs = total.startMs() + intervalMs;
    }

    /** Returns the callback that measures the latency of the record with this number, from 0. */
    Callback onSending(long number, int valueBytes, long nowMs) {
        if (number == warmUpRecords && number > 0) {
            beginSteadyState(nowMs);
        }
        return (written, failure) -> {
            if (failure == null) {
                count(number, valueBytes, PerfUnits.nowMs() - nowMs);
            } else if (firstFailure == null) {
                firstFailure = failure;
            }
        };
    }

    @Nullable
    MillraceException firstFailure() {
        return firstFailure;
    }

    void printIfDue(long nowMs) {
        if (nowMs >= nextPrintMs) {
            Output.print(endInterval(nowMs));
        }
    }

    synchronized long written() {
        return total.records();
    }

    synchronized void printSummary() {
        long nowMs = PerfUnits.nowMs();
        progress.close();
        Output.println(total.summaryLine("records", nowMs));
        if (steady != null) {
            Output.println(steady.summaryLine("steady state records", nowMs));
        }
    }

    synchronized void printMetrics(String clientId) {
        Output.print(total.metrics(clientId, PerfUnits.nowMs()).text());
    }

    private synchronized void beginSteadyState(long nowMs) {
        steady = new SendStats(nowMs);
    }

    private synchronized void count(long number, int valueBytes, long latencyMs) {
        total.add(valueBytes, latencyMs);
        interval.add(valueBytes, latencyMs);
        if (steady != null && number >= warmUpRecords) {
            steady.add(valueBytes, latencyMs);
        }
        progress.advance(1);
    }

    private synchronized String endInterval(long nowMs) {
        String lines = interval.intervalLine(nowMs) + "\n";
        if (steady != null && !hasAnnouncedSteadyState) {
            hasAnnouncedSteadyState = true;
            lines = "In steady state.\n" + lines;
        }
        interval = new SendStats(nowMs);
        nextPrintMs = nowMs + intervalMs;
        return lines;
    }
}
