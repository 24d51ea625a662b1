package io.millrace.cli.groups;

import io.millrace.client.admin.Admin;
import io.millrace.v1.GroupListing;
import java.util.List;
import java.util.Locale;

/** Which groups a tool is for. */
enum GroupKind {
    CONSUMER,
    SHARE;

    /** As in "a share group". */
    String noun() {
        return name().toLowerCase(Locale.ROOT) + " group";
    }

    /** Whether the tool acts on a group that is named. kafka-consumer-groups.sh does on Kafka Connect's, too. */
    boolean covers(GroupListing group) {
        return group.getShare() == (this == SHARE);
    }

    String notCovered(String group) {
        return "Group '" + group + "' is not a " + noun() + ".";
    }

    /** Sorted by id. */
    List<GroupListing> list(Admin admin) {
        return admin.groups().list().join().stream()
                .filter(this == SHARE ? GroupListing::getShare : GroupLabels::isOfConsumers)
                .toList();
    }

    List<String> ids(Admin admin) {
        return list(admin).stream().map(GroupListing::getGroupId).toList();
    }
}
