package io.millrace.core.query;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.ByteString;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Uuids;
import io.millrace.core.fetch.FetchLimits;
import io.millrace.core.fetch.FetchPosition;
import io.millrace.core.fetch.FetchService;
import io.millrace.core.fetch.FetchedRecords;
import io.millrace.core.fetch.Isolation;
import io.millrace.core.fetch.OffsetLookup;
import io.millrace.core.fetch.OffsetQuery;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.metadata.Refusals;
import io.millrace.core.survey.proto.Browse;
import io.millrace.core.survey.proto.Excerpt;
import io.millrace.core.survey.proto.RecordPage;
import io.millrace.core.survey.proto.ShownRecord;
import io.millrace.core.survey.proto.ShownRecord.Transaction;
import io.millrace.metadata.image.Topic;
import io.millrace.records.AbortedBatches;
import io.millrace.records.InvalidBatchException;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.records.RecordCursor;
import io.millrace.records.RecordExcerpt;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Reads a few records, cut to size, from a partition that this broker leads. Markers are left out. */
final class RecordPageReader {
    private static final int READ_BYTES = 1 << 20;
    /** A read ends with its segment at the latest, so a page can take several. */
    private static final int MAX_READS = 64;

    private static final int MAX_HEADERS = 20;
    private static final int MAX_HEADER_BYTES = 256;

    private final MetadataCache metadata;
    private final OffsetLookup offsets;
    private final FetchService fetch;
    private final Executor worker;

    RecordPageReader(MetadataCache metadata, OffsetLookup offsets, FetchService fetch, Executor worker) {
        this.metadata = metadata;
        this.offsets = offsets;
        this.fetch = fetch;
        this.worker = worker;
    }

    CompletableFuture<Outcome<RecordPage>> read(Browse browse) {
        Topic topic = metadata.image().topic(browse.getFrom().getTopic());
        if (topic == null) {
            return completedFuture(Refusals.unknownTopic(browse.getFrom().getTopic()));
        }
        return offsets.extent(topic, browse.getFrom().getPartition())
                .thenCompose(extent -> extent.then(() -> firstOffset(topic, browse, extent.value())))
                .thenCompose(first -> first.then(() -> fill(
                        RecordPage.newBuilder()
                                .setTopicId(Uuids.format(topic.id()))
                                .setFirst(first.value())
                                .setNext(first.value()),
                        topic,
                        browse,
                        Isolation.READ_COMMITTED,
                        MAX_READS)));
    }

    private CompletableFuture<Outcome<Long>> firstOffset(Topic topic, Browse browse, OffsetLookup.Extent extent) {
        if (browse.hasTimeMs()) {
            return offsets.lookup(topic, browse.getFrom().getPartition(), -1, OffsetQuery.atOrAfter(browse.getTimeMs()))
                    .thenApply(outcome -> outcome.map(found -> found.offset() < 0 ? extent.end() : found.offset()));
        }
        long lowest = Math.max(extent.start(), browse.getTail() ? extent.end() - browse.getMaxRecords() : 0);
        return completedFuture(Outcome.ok(
                Math.min(extent.end(), Math.max(lowest, browse.getFrom().getOffset()))));
    }

    /** Reads committed up to the last stable offset, since only such a read tells which transactions were aborted. */
    private CompletableFuture<Outcome<RecordPage>> fill(
            RecordPage.Builder page, Topic topic, Browse browse, Isolation isolation, int readsLeft) {
        var position = new FetchPosition(topic, browse.getFrom().getPartition(), -1, page.getNext(), -1, READ_BYTES);
        return fetch.fetch(position, new FetchLimits(0, 0, READ_BYTES, isolation))
                .thenComposeAsync(
                        results -> {
                            Outcome<Isolation> read =
                                    results.get(0).flatMap(fetched -> decode(fetched, isolation, page, browse));
                            if (!read.isOk() && page.getRecordsCount() == 0) {
                                return completedFuture(read.refusal());
                            }
                            boolean hasRoom = page.getRecordsCount() < browse.getMaxRecords() && readsLeft > 1;
                            return read.isOk() && hasRoom && page.getNext() < page.getEnd()
                                    ? fill(page, topic, browse, read.value(), readsLeft - 1)
                                    : completedFuture(Outcome.ok(page.build()));
                        },
                        worker);
    }

    /** Returns the isolation for the next read. */
    private static Outcome<Isolation> decode(
            FetchedRecords fetched, Isolation isolation, RecordPage.Builder page, Browse browse) {
        page.setStart(fetched.logStartOffset()).setEnd(fetched.highWatermark());
        var aborted = new AbortedBatches();
        fetched.abortedTransactions().forEach(each -> aborted.add(each.producerId(), each.firstOffset()));
        try (fetched) {
            fetched.countAsSent();
            for (RecordBatch batch : RecordBatches.in(fetched.records())) {
                Transaction transaction = aborted.admits(batch) ? Transaction.COMMITTED : Transaction.ABORTED;
                if (isolation == Isolation.READ_UNCOMMITTED && batch.isTransactional()) {
                    transaction = Transaction.UNDECIDED;
                }
                if (!batch.isControl() && !addAll(batch, transaction, page, browse)) {
                    break;
                }
                page.setNext(Math.max(page.getNext(), batch.nextOffset()));
            }
        } catch (InvalidBatchException damage) {
            return Outcome.refused(
                    ErrorCode.CORRUPT_MESSAGE, "Cannot read offset " + page.getNext() + ": " + damage.getMessage());
        }
        return Outcome.ok(
                page.getNext() < fetched.lastStableOffset() ? Isolation.READ_COMMITTED : Isolation.READ_UNCOMMITTED);
    }

    /** Returns false if the page filled up first. */
    private static boolean addAll(RecordBatch batch, Transaction transaction, RecordPage.Builder page, Browse browse) {
        try (RecordCursor records = batch.records()) {
            while (page.getRecordsCount() < browse.getMaxRecords()) {
                if (!records.next()) {
                    return true;
                }
                if (records.offset() >= page.getNext()) {
                    page.addRecords(shown(records, browse.getMaxBytes()).setTransaction(transaction))
                            .setNext(records.offset() + 1);
                }
            }
        }
        return false;
    }

    private static ShownRecord.Builder shown(RecordCursor cursor, int maxBytes) {
        RecordExcerpt record = cursor.toExcerpt(maxBytes, MAX_HEADERS, MAX_HEADER_BYTES);
        var shown = ShownRecord.newBuilder()
                .setOffset(cursor.offset())
                .setTimeMs(cursor.timestamp())
                .setHeaderCount(record.headerCount());
        excerpt(record.key()).ifPresent(shown::setKey);
        excerpt(record.value()).ifPresent(shown::setValue);
        for (RecordExcerpt.HeaderExcerpt header : record.headers()) {
            ShownRecord.Header.Builder copy = shown.addHeadersBuilder();
            excerpt(header.key()).ifPresent(copy::setKey);
            excerpt(header.value()).ifPresent(copy::setValue);
        }
        return shown;
    }

    private static Optional<Excerpt> excerpt(RecordExcerpt.@Nullable Field field) {
        return Optional.ofNullable(field)
                .map(found -> Excerpt.newBuilder()
                        .setBytes(ByteString.copyFrom(found.start()))
                        .setSize(found.length())
                        .build());
    }
}
