package io.millrace.core.link;

import io.millrace.core.fetch.FetchService;
import io.millrace.core.groups.GroupCoordinator;
import io.millrace.core.link.copy.LinkCopiers;
import io.millrace.core.link.source.LinkContext;
import io.millrace.core.link.source.SourceConnector;
import io.millrace.core.metadata.ConfigCache;
import io.millrace.core.security.Authorizer;
import io.millrace.replication.ReplicaManager;
import java.time.InstantSource;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/** Wires what a broker does for links, apart from the work on single partitions. */
public record LinkServices(LinkAdmin admin, LinkQueries queries, Runnable onImage, Runnable closer) {
    /** What links use of the rest of the broker. {@code awaitBrokers} waits for brokers that have started together. */
    public record Dependencies(
            SourceConnector connector,
            LinkCopiers copiers,
            ReplicaManager replicas,
            FetchService fetches,
            GroupCoordinator groups,
            ConfigCache configs,
            Supplier<CompletableFuture<Void>> awaitBrokers,
            InstantSource clock,
            Supplier<UUID> newIds,
            Executor io) {}

    public static LinkServices of(LinkContext context, Dependencies broker) {
        boolean hasAuthorizer = new Authorizer(broker.configs().node()).isOn();
        var topics = new TopicSync(context, broker.configs()::node, broker.awaitBrokers(), broker.newIds());
        var driver = new LinkDriver(context, topics, broker.groups(), hasAuthorizer);
        var verifier = new LinkVerifier(context, broker.replicas(), broker.fetches(), broker.configs(), broker.io());
        context.peers().register(GroupSync.RPC, (scope, group) -> GroupSync.commitHere(broker.groups(), group));
        return new LinkServices(
                new LinkAdmin(
                        context, broker.connector(), topics, driver, hasAuthorizer, broker.clock(), broker.newIds()),
                new LinkQueries(context, broker.copiers(), driver, verifier),
                driver::onImage,
                () -> {
                    driver.close();
                    broker.copiers().close();
                });
    }
}
