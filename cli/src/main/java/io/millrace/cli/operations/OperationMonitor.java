package io.millrace.cli.operations;

import static java.util.stream.Collectors.toSet;

import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.Progress;
import io.millrace.client.MillraceException;
import io.millrace.v1.BrokerShare;
import io.millrace.v1.DescribeBalanceResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;

/** Polls an operation that the cluster runs by itself, and reports changes in its progress on standard error. */
final class OperationMonitor {
    private static final Duration SHORTEST_PAUSE = Duration.ofMillis(250);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(5);

    /** Polling a large cluster is costly, and should take at most a fifth of the time. */
    private static final int PAUSE_TO_POLL_RATIO = 4;

    private final String work;
    private Duration pollTime = Duration.ZERO;
    private String lastProgress = "";
    private List<String> lastObstacles = List.of();
    private String lastProblem = "";
    private long heldUpSinceNs;

    /** {@code work} names the operation in messages, as in "The drain". */
    OperationMonitor(String work) {
        this.work = work;
    }

    /** The client has tried other brokers for its whole time-out before this fails. */
    <T> T poll(Supplier<CompletableFuture<T>> question) {
        long startNs = System.nanoTime();
        try {
            return question.get().join();
        } catch (CompletionException e) {
            if (CommandErrors.is(e, MillraceException.TIMED_OUT)
                    || CommandErrors.is(e, MillraceException.NO_ANSWER)
                    || CommandErrors.is(e, "BROKER_NOT_AVAILABLE")) {
                throw new CommandFailure(CommandErrors.sentence(
                                String.valueOf(CommandErrors.unwrap(e).getMessage())) + " " + work
                        + " is not over; run this command again to follow it.");
            }
            throw e;
        } finally {
            pollTime = pollTime.plusNanos(System.nanoTime() - startNs);
        }
    }

    void pause() {
        long pauseMs = Math.max(SHORTEST_PAUSE.toMillis(), pollTime.toMillis() * PAUSE_TO_POLL_RATIO);
        pollTime = Duration.ZERO;
        try {
            Thread.sleep(Math.min(pauseMs, LONGEST_PAUSE.toMillis()));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CommandFailure("Interrupted. " + work + " goes on.");
        }
    }

    /** A bar on a terminal, and otherwise a line whenever the text changes. */
    void progress(long done, long total, String text) {
        if (!Progress.drawBar(done, total, text) && !text.equals(lastProgress)) {
            CommandErrors.report(text);
        }
        lastProgress = text;
    }

    /** Reports a problem when it is new, and says for how long there has been one. An empty text is none. */
    Duration heldUpFor(String problem) {
        if (lastProblem.isEmpty()) {
            heldUpSinceNs = System.nanoTime();
            if (!problem.isEmpty()) {
                CommandErrors.report("Held up: " + problem);
            }
        }
        lastProblem = problem;
        return problem.isEmpty() ? Duration.ZERO : Duration.ofNanos(System.nanoTime() - heldUpSinceNs);
    }

    void reportObstacles(DescribeBalanceResponse plan) {
        var reportObstacles = new ArrayList<>(plan.getHoldsList());
        Set<Integer> down = plan.getBrokersList().stream()
                .filter(BrokerShare::getFenced)
                .map(BrokerShare::getId)
                .collect(toSet());
        List<Integer> awaited = plan.getUnderWayList().stream()
                .flatMap(move -> move.getToList().stream()
                        .filter(id -> !move.getFromList().contains(id)))
                .filter(down::contains)
                .distinct()
                .sorted()
                .toList();
        if (!awaited.isEmpty()) {
            reportObstacles.add("Replicas cannot be copied to what is down: " + ReportText.brokers(awaited) + ".");
        }
        reportObstacles.stream()
                .filter(each -> !lastObstacles.contains(each))
                .limit(ReportText.MAX_LISTED)
                .forEach(each -> CommandErrors.report("Held back: " + each));
        lastObstacles = reportObstacles;
    }
}
