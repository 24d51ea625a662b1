package io.millrace.metadata.controller;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.MetadataRecord.PartitionChanged;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Topic;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs, at DEBUG, each committed election with its reason, and each change of an ISR or of a partition's replicas. */
final class ChangeLogger {
    private static final Logger LOG = LoggerFactory.getLogger(ChangeLogger.class);

    private ChangeLogger() {}

    static void log(ClusterImage before, ClusterImage after, MetadataChange change) {
        if (!LOG.isDebugEnabled()) {
            return;
        }
        for (MetadataRecord record : change.records()) {
            if (record instanceof PartitionChanged changed) {
                Topic topic = after.topic(changed.id().topicId());
                Partition old = before.partition(changed.id());
                if (topic != null && old != null) {
                    log(topic.name() + "-" + changed.id().index(), old, changed.partition(), after);
                }
            }
        }
    }

    private static void log(String name, Partition old, Partition now, ClusterImage image) {
        if (old.leader() != now.leader()) {
            LOG.debug(
                    "The leader of {} changes from {} to {} in leader epoch {}: {}",
                    name,
                    old.leader(),
                    now.leader(),
                    now.leaderEpoch(),
                    reasonForElection(old, now, image));
        }
        if (!old.isr().equals(now.isr()) || !old.elr().equals(now.elr())) {
            LOG.debug(
                    "The ISR of {} changes from {} to {}, with ELR {} and minimum {}",
                    name,
                    old.isr(),
                    now.isr(),
                    now.elr(),
                    now.minIsr());
        }
        if (!old.replicas().equals(now.replicas())) {
            LOG.debug("The replicas of {} change from {} to {}", name, old.replicas(), now.replicas());
        }
    }

    private static String reasonForElection(Partition old, Partition now, ClusterImage image) {
        if (now.hasLeader() && !old.isInIsrOrElr(now.leader()) && !old.hasLeader()) {
            return "an unclean recovery chose a replica outside the ISR and the ELR";
        }
        if (!old.hasLeader()) {
            return "a replica in the ELR is back";
        }
        if (!image.isActive(old.leader())) {
            return "broker " + old.leader() + " is fenced or stopping";
        }
        if (!now.replicas().contains(old.leader())) {
            return "a reassignment has removed the leader's replica";
        }
        return now.isr().contains(old.leader())
                ? "the preferred replica is in sync"
                : "the leader's replica has reported a fault";
    }
}
