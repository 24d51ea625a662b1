package io.millrace.node.diagnostics;

import io.millrace.common.Uuids;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ClusterLink;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Topic;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * A cluster image as text. It names each kind of record that it shows, so that a new kind cannot leak a secret: brokers'
 * configs are left to {@link SettingsReport}, and of a SCRAM credential there is only its user. The most telling come
 * first, since the end of a large image is cut off.
 */
final class MetadataReport {
    private MetadataReport() {}

    static void write(ClusterImage image, BoundedText out) {
        if (image.version() == 0) {
            out.omit("The node has no metadata: it has not reached a quorum since it started");
            return;
        }
        out.add("Image version " + image.version() + ", with " + image.topics().size() + " topics and "
                + image.partitionCount() + " partitions");
        out.add("Controller " + image.controllerId() + ", in epoch " + image.controllerEpoch());
        out.add("Rebalance: " + image.rebalanceState());
        out.add("# Brokers");
        image.brokers().forEach(broker -> out.add(broker.toString()));
        out.add("# Partitions that are offline, under-replicated or being reassigned");
        writePartitions(image, MetadataReport::isUnsettled, out);
        out.add("# Topics");
        for (Topic topic : image.topics()) {
            out.add(topic.name() + " id=" + Uuids.format(topic.id()) + " partitions=" + topic.partitionCount()
                    + " configs=" + new TreeMap<>(topic.configs()));
        }
        out.add("# Links");
        for (ClusterLink link : image.links().all()) {
            // A link's settings leave the source's config out of their text.
            out.add(link.name() + " " + link.settings());
            image.links().topicsOf(link.id()).forEach(topic -> out.add(topic.toString()));
        }
        out.add("# Groups' configs");
        image.configuredGroups().forEach(group -> out.add(group.name() + " " + new TreeMap<>(image.configs(group))));
        out.add("# SCRAM users");
        image.access().credentials().keySet().forEach(user -> out.add(user.toString()));
        out.add("# Quotas");
        image.access().quotas().forEach((entity, quotas) -> out.add(entity + " " + quotas));
        out.add("# ACLs");
        image.access().acls().all().forEach(acl -> out.add(acl.toString()));
        out.add("# Other partitions");
        writePartitions(image, partition -> !isUnsettled(partition), out);
    }

    private static void writePartitions(ClusterImage image, Predicate<Partition> filter, BoundedText out) {
        for (Topic topic : image.topics()) {
            int index = 0;
            for (Partition partition : topic.partitions()) {
                if (filter.test(partition)) {
                    out.add(topic.name() + "-" + index + " " + partition);
                }
                index++;
            }
        }
    }

    private static boolean isUnsettled(Partition partition) {
        return !partition.hasLeader() || partition.isUnderReplicated() || partition.reassignment() != null;
    }
}
