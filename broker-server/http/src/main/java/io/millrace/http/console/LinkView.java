package io.millrace.http.console;

import io.millrace.common.Outcome;
import io.millrace.core.link.LinkQueries;
import io.millrace.core.link.LinkStatus;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** The links to other clusters, and their topics. */
final class LinkView {
    private static final int TOPICS_PER_PAGE = 100;

    record LinkRow(
            String name,
            String source,
            String pattern,
            long throttle,
            boolean paused,
            long lag,
            long lagMs,
            long problemCount,
            List<String> problems) {}

    record CopyRow(
            String link, String topic, LinkStatus.Phase state, int partitions, long lag, long lagMs, String problem) {}

    record LinkList(List<LinkRow> links, Page<CopyRow> topics) {}

    private final LinkQueries queries;

    LinkView(LinkQueries queries) {
        this.queries = queries;
    }

    CompletableFuture<Outcome<LinkList>> list(ViewRequest request) {
        return queries.describe(request.permissions(), "")
                .thenApplyAsync(
                        outcome -> outcome.map(links -> new LinkList(
                                links.stream().map(LinkView::rowOf).toList(),
                                Page.of(
                                        links.stream()
                                                .flatMap(LinkView::topicsOf)
                                                .sorted(Comparator.comparing(
                                                        row -> row.problem().isEmpty()))
                                                .toList(),
                                        TOPICS_PER_PAGE,
                                        request))),
                        request.thread());
    }

    private static LinkRow rowOf(LinkStatus link) {
        return new LinkRow(
                link.name(),
                link.bootstrapServers(),
                link.topicPattern(),
                link.throttle(),
                link.isPaused(),
                link.totals().lagRecords(),
                link.totals().lagMs(),
                link.totals().problems(),
                link.problems());
    }

    private static Stream<CopyRow> topicsOf(LinkStatus link) {
        return link.topics().stream()
                .map(topic -> new CopyRow(
                        link.name(),
                        topic.name(),
                        topic.phase(),
                        topic.partitions().size(),
                        topic.lagRecords(),
                        topic.lagMs(),
                        topic.problem()));
    }
}
