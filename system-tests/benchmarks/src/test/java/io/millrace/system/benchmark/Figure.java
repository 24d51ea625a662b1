package io.millrace.system.benchmark;

/**
 * One measurement of one product.
 *
 * @param isCount whether it comes from Millrace's metrics, so that Kafka has no counterpart
 */
record Figure(String name, double value, boolean moreIsBetter, boolean isCount) {
    Figure(String name, double value, boolean moreIsBetter) {
        this(name, value, moreIsBetter, false);
    }

    /** How many times better this is than the other. */
    double leadOver(Figure other) {
        return moreIsBetter ? value / other.value : other.value / value;
    }
}
