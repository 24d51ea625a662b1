package io.millrace.metadata.image;

/** Whether counts of replicas and leaders are being evened out. It is stored, so that a new controller carries on. */
public enum RebalanceState {
    NONE,
    /** Rests while the balancer is switched off. */
    AUTOMATIC,
    REQUESTED
}
