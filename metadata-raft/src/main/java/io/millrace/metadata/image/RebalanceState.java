package io.millrace.metadata.image;

/** Whether replica and leader counts are being rebalanced. It is stored, by name, so a new controller continues. */
public enum RebalanceState {
    NONE,
    /** Started by the balancer. Paused while the balancer is disabled. */
    AUTOMATIC,
    REQUESTED
}
