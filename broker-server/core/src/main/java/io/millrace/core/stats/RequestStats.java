package io.millrace.core.stats;

import com.google.common.collect.Maps;
import io.millrace.common.ConcurrentMaps;
import io.millrace.common.ErrorCode;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.LongAdder;

/** Counts and times the requests of each API, and counts their errors. Thread-safe. */
public final class RequestStats {
    /** Bounded by the number of APIs that the front ends serve. */
    private final Map<String, Api> apis = new ConcurrentSkipListMap<>();

    public static final class Api {
        private final String protocol;
        private final String name;
        private final LongAdder requests = new LongAdder();
        private final LatencyHistogram latency = new LatencyHistogram();
        private final Map<ErrorCode, LongAdder> errors = new ConcurrentHashMap<>();

        private Api(String protocol, String name) {
            this.protocol = protocol;
            this.name = name;
        }

        public void onRequest() {
            requests.increment();
        }

        public void onResponse(long tookNs) {
            latency.add(tookNs);
        }

        /** Call it for each error in a response, so once for each partition that was refused. */
        public void onError(ErrorCode error) {
            ConcurrentMaps.getOrCompute(errors, error, first -> new LongAdder()).increment();
        }

        public String protocol() {
            return protocol;
        }

        public String name() {
            return name;
        }

        public long requests() {
            return requests.sum();
        }

        public LatencyHistogram latency() {
            return latency;
        }

        /** The errors that have occurred, and how often. */
        public Map<ErrorCode, Long> errors() {
            return Maps.transformValues(errors, LongAdder::sum);
        }
    }

    RequestStats() {}

    /** The name must come from a dispatch table, and never from a client. */
    public Api of(String protocol, String name) {
        return apis.computeIfAbsent(protocol + " " + name, key -> new Api(protocol, name));
    }

    /** The APIs that have had a request, or have refused one before reading it. */
    public List<Api> used() {
        return apis.values().stream()
                .filter(api -> api.requests() > 0 || !api.errors.isEmpty())
                .toList();
    }
}
