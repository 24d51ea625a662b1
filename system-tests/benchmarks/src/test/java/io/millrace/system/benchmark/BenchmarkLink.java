package io.millrace.system.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.client.admin.Admin;
import io.millrace.v1.LinkOptions;
import io.millrace.v1.PromoteLinkRequest;

/** A link with its default options. */
final class BenchmarkLink implements TopicCopier {
    private static final String NAME = "benchmark";

    private final Admin admin;

    BenchmarkLink(BenchmarkCluster source, BenchmarkCluster destination, String topicPattern) {
        admin = Admin.connect(destination.bootstrapServers());
        var options = LinkOptions.newBuilder()
                .setSourceBootstrapServers(source.bootstrapServers())
                .setTopicPattern(topicPattern)
                .build();
        assertThat(admin.links().create(NAME, options).join().getProblem()).isEmpty();
    }

    @Override
    public void pause() {
        admin.links().pause(NAME).join();
    }

    @Override
    public void resume() {
        admin.links().resume(NAME).join();
    }

    void promote() {
        var response = admin.links()
                .promote(PromoteLinkRequest.newBuilder().setName(NAME).build())
                .join();
        assertThat(response.getPromoted())
                .as("promoted, with the obstacles %s", response.getObstaclesList())
                .isTrue();
    }

    @Override
    public void close() {
        try (admin) {
            admin.links().delete(NAME).join();
        }
    }
}
