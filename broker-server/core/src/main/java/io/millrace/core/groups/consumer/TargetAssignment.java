package io.millrace.core.groups.consumer;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.CoordinatorLog;
import io.millrace.core.groups.assignors.MemberSubscription;
import io.millrace.core.groups.assignors.ServerAssignor;
import io.millrace.core.groups.common.Group;
import io.millrace.core.security.Authorizer;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;

/** Computes the target assignment of a consumer group (KIP-848): the partitions that each member is meant to have. */
final class TargetAssignment {
    /** The assignors' working memory for each pair of member and topic. They may use an eighth of the heap. */
    private static final int HEAP_BYTES_PER_SUBSCRIBED_TOPIC = 128;

    private static final long MAX_SUBSCRIBED_TOPICS =
            Math.min(2_000_000, Runtime.getRuntime().maxMemory() / 8 / HEAP_BYTES_PER_SUBSCRIBED_TOPIC);

    private final CoordinatorLog log;
    private final RegexMatches matches;
    private final ConsumerMembers members;
    private final String defaultAssignor;
    private final Authorizer authorizer;

    /** A cache, since members mostly share a subscription, and resolving a pattern is costly. */
    private final Map<ConsumerSubscription, List<Topic>> resolved = new HashMap<>();

    private Map<UUID, Integer> partitionCounts = Map.of();
    private boolean membersChanged = true;
    private boolean topicsChanged;
    private Outcome<Done> room = Done.OK;

    TargetAssignment(ConsumerMembers members, CoordinatorLog log, String defaultAssignor, Authorizer authorizer) {
        this.log = log;
        this.matches = new RegexMatches(log, this::forgetTopics);
        this.authorizer = authorizer;
        this.members = members;
        this.defaultAssignor = defaultAssignor;
    }

    void onMembersChanged() {
        membersChanged = true;
    }

    void onTopicsChanged() {
        matches.onTopicsChanged();
        forgetTopics();
    }

    /** Whether members or topics have changed since the last assignment. */
    boolean isPending() {
        return membersChanged || topicsChanged;
    }

    /** A refusal if the last {@link #update} could not assign for lack of memory. */
    Outcome<Done> room() {
        return room;
    }

    /** The assignor that most members prefer. */
    String assignor() {
        var votes = new TreeMap<String, Integer>();
        for (ConsumerMember member : members.all()) {
            Optional.ofNullable(member.metadata().subscription().assignor())
                    .ifPresent(name -> votes.merge(name, 1, Integer::sum));
        }
        return votes.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .orElse(defaultAssignor);
    }

    /**
     * The subscribed topics that exist, repeated for each distinct subscription. Empty while a pattern is being
     * matched.
     */
    Optional<List<Topic>> subscribedTopics(ClusterImage image) {
        Set<ConsumerSubscription> current = members.all().stream()
                .map(member -> member.metadata().subscription())
                .collect(Collectors.toSet());
        resolved.keySet().retainAll(current);
        Set<String> patterns = current.stream()
                .map(ConsumerSubscription::pattern)
                .filter(pattern -> !pattern.isEmpty())
                .collect(Collectors.toSet());
        return matches.update(patterns, () -> checkRoomToMatch().isOk())
                ? Optional.of(current.stream()
                        .flatMap(subscription -> topicsOf(subscription, image).stream())
                        .toList())
                : Optional.empty();
    }

    /** Frees what is kept for a group that has no members left. */
    void clear() {
        resolved.clear();
        matches.clear();
    }

    /** Runs the assignor if members or topics have changed. Returns whether any member's target changed. */
    boolean update(ClusterImage image) {
        if (!isPending()) {
            return false;
        }
        Optional<List<Topic>> topics = subscribedTopics(image);
        if (topics.isEmpty()) {
            room = checkRoomToMatch();
            return false;
        }
        var counts = new HashMap<UUID, Integer>();
        topics.get().forEach(topic -> counts.put(topic.id(), topic.partitionCount()));
        boolean isDue = membersChanged || !counts.equals(partitionCounts);
        room = isDue ? checkRoom(counts.values(), image) : Done.OK;
        if (!room.isOk()) {
            return false;
        }
        partitionCounts = counts;
        membersChanged = false;
        topicsChanged = false;
        return isDue && assign(image);
    }

    private Outcome<Done> checkRoom(Collection<Integer> counts, ClusterImage image) {
        long subscribed = 0;
        long morePartitions = counts.stream().mapToLong(count -> count).sum();
        for (ConsumerMember member : members.all()) {
            subscribed += topicsOf(member.metadata().subscription(), image).size();
            morePartitions -= member.assignment().target().size();
        }
        return checkRoom(subscribed, morePartitions * CurrentAssignment.HEAP_BYTES_PER_PARTITION);
    }

    private Outcome<Done> checkRoomToMatch() {
        return checkRoom(matches.count(), 1);
    }

    private Outcome<Done> checkRoom(long subscribedTopics, long moreBytes) {
        return subscribedTopics > MAX_SUBSCRIBED_TOPICS
                ? Outcome.refused(
                        ErrorCode.GROUP_MAX_SIZE_REACHED,
                        "The members have " + subscribedTopics
                                + " topic subscriptions in all, and the heap has room to assign "
                                + MAX_SUBSCRIBED_TOPICS + ".")
                : Group.checkGrowth(log, moreBytes);
    }

    private void forgetTopics() {
        topicsChanged = true;
        resolved.clear();
    }

    private boolean assign(ClusterImage image) {
        List<ConsumerMember> sorted = members.all().stream()
                .sorted(Comparator.comparing(ConsumerMember::sortKey).thenComparing(ConsumerMember::id))
                .toList();
        List<Set<PartitionId>> assignments = ServerAssignor.named(assignor())
                .assign(sorted.stream()
                        .map(member -> new MemberSubscription(
                                topicsOf(member.metadata().subscription(), image),
                                member.assignment().target()))
                        .toList());
        boolean changed = false;
        for (int i = 0; i < sorted.size(); i++) {
            ConsumerMember member = sorted.get(i);
            if (!assignments.get(i).equals(member.assignment().target())) {
                member.assignment().setTarget(assignments.get(i));
                members.markUnsaved(member);
                changed = true;
            }
        }
        return changed;
    }

    private List<Topic> topicsOf(ConsumerSubscription subscription, ClusterImage image) {
        return resolved.computeIfAbsent(subscription, key -> key.resolve(matches.of(key.pattern()), image, authorizer));
    }
}
