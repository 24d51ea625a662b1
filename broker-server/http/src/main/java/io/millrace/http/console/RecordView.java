package io.millrace.http.console;

import static io.millrace.metadata.access.AclOperation.READ;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Uuids;
import io.millrace.core.BrokerServer;
import io.millrace.core.metadata.Refusals;
import io.millrace.core.query.ClusterQueries;
import io.millrace.core.security.QuotaMeter;
import io.millrace.core.survey.proto.Browse;
import io.millrace.core.survey.proto.RecordPage;
import io.millrace.metadata.access.QuotaKind;
import io.millrace.metadata.image.Topic;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** The record browser. It needs the right of a consumer, and counts towards the same quota. */
final class RecordView {
    private static final int RECORDS_PER_PAGE = 50;
    private static final int EXCERPT_BYTES = 4 << 10;
    private static final int SINGLE_RECORD_BYTES = 1 << 20;
    private static final String CLIENT_ID = "millrace-console";

    record Browsed(int partitions, RecordPage page) {}

    private final BrokerServer core;
    private final ClusterQueries queries;

    RecordView(BrokerServer core, ClusterQueries queries) {
        this.core = core;
        this.queries = queries;
    }

    CompletableFuture<Outcome<Browsed>> page(ViewRequest viewRequest) {
        int partition = (int) viewRequest.number("partition", Integer.MAX_VALUE);
        QuotaMeter meter = core.security()
                .quotas()
                .meterOf(QuotaKind.FETCH, viewRequest.permissions().caller(), CLIENT_ID, nowMs());
        Outcome<Topic> topic = TopicViews.named(core.image(), viewRequest, READ).flatMap(found -> {
            if (found.partition(partition) == null) {
                return Refusals.unknownPartition(found, partition);
            }
            return meter != null && meter.remainingMs(nowMs()) > 0
                    ? Outcome.refused(ErrorCode.THROTTLING_QUOTA_EXCEEDED, "You are over your quota for reading.")
                    : Outcome.ok(found);
        });
        return topic.then(() -> queries.page(browse(viewRequest, partition)))
                .thenApply(outcome -> outcome.map(page -> {
                    if (meter != null) {
                        meter.record(page.getSerializedSize(), nowMs());
                    }
                    // A leader of an earlier release gives no topic id.
                    return new Browsed(
                            topic.value().partitionCount(),
                            page.getTopicId().isEmpty()
                                    ? page.toBuilder()
                                            .setTopicId(
                                                    Uuids.format(topic.value().id()))
                                            .build()
                                    : page);
                }));
    }

    private static Browse browse(ViewRequest viewRequest, int partition) {
        boolean isSingle = viewRequest.has("single");
        var browse = Browse.newBuilder()
                .setTail(viewRequest.has("tail"))
                .setMaxRecords(isSingle ? 1 : RECORDS_PER_PAGE)
                .setMaxBytes(isSingle ? SINGLE_RECORD_BYTES : EXCERPT_BYTES);
        browse.getFromBuilder()
                .setTopic(viewRequest.text("topic"))
                .setPartition(partition)
                .setOffset(viewRequest.number("offset", Long.MAX_VALUE));
        if (viewRequest.has("time")) {
            browse.setTimeMs(viewRequest.number("time", Long.MAX_VALUE));
        }
        return browse.build();
    }

    /** The clock of the shards, with which meters are shared. */
    private static long nowMs() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
    }
}
