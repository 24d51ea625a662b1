package io.millrace.core.coordinator;

import io.millrace.common.Outcome;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Topic;
import io.millrace.replication.ReplicaManager;
import java.time.InstantSource;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * What a broker gives its coordinators.
 *
 * @param timeoutMs how long an answer waits for its write to commit
 * @param createTopic makes a topic, unless it is there
 * @param catchUp completes once the replicas have been given every image that had committed when it was called
 */
public record CoordinatorContext(
        int brokerId,
        ReplicaManager replicas,
        Supplier<ClusterImage> image,
        InstantSource clock,
        RequestScheduler scheduler,
        int timeoutMs,
        Function<InternalTopic, CompletableFuture<Outcome<Topic>>> createTopic,
        Supplier<CompletableFuture<Outcome<ClusterImage>>> catchUp) {}
