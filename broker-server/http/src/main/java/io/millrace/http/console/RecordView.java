package io.millrace.http.console;

import static io.millrace.metadata.access.Operation.READ;

import io.millrace.core.BrokerCore;
import io.millrace.core.Refusals;
import io.millrace.core.security.Meter;
import io.millrace.core.survey.Survey;
import io.millrace.core.survey.proto.Browse;
import io.millrace.core.survey.proto.RecordPage;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.Uuids;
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

    private final BrokerCore core;
    private final Survey survey;

    RecordView(BrokerCore core, Survey survey) {
        this.core = core;
        this.survey = survey;
    }

    CompletableFuture<Outcome<Browsed>> page(Query query) {
        int partition = (int) query.number("partition", Integer.MAX_VALUE);
        Meter meter =
                core.security().quotas().meterOf(QuotaKind.FETCH, query.rights().caller(), CLIENT_ID, nowMs());
        Outcome<Topic> topic = TopicViews.named(core.image(), query, READ).flatMap(found -> {
            if (found.partition(partition) == null) {
                return Refusals.unknownPartition(found, partition);
            }
            return meter != null && meter.remainingMs(nowMs()) > 0
                    ? Outcome.refused(ErrorCode.THROTTLING_QUOTA_EXCEEDED, "You are over your quota for reading.")
                    : Outcome.ok(found);
        });
        return topic.then(() -> survey.page(browse(query, partition)))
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

    private static Browse browse(Query query, int partition) {
        boolean isSingle = query.has("single");
        var browse = Browse.newBuilder()
                .setTail(query.has("tail"))
                .setMaxRecords(isSingle ? 1 : RECORDS_PER_PAGE)
                .setMaxBytes(isSingle ? SINGLE_RECORD_BYTES : EXCERPT_BYTES);
        browse.getFromBuilder()
                .setTopic(query.text("topic"))
                .setPartition(partition)
                .setOffset(query.number("offset", Long.MAX_VALUE));
        if (query.has("time")) {
            browse.setTimeMs(query.number("time", Long.MAX_VALUE));
        }
        return browse.build();
    }

    /** The clock of the shards, with which meters are shared. */
    private static long nowMs() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
    }
}
