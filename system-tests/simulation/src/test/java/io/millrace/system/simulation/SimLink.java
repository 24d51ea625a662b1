package io.millrace.system.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.Outcome;
import io.millrace.core.link.LinkAdmin;
import io.millrace.core.link.LinkSpec;
import io.millrace.core.security.Permissions;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Two clusters, a link from one to the other, and its operator. */
final class SimLink {
    private static final String NAME = "link";
    private static final String TRANSACTIONAL = SimLinkedTopic.TOPIC + "-transactions";

    final SimCluster source;
    final SimCluster target;
    final SimLinkedTopic topic;

    private final Timeline time;
    private final Set<Integer> cutBrokers = new HashSet<>();
    private final SimTransactionalProducer transactions;
    private boolean isForced;

    SimLink(long seed, boolean isUnclean) {
        source = SimCluster.withoutClients(seed);
        time = source.time;
        target = SimCluster.beside(source, id -> SimSourceClient.connector(source, () -> cutBrokers.contains(id)));
        topic = new SimLinkedTopic(source, target, isUnclean);
        transactions = new SimTransactionalProducer(source, TRANSACTIONAL, true);
        time.runFor(500);
        await(admin -> admin.create(
                Permissions.unrestricted(),
                NAME,
                new LinkSpec("host:1", null, SimLinkedTopic.TOPIC + ".*", null, null, null),
                List.of(),
                false));
        time.runUntil(
                "the link's topics",
                () -> target.quorum.image().links().topics().size() == 2);
        topic.startAtTarget();
    }

    /** Cuts a broker of the link's cluster off from the source. */
    void cut(int brokerId) {
        cutBrokers.add(brokerId);
    }

    void heal() {
        cutBrokers.clear();
        source.heal();
        target.heal();
    }

    void setPaused(boolean isPaused) {
        send(admin -> admin.alter(Permissions.unrestricted(), NAME, pausing(isPaused)));
    }

    /** It goes on in the background, among the faults that follow. */
    void promote(long quietMs) {
        topic.moveAll();
        send(admin -> admin.promote(
                Permissions.unrestricted(),
                NAME,
                new LinkAdmin.PromotionSpec(List.of(SimLinkedTopic.TOPIC), false, quietMs, 5000)));
    }

    void force() {
        isForced = true;
        topic.onForced();
        topic.moveAll();
        send(admin ->
                admin.promote(Permissions.unrestricted(), NAME, new LinkAdmin.PromotionSpec(List.of(), true, 0, 0)));
    }

    /** Heals, and then expects an exact copy, a promotion, and every record that must be there once at its offset. */
    void healAndVerify() {
        heal();
        time.runUntil(
                "every broker",
                () -> Stream.concat(source.brokers.stream(), target.brokers.stream())
                        .allMatch(SimBroker::isServing));
        // Until the operator's earlier commands have ended.
        time.runFor(15_000);
        await(admin -> admin.alter(Permissions.unrestricted(), NAME, pausing(false)));
        transactions.verify();
        topic.finishWriting();
        if (target.quorum
                .image()
                .links()
                .isCopy(target.quorum.image().topic(SimLinkedTopic.TOPIC).id())) {
            topic.awaitExactCopy();
        }
        assertThat(await(admin -> admin.promote(
                                Permissions.unrestricted(),
                                NAME,
                                new LinkAdmin.PromotionSpec(List.of(), false, 300, 30_000)))
                        .obstacles())
                .isEmpty();
        topic.verify();
        if (isForced) {
            time.runUntil("the abort of every copied transaction", this::hasNoOpenTransaction);
        } else {
            transactions.verifyRestored(target);
        }
    }

    private boolean hasNoOpenTransaction() {
        Topic copied = target.quorum.image().topic(TRANSACTIONAL);
        return IntStream.range(0, copied.partitionCount())
                .allMatch(index -> target.replicasOf(TRANSACTIONAL, index).stream()
                        .map(broker -> broker.log(new TopicPartition(TRANSACTIONAL, index), copied.id()))
                        .allMatch(log -> log != null && log.lastStableOffset() == log.endOffset()));
    }

    private static LinkSpec pausing(boolean isPaused) {
        return new LinkSpec(null, null, null, null, isPaused, null);
    }

    private <T> void send(Function<LinkAdmin, CompletableFuture<Outcome<T>>> command) {
        new SimOperator(target)
                .onAnyBroker(core -> command.apply(core.links().admin()).exceptionally(bug -> {
                    time.fail(bug);
                    return null;
                }));
    }

    private <T> T await(Function<LinkAdmin, CompletableFuture<Outcome<T>>> command) {
        CompletableFuture<Outcome<T>> result =
                command.apply(target.broker(1).core().links().admin());
        time.runUntil("the link's command", result::isDone);
        assertThat(result.join().message()).isEmpty();
        return result.join().value();
    }
}
