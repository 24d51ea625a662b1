package io.millrace.core.logging;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.millrace.common.ErrorCode;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.core.settings.NodeConfig;
import java.time.Duration;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes the request log and the lines for slow requests. A line holds nothing of a request's body. Thread-safe. */
public final class RequestLog {
    public static final String LOGGER = "io.millrace.request";
    public static final String SLOW_LOGGER = "io.millrace.slow";

    public static final String SUCCESS = "SUCCESS";

    private static final Logger REQUESTS = LoggerFactory.getLogger(LOGGER);
    private static final Logger SLOW = LoggerFactory.getLogger(SLOW_LOGGER);

    private final LineBudget slowBudget = new LineBudget(10, 60, Duration.ofMinutes(1));
    private final OmittedLines omitted = new OmittedLines(SLOW, "slow_request", Duration.ofMinutes(1));
    private volatile long thresholdNs;

    public RequestLog(NodeConfig config) {
        configure(config);
    }

    public void configure(NodeConfig config) {
        long thresholdMs = config.get(BrokerSettings.SLOW_REQUEST_THRESHOLD_MS);
        thresholdNs = thresholdMs < 0 ? Long.MAX_VALUE : MILLISECONDS.toNanos(thresholdMs);
    }

    /** Whether a request that took so long may get a line. It lets a caller skip the work of describing the request. */
    public boolean mayLog(long tookNs) {
        return tookNs >= thresholdNs || REQUESTS.isDebugEnabled();
    }

    public void onFinished(RequestSource source, RequestTimer timer, ErrorCode error) {
        onFinished(source, timer, error == ErrorCode.NONE ? SUCCESS : error.name());
    }

    /** Call it once the response has been sent. It allocates nothing unless it writes a line. */
    public void onFinished(RequestSource source, RequestTimer timer, String outcome) {
        long endNs = System.nanoTime();
        if (REQUESTS.isDebugEnabled()) {
            REQUESTS.debug("{}", describe("request", source, timer, outcome, endNs));
        }
        if (timer.unintendedNs(endNs) < thresholdNs || !SLOW.isInfoEnabled()) {
            return;
        }
        if (slowBudget.take(source.caller() + " " + source.api()) == LineBudget.Verdict.WRITE) {
            SLOW.info("{}", describe("slow_request", source, timer, outcome, endNs));
        } else {
            omitted.add(source);
        }
    }

    private static String describe(String event, RequestSource source, RequestTimer timer, String outcome, long endNs) {
        Map<RequestPhase, Long> phases = timer.phases(source.api(), endNs);
        RequestPhase longest = phases.entrySet().stream()
                .filter(phase -> phase.getKey() != RequestPhase.INTENDED)
                .max(Map.Entry.comparingByValue())
                .orElseThrow()
                .getKey();
        LogFields line = source.addTo(new LogFields().add("event", event))
                .add("outcome", outcome)
                .add(
                        "total_ms",
                        NANOSECONDS.toMillis(phases.values().stream()
                                .mapToLong(Long::longValue)
                                .sum()))
                .add("waited_for", longest.label());
        phases.forEach((phase, ns) -> {
            if (NANOSECONDS.toMillis(ns) > 0) {
                line.add(phase.label() + "_ms", NANOSECONDS.toMillis(ns));
            }
        });
        return line.toString();
    }
}
