package io.millrace.metadata.controller;

import static java.util.Objects.requireNonNull;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import java.util.LinkedHashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Automatically elects preferred replicas that have stayed in the ISR from one check to the next. */
final class PreferredLeaderElection {
    private static final Logger LOG = LoggerFactory.getLogger(PreferredLeaderElection.class);
    private static final int MAX_PER_CHECK = 10_000;

    private final DecisionQueue decisions;

    /** The partitions that the last check found ready for election, with their partition epochs at that time. */
    private Map<PartitionId, Integer> ready = Map.of();

    PreferredLeaderElection(DecisionQueue decisions) {
        this.decisions = decisions;
    }

    void check(ClusterImage image) {
        Map<PartitionId, Integer> earlier = ready;
        decisions.offer(draft -> {
            int before = draft.size();
            earlier.forEach((id, partitionEpoch) -> {
                Partition partition = draft.image().partition(id);
                if (partition != null
                        && partition.partitionEpoch() == partitionEpoch
                        && isReady(partition, draft.image())) {
                    draft.edit(
                            id, edit -> edit.electIfInSync(partition.replicas().get(0)));
                }
            });
            int returned = draft.size() - before;
            return () -> {
                if (returned > 0) {
                    LOG.info("{} partition(s) have their preferred leader again", returned);
                }
            };
        });
        ready = new LinkedHashMap<>();
        for (Topic topic : image.topics()) {
            int index = 0;
            for (Partition partition : topic.partitions()) {
                if (ready.size() < MAX_PER_CHECK && isReady(partition, image)) {
                    ready.put(new PartitionId(topic.id(), index), partition.partitionEpoch());
                }
                index++;
            }
        }
    }

    private static boolean isReady(Partition partition, ClusterImage image) {
        int preferred = partition.replicas().get(0);
        return partition.leader() != preferred
                && partition.reassignment() == null
                && partition.isr().contains(preferred)
                && !requireNonNull(image.broker(preferred)).draining();
    }
}
