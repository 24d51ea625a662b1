package io.millrace.core.logging;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.EnumMap;
import java.util.Map;

/**
 * The moments of one request, in {@link System#nanoTime}. A mark is one store, and phases are computed only for a line
 * that is written. The request's futures order the marks of other threads.
 */
public class RequestTimer {
    private final long startNs;
    private long receivedNs;
    private long throttledNs;
    private long intendedWaitMs;
    private RequestPhase afterShard = RequestPhase.APPEND;
    private boolean hasReachedShard;
    private long reachedShardNs;
    private long answeredNs;

    /** For a request that starts now. */
    public RequestTimer() {
        this(System.nanoTime());
    }

    public RequestTimer(long startNs) {
        this.startNs = startNs;
        receivedNs = startNs;
    }

    /** When the request was read from its socket, if that was before its start. */
    public final void markReceived(long nowNs) {
        receivedNs = nowNs;
    }

    /**
     * Tells why the request started late. Time behind an earlier request's intended wait is not counted at all.
     *
     * @param throttleEndNs when the connection's last throttle ended
     * @param intendedWaitEndNs when the connection's last request with an intended wait was answered
     */
    public final void markHeld(long throttleEndNs, long intendedWaitEndNs) {
        receivedNs += Math.max(0, intendedWaitEndNs - receivedNs);
        throttledNs = Math.max(0, throttleEndNs - receivedNs);
    }

    /** The client has asked the broker to wait for up to so long. */
    public final void allowWait(long waitMs) {
        intendedWaitMs = Math.max(0, waitMs);
    }

    public final boolean hasIntendedWait() {
        return intendedWaitMs > 0;
    }

    /** The partition's shard has taken one of the request's writes. The last one counts. */
    public final void markOnShard(boolean awaitsReplicas) {
        hasReachedShard = true;
        reachedShardNs = System.nanoTime();
        afterShard = awaitsReplicas ? RequestPhase.REPLICATION : RequestPhase.APPEND;
    }

    /** The response is next to be sent. Returns the time since the start. */
    public final long markAnswered() {
        answeredNs = System.nanoTime();
        return answeredNs - startNs;
    }

    public final long answeredNs() {
        return answeredNs;
    }

    /** The time from the receipt to {@code endNs}, less the intended wait. */
    final long unintendedNs(long endNs) {
        return endNs - receivedNs - intendedNs();
    }

    final Map<RequestPhase, Long> phases(String api, long endNs) {
        var phases = new EnumMap<RequestPhase, Long>(RequestPhase.class);
        phases.put(RequestPhase.QUEUE, startNs - receivedNs - throttledNs);
        phases.put(RequestPhase.THROTTLE, throttledNs);
        if (hasReachedShard) {
            phases.put(RequestPhase.SHARD, reachedShardNs - startNs);
            phases.put(afterShard, answeredNs - reachedShardNs);
        } else {
            phases.put(RequestPhase.of(api), answeredNs - startNs - intendedNs());
            phases.put(RequestPhase.INTENDED, intendedNs());
        }
        phases.put(RequestPhase.SENDING, endNs - answeredNs);
        return phases;
    }

    private long intendedNs() {
        return Math.min(answeredNs - startNs, MILLISECONDS.toNanos(intendedWaitMs));
    }
}
