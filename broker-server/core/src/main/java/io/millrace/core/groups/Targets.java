package io.millrace.core.groups;

import io.millrace.core.groups.assignors.Assignor;
import io.millrace.core.groups.assignors.Subscriber;
import io.millrace.core.security.Authorizer;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Works out which partitions each member of the consumer protocol is meant to have. */
final class Targets {
    private final ConsumerRoster roster;
    private final String defaultAssignor;
    private final Authorizer authorizer;

    /** Members mostly share a subscription, and matching a pattern means looking at every topic. */
    private final Map<Subscription, List<Topic>> resolved = new HashMap<>();

    private Map<UUID, Integer> partitionCounts = Map.of();
    private boolean membersChanged = true;
    private boolean topicsChanged;

    Targets(ConsumerRoster roster, String defaultAssignor, Authorizer authorizer) {
        this.authorizer = authorizer;
        this.roster = roster;
        this.defaultAssignor = defaultAssignor;
    }

    void onMembersChanged() {
        membersChanged = true;
    }

    void onTopicsChanged() {
        topicsChanged = true;
        resolved.clear();
    }

    /** The one that most members name. */
    String assignor() {
        var votes = new TreeMap<String, Integer>();
        for (ConsumerMember member : roster.all()) {
            Optional.ofNullable(member.profile().subscription().assignor())
                    .ifPresent(name -> votes.merge(name, 1, Integer::sum));
        }
        return votes.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .orElse(defaultAssignor);
    }

    /** Those that exist, each once for every different subscription. */
    Stream<Topic> subscribedTopics(ClusterImage image) {
        Set<Subscription> current = roster.all().stream()
                .map(member -> member.profile().subscription())
                .collect(Collectors.toSet());
        resolved.keySet().retainAll(current);
        return current.stream().flatMap(subscription -> topicsOf(subscription, image).stream());
    }

    /** Assigns anew if anything has changed. Returns whether some member's target did. */
    boolean update(ClusterImage image) {
        if (!membersChanged && !topicsChanged) {
            return false;
        }
        var counts = new HashMap<UUID, Integer>();
        subscribedTopics(image).forEach(topic -> counts.put(topic.id(), topic.partitionCount()));
        boolean isDue = membersChanged || !counts.equals(partitionCounts);
        partitionCounts = counts;
        membersChanged = false;
        topicsChanged = false;
        return isDue && assign(image);
    }

    private boolean assign(ClusterImage image) {
        List<ConsumerMember> members = roster.all().stream()
                .sorted(Comparator.comparing(ConsumerMember::rank).thenComparing(ConsumerMember::id))
                .toList();
        List<Set<PartitionId>> shares = Assignor.named(assignor())
                .assign(members.stream()
                        .map(member -> new Subscriber(
                                topicsOf(member.profile().subscription(), image),
                                member.holdings().target()))
                        .toList());
        boolean changed = false;
        for (int i = 0; i < members.size(); i++) {
            ConsumerMember member = members.get(i);
            if (!shares.get(i).equals(member.holdings().target())) {
                member.holdings().aimAt(shares.get(i));
                roster.touch(member);
                changed = true;
            }
        }
        return changed;
    }

    private List<Topic> topicsOf(Subscription subscription, ClusterImage image) {
        return resolved.computeIfAbsent(subscription, key -> key.resolve(image, authorizer));
    }
}
