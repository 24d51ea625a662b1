package io.millrace.cli.dump;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.Output;
import io.millrace.core.groups.GroupLogDecoder;
import io.millrace.core.transactions.TransactionLogDecoder;
import io.millrace.storage.inspect.SideFileInspector;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** kafka-dump-log.sh. A file that cannot be read does not stop the others, but makes the exit code 1. */
@Command(name = "dump-log", description = "Prints segments, indexes and snapshots. The node may be running.")
public final class DumpLogCommand implements Callable<Integer> {
    @Option(
            names = "--files",
            required = true,
            split = ",",
            arity = "1..*",
            paramLabel = "FILE",
            description = "Files named *.log, *.index, *.snapshot, *.damaged, topic.id or partitions.checkpoint.")
    private List<Path> files = new ArrayList<>();

    @Option(names = "--deep-iteration", description = "Print a line for each record, not only for each batch.")
    private boolean deepIteration;

    @Option(names = "--print-data-log", description = "Print each record, with its key and value.")
    private boolean printData;

    @Option(names = "--skip-record-metadata", description = "Leave out a record's offset, time, sizes and headers.")
    private boolean skipMetadata;

    @Option(
            names = "--max-bytes",
            paramLabel = "N",
            description = "Print only the batches in a segment's first N bytes.")
    private long maxBytes = Long.MAX_VALUE;

    @Option(names = "--offsets-decoder", description = "Print the records of __consumer_offsets as JSON.")
    private boolean decodeOffsets;

    @Option(names = "--transaction-log-decoder", description = "Print the records of __transaction_state as JSON.")
    private boolean decodeTransactions;

    @Option(
            names = "--key-decoder-class",
            arity = "0..1",
            paramLabel = "NAME",
            description = "StringDecoder (the default), IntegerDecoder or LongDecoder.")
    private @Nullable String keyDecoder;

    @Option(names = "--value-decoder-class", arity = "0..1", paramLabel = "NAME", description = "Likewise, for values.")
    private @Nullable String valueDecoder;

    @Option(
            names = "--index-sanity-check",
            description = "Only check an index, and fail if it is unfit for its segment.")
    private boolean sanityCheck;

    @Option(names = "--verify-index-only", description = "Only report where an index and its segment differ.")
    private boolean verifyOnly;

    @Option(names = "--max-message-size", hidden = true)
    @SuppressWarnings("UnusedVariable") // Accepted and ignored: a batch of any size is read.
    private int maxMessageSize;

    @Option(names = "--cluster-metadata-decoder", hidden = true)
    private boolean decodeMetadata;

    @Option(
            names = {"--remote-log-metadata-decoder", "--share-group-state-decoder"},
            hidden = true)
    private boolean decodeAbsentFeature;

    @Override
    public Integer call() {
        require(
                !decodeMetadata,
                "Millrace does not keep its metadata in segments; browse it with kafka-metadata-shell.sh");
        require(!decodeAbsentFeature, "Millrace has neither tiered storage nor share groups, so no log holds them");
        require(
                !(decodeOffsets && decodeTransactions),
                "Give --offsets-decoder or --transaction-log-decoder, not both");
        require(maxBytes >= 0, "--max-bytes cannot be negative");
        PayloadFormatter payloads = payloads();
        var segments = new SegmentDump(deepIteration || payloads != null, !skipMetadata, payloads, maxBytes);
        boolean isAllRead = true;
        for (Path file : files) {
            try {
                isAllRead &= dump(file, segments);
            } catch (IOException e) {
                DumpWarnings.print("Cannot read " + file + ": " + reason(e));
                isAllRead = false;
            }
        }
        return isAllRead ? 0 : CommandFailure.FAILED;
    }

    private @Nullable PayloadFormatter payloads() {
        if (decodeOffsets) {
            return PayloadFormatter.decodedBy(GroupLogDecoder::decode);
        }
        if (decodeTransactions) {
            return PayloadFormatter.decodedBy(TransactionLogDecoder::decode);
        }
        return printData || keyDecoder != null || valueDecoder != null
                ? PayloadFormatter.plain(keyDecoder, valueDecoder)
                : null;
    }

    private boolean dump(Path file, SegmentDump segments) throws IOException {
        if (!Files.isRegularFile(file)) {
            throw new IOException(whyAbsent(file));
        }
        Output.write("Dumping " + file + "\n");
        switch (SideFileInspector.kindOf(file)) {
            case SEGMENT -> {
                return segments.print(file);
            }
            case INDEX -> {
                if (sanityCheck) {
                    return SideFileDump.checkIndex(file);
                }
                if (!verifyOnly) {
                    SideFileDump.printIndex(file);
                }
                SideFileDump.verifyIndex(file);
            }
            case SNAPSHOT -> SideFileDump.printSnapshot(file);
            case TOPIC_ID -> SideFileDump.printTopicId(file);
            case CHECKPOINT -> SideFileDump.printCheckpoint(file);
            case OTHER -> DumpWarnings.print("Ignoring unknown file " + file);
        }
        return true;
    }

    private static String whyAbsent(Path file) {
        if (Files.isDirectory(file)) {
            return "it is a directory; name its files, as in " + file.resolve("*.log");
        }
        Path directory = file.toAbsolutePath().getParent();
        if (directory != null && Files.isDirectory(directory) && !Files.isExecutable(directory)) {
            return "permission denied; run this as the node's user";
        }
        if (file.toString().endsWith(".timeindex") || file.toString().endsWith(".txnindex")) {
            return "there is no such file; in Millrace the .index file also covers times and transactions";
        }
        return SideFileInspector.kindOf(file) == SideFileInspector.Kind.INDEX
                ? "there is no such file; an index is written once its segment has rolled, or the node stops"
                : "there is no such file";
    }

    private static String reason(IOException failure) {
        if (failure instanceof NoSuchFileException missing) {
            return missing.getFile() + " does not exist";
        }
        return failure instanceof AccessDeniedException
                ? "permission denied; run this as the node's user"
                : String.valueOf(failure.getMessage());
    }
}
