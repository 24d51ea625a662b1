package io.millrace.core.admin;

import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.PartitionReassignment;
import io.millrace.metadata.proto.BalanceReport;
import io.millrace.storage.TopicPartition;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What the controller would move next.
 *
 * @param enabled whether the balancer is switched on
 * @param rebalancing whether the controller is evening out counts now
 * @param partial whether more moves would follow these
 * @param holds a sentence for each thing that is held back
 */
public record BalancePlan(boolean enabled, boolean rebalancing, List<Step> moves, boolean partial, List<String> holds) {
    private static final Pattern EXAMPLE = Pattern.compile(" \\((\\S+)-\\d+(?: and \\d+ more)?\\)\\.$");

    /** One move, and how many bytes it copies. */
    public record Step(TopicPartition partition, PartitionReassignment reassignment, long bytes) {}

    /** The holds, without the example that one ends in if its topic is not to be shown. */
    public List<String> visibleHolds(Predicate<String> isShownTopic) {
        return holds.stream()
                .map(hold -> {
                    Matcher example = EXAMPLE.matcher(hold);
                    return example.find() && !isShownTopic.test(example.group(1)) ? example.replaceFirst(".") : hold;
                })
                .toList();
    }

    static BalancePlan of(BalanceReport report) {
        List<Step> moves = report.getMovesList().stream()
                .map(planned -> new Step(
                        new TopicPartition(
                                planned.getName().getTopic(), planned.getName().getPartition()),
                        MetadataProtos.reassignment(planned.getMove()),
                        planned.getBytes()))
                .toList();
        return new BalancePlan(
                report.getEnabled(), report.getEvening(), moves, report.getPartial(), report.getHoldsList());
    }
}
