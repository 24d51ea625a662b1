package io.millrace.system.benchmark;

/** One measurement of one product. */
record Figure(String name, double value, boolean moreIsBetter) {
    /** How many times better this is than the other. */
    double leadOver(Figure other) {
        return moreIsBetter ? value / other.value : other.value / value;
    }
}
