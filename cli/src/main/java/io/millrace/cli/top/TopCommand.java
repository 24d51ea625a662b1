package io.millrace.cli.top;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.JsonOption;
import io.millrace.cli.common.JsonOutput;
import io.millrace.cli.common.Output;
import io.millrace.client.admin.Admin;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Polls the brokers, and shows the rates between each two polls: in place on a terminal, and else one after another. */
@Command(name = "top", description = "Shows the busiest topics, clients and shards, live.")
public final class TopCommand implements Callable<Integer> {
    private static final double MIN_INTERVAL_SECONDS = 0.1;
    private static final double MAX_INTERVAL_SECONDS = 3600;
    private static final int DEFAULT_LIMIT = 10;

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Option(names = "--interval", paramLabel = "SECONDS", description = "The time between reports. Default: 2.")
    private double intervalSeconds = 2;

    @Option(
            names = {"--iterations", "-n"},
            paramLabel = "COUNT",
            description = "Stop after so many reports.")
    private long iterations = Long.MAX_VALUE;

    @Option(
            names = "--limit",
            paramLabel = "ROWS",
            description = "The most topics, clients and shards to list. Default: what fits the terminal, or else 10.")
    private @Nullable Integer limit;

    @Mixin
    private JsonOption json = new JsonOption();

    /** Waits for the next poll, and returns true if the user has quit. */
    private interface Pause {
        boolean awaitQuit(long waitMs) throws IOException, InterruptedException;
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        require(
                intervalSeconds >= MIN_INTERVAL_SECONDS && intervalSeconds <= MAX_INTERVAL_SECONDS,
                "--interval must be from 0.1 to 3600 seconds");
        require(iterations > 0, "--iterations must be at least 1");
        require(limit == null || limit > 0, "--limit must be at least 1");
        try (Admin admin = cluster.admin()) {
            var poller = new LoadPoller(admin);
            List<LoadSample> first = poller.poll();
            TopReport last = Screen.isAvailable() && !json.isChosen()
                    ? showLive(poller, first)
                    : repeat(poller, first, this::print, TopCommand::sleep);
            require(
                    last == null || last.brokers().stream().anyMatch(broker -> broker.state() == LoadSample.State.UP),
                    "No broker has reported its load");
        }
        return 0;
    }

    private @Nullable TopReport showLive(LoadPoller poller, List<LoadSample> first)
            throws IOException, InterruptedException {
        TopReport last;
        try (Screen screen = Screen.open()) {
            screen.draw(rows -> List.of(new TopTables.Line("Measuring. Press q to quit.", false)));
            last = repeat(
                    poller,
                    first,
                    report -> screen.draw(
                            rows -> TopTables.lines(limit == null ? report : report.limitedTo(limit), rows)),
                    screen::awaitQuit);
        }
        if (last != null) {
            print(last); // The screen has gone, and the last report with it.
        }
        return last;
    }

    /** Returns the last report, or null if the user has quit. */
    private @Nullable TopReport repeat(LoadPoller poller, List<LoadSample> first, Consumer<TopReport> show, Pause pause)
            throws IOException, InterruptedException {
        List<LoadSample> before = first;
        TopReport report = null;
        long polledNs = System.nanoTime();
        for (long done = 0; done < iterations; done++) {
            long spentMs = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - polledNs);
            if (pause.awaitQuit(Math.max(0, Math.round(intervalSeconds * 1000) - spentMs))) {
                return null;
            }
            polledNs = System.nanoTime();
            List<LoadSample> after = poller.poll();
            report = RateCalculator.between(before, after, System.currentTimeMillis());
            show.accept(report);
            before = after;
        }
        return report;
    }

    private void print(TopReport whole) {
        TopReport report = whole.limitedTo(limit == null ? DEFAULT_LIMIT : limit);
        if (json.isChosen()) {
            Output.println(JsonOutput.oneLine(report));
        } else {
            TopTables.lines(report, Integer.MAX_VALUE).forEach(line -> Output.write(line.text() + "\n"));
            Output.println("");
        }
    }

    private static boolean sleep(long waitMs) throws InterruptedException {
        Thread.sleep(waitMs);
        return false;
    }
}
