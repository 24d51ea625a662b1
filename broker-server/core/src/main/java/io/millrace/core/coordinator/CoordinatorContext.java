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
 * The broker services that coordinators use.
 *
 * @param timeoutMs how long a response waits for its records to commit
 * @param createTopic creates an internal topic, unless it exists
 * @param catchUp completes once the replicas have every image that was committed when it was called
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
