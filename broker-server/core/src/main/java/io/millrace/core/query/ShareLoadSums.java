package io.millrace.core.query;

import io.millrace.core.survey.proto.ShareLoad;
import java.util.List;

/**
 * The loads of the share-partitions that one broker leads, by group and topic.
 *
 * @param omitted the sums beyond the bounds of a scrape
 */
public record ShareLoadSums(List<Sum> sums, int omitted) {
    /** {@code problems} counts the share-partitions that have one. */
    public record Sum(
            String groupId, String topic, long inFlight, long waiting, long deadLettersPending, int problems) {
        static Sum of(ShareLoad load) {
            return new Sum(
                    load.getGroup(),
                    load.getPlace().getTopic(),
                    load.getInFlight(),
                    load.getWaiting(),
                    load.getDeadLettersPending(),
                    load.getProblem().isEmpty() ? 0 : 1);
        }

        Sum plus(Sum other) {
            return new Sum(
                    groupId,
                    topic,
                    inFlight + other.inFlight,
                    waiting + other.waiting,
                    deadLettersPending + other.deadLettersPending,
                    problems + other.problems);
        }
    }
}
