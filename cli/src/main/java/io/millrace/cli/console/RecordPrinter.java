package io.millrace.cli.console;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.Output;
import io.millrace.cli.common.Progress;
import io.millrace.client.TopicPartition;
import io.millrace.client.consumer.ConsumerRecord;
import io.millrace.client.consumer.ConsumerRecords;
import io.millrace.client.consumer.UnreadableRecordException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * Prints polled records. A consumer commits what its polls have returned, so before the next poll or the close, each
 * record has either been flushed to standard output, or the consumer has been rewound to it.
 */
final class RecordPrinter {
    /** Leaves time to close and report within the stop time-out of {@link SignalGuard}. */
    private static final long COMMIT_SECONDS_AFTER_SIGNAL = 3;

    private final RecordPoller poller;
    private final MessageFormatter formatter;
    private final boolean commits;
    private final boolean skipsErrors;
    private final Progress progress = new Progress("Records printed", Progress.UNKNOWN_TOTAL);

    /** Only for output to a file: the reader of a pipe may be writing to the same terminal. */
    private final boolean showsProgress = Files.isRegularFile(Path.of("/dev/stdout"));

    private long processed;

    /** Takes over the poller, and closes it. */
    RecordPrinter(RecordPoller poller, MessageFormatter formatter, boolean commits, boolean skipsErrors) {
        this.poller = poller;
        this.formatter = formatter;
        this.commits = commits;
        this.skipsErrors = skipsErrors;
    }

    /** Returns the exit code. */
    int run(long maxRecords, long timeoutMs) {
        CopyOutcome outcome;
        String commitFailure;
        try (poller) {
            outcome = CopyOutcome.of(() -> copy(maxRecords, timeoutMs));
            commitFailure = commit();
        }
        return outcome.report(processed, commitFailure);
    }

    private void copy(long maxRecords, long timeoutMs) {
        while (processed < maxRecords) {
            try {
                ConsumerRecords<byte[], byte[]> records = poller.next(timeoutMs);
                if (records == null) {
                    return;
                }
                print(records.stream().toList(), maxRecords - processed);
            } catch (UnreadableRecordException damaged) {
                skipOrFail(damaged.getMessage());
                poller.consumer().seek(damaged.partition(), damaged.nextOffset());
            }
        }
    }

    private void print(List<ConsumerRecord<byte[], byte[]>> records, long limit) {
        int end = (int) Math.min(records.size(), limit);
        int flushed = 0;
        try {
            for (int i = 0; i < end; i++) {
                String problem = write(records.get(i), formatter);
                if (problem != null) {
                    Output.flush();
                    flushed = i;
                    skipOrFail(problem);
                }
            }
            Output.flush();
            flushed = end;
        } finally {
            processed += flushed;
            seekBackTo(records.subList(flushed, records.size()));
        }
        if (showsProgress) {
            progress.advance(flushed);
        }
    }

    /** Returns why the record cannot be shown, or null. */
    static @Nullable String write(ConsumerRecord<byte[], byte[]> record, MessageFormatter formatter) {
        byte[] text;
        try {
            text = formatter.format(record);
        } catch (RuntimeException e) {
            return "The record at offset " + record.offset() + " of " + record.topicPartition() + " cannot be shown: "
                    + (e.getMessage() == null ? e : e.getMessage());
        }
        Output.write(text);
        return null;
    }

    private void skipOrFail(String problem) {
        CommandFailure.require(
                skipsErrors, problem.replaceFirst("\\.?$", ".") + " Skip it with --skip-message-on-error.");
        CommandErrors.report("Skipped: " + problem);
    }

    private void seekBackTo(List<ConsumerRecord<byte[], byte[]>> records) {
        var rewound = new HashSet<TopicPartition>();
        for (ConsumerRecord<byte[], byte[]> record : records) {
            if (rewound.add(record.topicPartition())) {
                poller.consumer().seek(record.topicPartition(), record.offset());
            }
        }
    }

    /** Returns the failure, or null. Closing the consumer would commit too, but would not report a failure. */
    private @Nullable String commit() {
        if (!commits) {
            return null;
        }
        CompletableFuture<Void> stored = poller.consumer().commitAsync().copy();
        try {
            (poller.isStopped() ? stored.orTimeout(COMMIT_SECONDS_AFTER_SIGNAL, SECONDS) : stored).join();
            return null;
        } catch (CompletionException e) {
            return "The group's offsets may not have been stored, so it may read some records again: "
                    + requireNonNullElse(CommandErrors.unwrap(e).getMessage(), "the cluster did not answer in time");
        }
    }
}
