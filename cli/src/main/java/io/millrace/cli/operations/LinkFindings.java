package io.millrace.cli.operations;

import io.millrace.v1.LinkDescription;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Stream;

/** The doctor's findings on links to other clusters. */
final class LinkFindings {
    /** As in the alert. */
    private static final Duration MAX_LAG = Duration.ofMinutes(5);

    private LinkFindings() {}

    static Optional<Finding> of(LinkDescription link) {
        String status = "millrace link status " + link.getName();
        if (link.getProblemCount() > 0) {
            String first = Stream.concat(
                            link.getProblemsList().stream(),
                            link.getTopicsList().stream()
                                    .filter(topic -> !topic.getProblem().isEmpty())
                                    .map(topic -> topic.getName() + ": " + topic.getProblem()))
                    .findFirst()
                    .orElse("");
            return Optional.of(new Finding(
                    Finding.Kind.LINK,
                    ("Link " + link.getName() + " has " + ReportText.count(link.getProblemCount(), "problem") + ". "
                                    + first)
                            .strip(),
                    "For all of them, run: " + status));
        }
        Duration lag = Duration.ofMillis(link.getLagMs());
        return lag.compareTo(MAX_LAG) <= 0
                ? Optional.empty()
                : Optional.of(new Finding(
                        Finding.Kind.LINK_LAG,
                        "Link " + link.getName() + " has been behind its source for "
                                + ReportText.count(lag.toMinutes(), "minute") + ", now by "
                                + ReportText.count(link.getLagRecords(), "record") + ".",
                        link.getPaused()
                                ? "It is paused. Run: millrace link resume " + link.getName()
                                : "Raise its throttle if it has one, and watch the lag with: " + status));
    }
}
