package io.millrace.cli.top;

import io.millrace.v1.TrafficTotals;

/** The growth of {@link TrafficTotals} in one second. The names are keys of the JSON output. */
record TrafficRates(double producedBytes, double producedRecords, double fetchedBytes, double fetchedRecords) {
    static final TrafficRates NONE = new TrafficRates(0, 0, 0, 0);

    /** Totals that have fallen began again from zero in between, as a client's do when it regains its place. */
    static TrafficRates between(TrafficTotals before, TrafficTotals after, double seconds) {
        boolean beganAgain = after.getProducedBytes() < before.getProducedBytes()
                || after.getFetchedBytes() < before.getFetchedBytes();
        TrafficTotals start = beganAgain ? TrafficTotals.getDefaultInstance() : before;
        return new TrafficRates(
                (after.getProducedBytes() - start.getProducedBytes()) / seconds,
                (after.getProducedRecords() - start.getProducedRecords()) / seconds,
                (after.getFetchedBytes() - start.getFetchedBytes()) / seconds,
                (after.getFetchedRecords() - start.getFetchedRecords()) / seconds);
    }

    TrafficRates plus(TrafficRates other) {
        return new TrafficRates(
                producedBytes + other.producedBytes,
                producedRecords + other.producedRecords,
                fetchedBytes + other.fetchedBytes,
                fetchedRecords + other.fetchedRecords);
    }

    double bytes() {
        return producedBytes + fetchedBytes;
    }
}
