package io.millrace.http.console;

import io.millrace.common.Outcome;
import io.millrace.common.Uuids;
import io.millrace.core.authorized.AuthorizedQueries;
import io.millrace.core.survey.proto.Browse;
import io.millrace.core.survey.proto.RecordPage;
import io.millrace.metadata.image.Topic;
import java.util.concurrent.CompletableFuture;

/** The record browser. */
final class RecordView {
    private static final int RECORDS_PER_PAGE = 50;
    private static final int EXCERPT_BYTES = 4 << 10;
    private static final int SINGLE_RECORD_BYTES = 1 << 20;

    record Browsed(int partitions, RecordPage page) {}

    private final AuthorizedQueries queries;

    RecordView(AuthorizedQueries queries) {
        this.queries = queries;
    }

    CompletableFuture<Outcome<Browsed>> page(ViewRequest request) {
        int partition = (int) request.number("partition", Integer.MAX_VALUE);
        return queries.page(request.permissions(), request.text("topic"), partition, () -> browse(request))
                .thenApply(outcome -> outcome.map(found ->
                        new Browsed(found.topic().partitionCount(), withTopicId(found.page(), found.topic()))));
    }

    /** A leader of an earlier release gives no topic id. */
    private static RecordPage withTopicId(RecordPage page, Topic topic) {
        return page.getTopicId().isEmpty()
                ? page.toBuilder().setTopicId(Uuids.format(topic.id())).build()
                : page;
    }

    private static Browse.Builder browse(ViewRequest request) {
        boolean isSingle = request.has("single");
        var browse = Browse.newBuilder()
                .setTail(request.has("tail"))
                .setMaxRecords(isSingle ? 1 : RECORDS_PER_PAGE)
                .setMaxBytes(isSingle ? SINGLE_RECORD_BYTES : EXCERPT_BYTES);
        browse.getFromBuilder().setOffset(request.number("offset", Long.MAX_VALUE));
        if (request.has("time")) {
            browse.setTimeMs(request.number("time", Long.MAX_VALUE));
        }
        return browse;
    }
}
