package io.millrace.core.admin;

import io.millrace.core.security.Permissions;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.PartitionReassignment;
import io.millrace.metadata.proto.BalanceReport;
import io.millrace.storage.TopicPartition;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What the balancer would reassign next. Topics that the caller may not describe are counted, but not named.
 *
 * @param enabled whether the balancer is enabled
 * @param rebalancing whether a rebalance of replica and leader counts is in progress
 * @param stepCount includes the steps that are left out of {@code steps}
 * @param partial whether more reassignments would follow these
 * @param holds one sentence for each thing that the balancer is holding back
 */
public record BalancePlan(
        boolean enabled, boolean rebalancing, List<Step> steps, int stepCount, boolean partial, List<String> holds) {
    /** A hold may end in a partition as an example, such as " (orders-3 and 5 more)." */
    private static final Pattern EXAMPLE = Pattern.compile(" \\((\\S+)-\\d+(?: and \\d+ more)?\\)\\.$");

    /** One reassignment, and how many bytes it copies. */
    public record Step(TopicPartition partition, PartitionReassignment reassignment, long bytes) {}

    static BalancePlan of(BalanceReport report, Permissions permissions) {
        List<Step> steps = report.getMovesList().stream()
                .filter(planned -> permissions.seesTopic(planned.getName().getTopic()))
                .map(planned -> new Step(
                        new TopicPartition(
                                planned.getName().getTopic(), planned.getName().getPartition()),
                        MetadataProtos.reassignment(planned.getMove()),
                        planned.getBytes()))
                .toList();
        List<String> holds = report.getHoldsList().stream()
                .map(hold -> withoutHiddenExample(hold, permissions))
                .toList();
        return new BalancePlan(
                report.getEnabled(), report.getEvening(), steps, report.getMovesCount(), report.getPartial(), holds);
    }

    private static String withoutHiddenExample(String hold, Permissions permissions) {
        Matcher example = EXAMPLE.matcher(hold);
        return example.find() && !permissions.seesTopic(example.group(1)) ? example.replaceFirst(".") : hold;
    }
}
