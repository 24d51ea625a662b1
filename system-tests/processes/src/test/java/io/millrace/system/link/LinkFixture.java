package io.millrace.system.link;

import static io.millrace.system.link.Waits.eventually;
import static io.millrace.system.link.Waits.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.system.http.NodeHttpClient;
import io.millrace.testkit.TestCluster;
import io.millrace.v1.CreateLinkResponse;
import io.millrace.v1.LinkDescription;
import io.millrace.v1.LinkOptions;
import io.millrace.v1.PromoteLinkRequest;
import io.millrace.v1.PromoteLinkResponse;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Two clusters of two brokers. Each test has a name of its own, for its link and its first topic. */
@Timeout(120)
abstract class LinkFixture {
    static final long QUIET_MS = 200;

    private static final AtomicInteger NAMES = new AtomicInteger();

    @RegisterExtension
    static final TestCluster SOURCE = newCluster();

    @RegisterExtension
    static final TestCluster TARGET = newCluster();

    final String name = "t" + NAMES.incrementAndGet();

    @AutoClose
    final LinkSide source = new LinkSide(SOURCE.bootstrapServers(), Map.of());

    @AutoClose
    final LinkSide target = new LinkSide(TARGET.bootstrapServers(), Map.of());

    @AfterEach
    final void deleteLinks() throws Exception {
        SOURCE.start();
        for (LinkSide side : List.of(source, target)) {
            for (LinkDescription link : get(side.links.list())) {
                get(side.links.delete(link.getName()));
            }
        }
        awaitMetadata();
    }

    /** With both brokers as replicas, which take turns at leading. */
    final void createTopic(LinkSide side, String topic, int partitions, Map<String, String> configs) throws Exception {
        side.stock.createTopic(
                topic,
                configs,
                IntStream.range(0, partitions)
                        .mapToObj(index -> index % 2 == 0 ? List.of(1, 2) : List.of(2, 1))
                        .toList());
        awaitMetadata();
    }

    /** Creates a topic of one partition at the source, with these records. */
    final void fill(String topic, String... values) throws Exception {
        createTopic(source, topic, 1, Map.of());
        source.write(topic, values);
    }

    /** For the test's own topics: its name, alone or before a hyphen. */
    final LinkOptions.Builder options() {
        return LinkOptions.newBuilder()
                .setSourceBootstrapServers(source.servers)
                .setTopicPattern(name + "(-.*)?");
    }

    final CreateLinkResponse link(LinkOptions.Builder options) throws Exception {
        CreateLinkResponse created = get(target.links.create(name, options.build()));
        awaitMetadata();
        return created;
    }

    /** Creates the link, and waits for the first topic's copy. */
    final void link() throws Exception {
        assertThat(link(options()).getProblem()).isEmpty();
        awaitCopy(name);
    }

    final void awaitCopy(String topic) {
        target.awaitCopy(name, topic, source);
    }

    /** Returns when every broker has stopped copying. */
    final void pause() throws Exception {
        get(target.links.pause(name));
        eventually(() -> assertThat(metric("link_paused")).isEqualTo(2));
    }

    final PromoteLinkRequest.Builder promotion() {
        return PromoteLinkRequest.newBuilder().setName(name).setQuietMs(QUIET_MS);
    }

    final void promote(LinkSide side, PromoteLinkRequest.Builder request) throws Exception {
        PromoteLinkResponse response = get(side.links.promote(request.build()));
        assertThat(response.getObstaclesList()).isEmpty();
        assertThat(response.getPromoted()).isTrue();
        awaitMetadata();
    }

    /** The sum over the target's brokers, for the test's link. */
    final double metric(String metric) {
        return Stream.of(1, 2)
                .mapToDouble(id -> new NodeHttpClient(TARGET.address(id)).sumOf(metric + "{link=\"" + name + "\""))
                .sum();
    }

    /** Waits until no running broker's metadata is behind what the other's was. */
    static void awaitMetadata() {
        for (TestCluster cluster : List.of(SOURCE, TARGET)) {
            var caches = Stream.of(1, 2)
                    .filter(cluster::isRunning)
                    .map(id -> cluster.broker(id).metadata())
                    .toList();
            long version = caches.stream()
                    .mapToLong(cache -> cache.image().version())
                    .max()
                    .orElse(0);
            eventually(() -> assertThat(caches).allMatch(cache -> cache.image().version() >= version));
        }
    }

    /** With one voter, the brokers can be stopped in turn without waiting for a lost quorum. */
    private static TestCluster newCluster() {
        return TestCluster.withRoles(
                List.of("broker,controller", "broker"),
                Map.of(
                        "auto.create.topics.enable",
                        "false",
                        "offsets.topic.num.partitions",
                        "2",
                        "offsets.topic.replication.factor",
                        "2",
                        "transaction.state.log.replication.factor",
                        "2",
                        "transaction.state.log.num.partitions",
                        "1",
                        "group.initial.rebalance.delay.ms",
                        "0",
                        "group.consumer.min.heartbeat.interval.ms",
                        "100",
                        "group.consumer.heartbeat.interval.ms",
                        "100"));
    }
}
