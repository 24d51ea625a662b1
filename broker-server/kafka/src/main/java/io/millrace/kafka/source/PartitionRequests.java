package io.millrace.kafka.source;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Address;
import io.millrace.common.Outcome;
import io.millrace.core.link.source.SourcePartition;
import io.millrace.runtime.Loop;
import io.millrace.storage.TopicPartition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Joins the requests of one kind for single partitions into one request to each broker at a time. Use it only on its loop.
 *
 * @param <Q> what is asked of one partition
 */
final class PartitionRequests<Q, R> {
    /** Far below Kafka's limit on a request. One partition's part may be larger. */
    private static final int MAX_REQUEST_BYTES = 8 << 20;

    record Asked<Q>(SourcePartition partition, Q detail) {}

    interface Exchange<Q, R> {
        CompletableFuture<Outcome<Map<TopicPartition, Outcome<R>>>> send(Address broker, List<Asked<Q>> partitions);
    }

    private record Waiting<Q, R>(Asked<Q> asked, int bytes, CompletableFuture<Outcome<R>> result) {}

    private final Loop loop;
    private final Exchange<Q, R> exchange;

    /** A broker is here while a request to it is open or about to be sent. */
    private final Map<Address, List<Waiting<Q, R>>> byBroker = new HashMap<>();

    PartitionRequests(Loop loop, Exchange<Q, R> exchange) {
        this.loop = loop;
        this.exchange = exchange;
    }

    CompletableFuture<Outcome<R>> add(SourcePartition partition, Q detail, int bytes) {
        var waiting = new Waiting<Q, R>(new Asked<>(partition, detail), bytes, new CompletableFuture<>());
        byBroker.computeIfAbsent(partition.leader(), broker -> {
                    loop.execute(() -> sendNext(broker));
                    return new ArrayList<>();
                })
                .add(waiting);
        return waiting.result();
    }

    private void sendNext(Address broker) {
        var taken = new LinkedHashMap<TopicPartition, Waiting<Q, R>>();
        var rest = new ArrayList<Waiting<Q, R>>();
        long bytes = 0;
        for (Waiting<Q, R> waiting : requireNonNull(byBroker.remove(broker))) {
            if (bytes < MAX_REQUEST_BYTES
                    && taken.putIfAbsent(waiting.asked().partition().name(), waiting) == null) {
                bytes += waiting.bytes();
            } else {
                rest.add(waiting);
            }
        }
        if (taken.isEmpty()) {
            return;
        }
        byBroker.put(broker, rest);
        exchange.send(broker, taken.values().stream().map(Waiting::asked).toList())
                .whenComplete((response, bug) -> {
                    taken.forEach((name, waiting) -> {
                        if (bug != null) {
                            waiting.result().completeExceptionally(bug);
                        } else {
                            waiting.result()
                                    .complete(response.flatMap(
                                            results -> results.getOrDefault(name, SourceErrors.leftOut(name))));
                        }
                    });
                    loop.execute(() -> sendNext(broker));
                });
    }
}
