package io.millrace.cli.groups;

import static io.millrace.cli.common.CommandFailure.require;
import static io.millrace.cli.common.Table.Column.atLeast;
import static io.millrace.cli.common.Table.Column.fixed;

import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.Flags;
import io.millrace.cli.common.JsonOption;
import io.millrace.cli.common.Output;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that go with --reset-offsets. */
final class ResetOptions {
    @Option(names = "--all-topics", description = "Reset every partition that the group has an offset for.")
    boolean allTopics;

    @Option(names = "--to-earliest", description = "Reset to the log start offset.")
    boolean toEarliest;

    @Option(names = "--to-latest", description = "Reset to the end.")
    boolean toLatest;

    @Option(names = "--to-current", description = "Keep the offset; without one, reset to the end.")
    boolean toCurrent;

    @Option(names = "--to-offset", paramLabel = "N", description = "Reset to N, or as near as the log allows.")
    @Nullable
    Long toOffset;

    @Option(names = "--shift-by", paramLabel = "N", description = "Move by N, which may be negative.")
    @Nullable
    Long shiftBy;

    @Option(
            names = "--to-datetime",
            paramLabel = "TIME",
            description = "Reset to the first record from a time such as 2026-01-31T12:00:00.000, in UTC unless it ends"
                    + " in an offset such as +01:00.")
    private @Nullable String toDatetime;

    @Option(names = "--by-duration", paramLabel = "PnDTnHnMnS", description = "The same for a time this long ago.")
    private @Nullable String byDuration;

    @Option(
            names = "--from-file",
            paramLabel = "FILE",
            description = "Reset as a CSV file says: [GROUP,]TOPIC,PARTITION,OFFSET.")
    @Nullable
    Path fromFile;

    @Option(names = "--dry-run", description = "Only show the new offsets.")
    boolean dryRun;

    @Option(names = "--execute", description = "Store the new offsets.")
    boolean execute;

    @Option(names = "--export", description = "Print the new offsets as CSV, for --from-file.")
    boolean export;

    void check(boolean hasTopics) {
        require(
                scenarios() == 1,
                "Choose exactly one of --to-earliest, --to-latest, --to-current, --to-offset, --shift-by,"
                        + " --to-datetime, --by-duration and --from-file");
        require(!(dryRun && execute), "Give --dry-run or --execute, not both");
        require(hasTopics || allTopics || fromFile != null, "--reset-offsets needs --topic or --all-topics");
        if (hasTopics && (allTopics || fromFile != null)) {
            CommandErrors.report(
                    "Warning: --topic has no effect beside " + (fromFile == null ? "--all-topics" : "--from-file"));
        }
    }

    /** Checks the flags that depend on the command's action, whichever that is. */
    void checkBeside(JsonOption json, boolean hasJson, boolean deletes) {
        require(!json.isChosen() || hasJson, "--json needs --list, --describe or --reset-offsets");
        require(!(json.isChosen() && export), "Give --json or --export, not both");
        require(!dryRun || !deletes, "A deletion has no dry run; leave out --dry-run to delete");
    }

    /** Prints a reset's result in the form that the flags ask for. */
    void print(List<NewOffset> offsets, boolean isForOneGroup, JsonOption json) {
        if (json.isChosen()) {
            json.print(offsets);
        } else if (export) {
            Output.println(OffsetsCsv.write(offsets, !isForOneGroup));
        } else {
            Output.print("\n"
                    + new TableColumns<NewOffset>()
                            .add(atLeast(15, "GROUP"), NewOffset::group)
                            .add(atLeast(15, "TOPIC"), NewOffset::topic)
                            .add(fixed(10, "PARTITION"), NewOffset::partition)
                            .add(fixed(0, "NEW-OFFSET"), NewOffset::newOffset)
                            .textOf(offsets));
        }
    }

    /** Null unless the reset is to a time. */
    @Nullable
    Instant time() {
        if (toDatetime != null) {
            return notBefore1970(parseTime(toDatetime));
        }
        return byDuration == null ? null : notBefore1970(ago(byDuration));
    }

    private int scenarios() {
        return Flags.countGiven(
                toEarliest,
                toLatest,
                toCurrent,
                toOffset != null,
                shiftBy != null,
                toDatetime != null,
                byDuration != null,
                fromFile != null);
    }

    private static Instant parseTime(String text) {
        DateTimeFormatter format = new DateTimeFormatterBuilder()
                .append(DateTimeFormatter.ISO_LOCAL_DATE_TIME)
                .appendPattern("[XXX][XX][X]")
                .toFormatter(Locale.ROOT)
                .withResolverStyle(ResolverStyle.STRICT)
                .withZone(ZoneOffset.UTC);
        try {
            return Instant.ofEpochMilli(format.parse(text, Instant::from).toEpochMilli());
        } catch (DateTimeException | ArithmeticException e) {
            throw new CommandFailure("--to-datetime takes a time such as 2026-01-31T12:00:00.000, not '" + text + "'");
        }
    }

    private static Instant ago(String text) {
        String remedy = "--by-duration takes a time span such as PT30M, PT2H or P1D, not '" + text + "'";
        try {
            Duration duration = Duration.parse(text);
            require(!duration.isNegative(), remedy);
            return Instant.ofEpochMilli(System.currentTimeMillis()).minus(duration);
        } catch (DateTimeException | ArithmeticException e) {
            throw new CommandFailure(remedy);
        }
    }

    private static Instant notBefore1970(Instant time) {
        return time.isBefore(Instant.EPOCH) ? Instant.EPOCH : time;
    }
}
