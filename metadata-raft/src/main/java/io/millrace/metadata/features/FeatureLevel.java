package io.millrace.metadata.features;

/**
 * The cluster's feature levels. A level stands for all that one release added to what nodes store and send each other.
 * Only an operator raises the level of a running cluster, and it never falls.
 */
public final class FeatureLevel {
    /** Release 0.1.0, which stores no level. */
    public static final int V1 = 1;

    /** Release 0.2.0. */
    public static final int V2 = 2;

    /** The lowest level at which this release can run. */
    public static final int OLDEST = V1;

    public static final int NEWEST = V2;

    private FeatureLevel() {}
}
