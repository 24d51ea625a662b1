package io.millrace.client.consumer;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.grpc.Deadline;
import io.millrace.client.GroupMembership;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.ClientFutures;
import io.millrace.client.internal.ClientLog;
import io.millrace.client.internal.ClusterClient;
import java.util.Collections;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Applies the group's assignment or a manual one, calls the rebalance listener, and commits automatically. Belongs to
 * the polling thread.
 */
final class ConsumerCoordinator {
    private static final RebalanceListener NO_LISTENER = new RebalanceListener() {};

    private final ClusterClient link;
    private final ConsumerSettings settings;
    private final SubscriptionState subscriptionState;
    private final OffsetCommitter committer;
    private final PollSignal pollSignal;
    private @Nullable MembershipManager membership;
    private RebalanceListener listener = NO_LISTENER;
    private long lastAutoCommitNs = System.nanoTime();
    private CompletableFuture<?> autoCommit = completedFuture(true);

    ConsumerCoordinator(
            ClusterClient link,
            ConsumerSettings settings,
            SubscriptionState assignment,
            OffsetCommitter committer,
            PollSignal pollSignal) {
        this.link = link;
        this.settings = settings;
        this.subscriptionState = assignment;
        this.committer = committer;
        this.pollSignal = pollSignal;
    }

    void subscribe(MembershipManager.SubscribedTopics subscribedTopics, RebalanceListener newListener) {
        requireGroup();
        if (membership == null && !subscriptionState.all().isEmpty()) {
            throw new IllegalStateException("The consumer has assigned itself partitions; unsubscribe first");
        }
        listener = newListener;
        if (membership == null) {
            membership = new MembershipManager(link, settings, pollSignal, subscribedTopics);
        } else {
            membership.setSubscribedTopics(subscribedTopics);
        }
    }

    void assign(Set<TopicPartition> partitions) {
        if (membership != null) {
            throw new IllegalStateException("The consumer is subscribed; unsubscribe first");
        }
        var dropped = new HashSet<>(subscriptionState.partitions());
        dropped.removeAll(partitions);
        if (!dropped.isEmpty()) {
            maybeAutoCommit();
            subscriptionState.remove(dropped);
        }
        subscriptionState.add(partitions.stream()
                .filter(partition -> subscriptionState.find(partition) == null)
                .collect(Collectors.toMap(partition -> partition, partition -> "")));
    }

    /** Gives up every partition, and leaves the group. */
    void end(boolean isPermanent, Deadline deadline) {
        MembershipManager leaving = membership;
        try {
            if (leaving != null && leaving.isDropped()) {
                onPartitionsLost();
            } else {
                revoke(subscriptionState.partitions(), deadline);
            }
        } finally {
            // A commit that came after the leave would be refused.
            committer.awaitPending(deadline);
            membership = null;
            listener = NO_LISTENER;
            if (leaving != null) {
                boolean mayBeKnown = !leaving.identity().memberId().isEmpty()
                        || link.metadata().metadataBroker() != null;
                ClientFutures.awaitEnd(
                        leaving.leave(isPermanent), mayBeKnown ? deadline : Deadline.after(0, MILLISECONDS));
            }
        }
    }

    void setPolling(boolean isPolling) {
        if (membership != null) {
            membership.setPolling(isPolling);
        } else if (isPolling && subscriptionState.all().isEmpty()) {
            throw new IllegalStateException("There is nothing to poll; subscribe or assign first");
        }
    }

    /**
     * Handles the membership's latest event, and commits if that is due. Returns the nanoseconds until the next commit.
     */
    long update() {
        if (membership != null) {
            handleEvent(membership);
        }
        if (!settings.isAutoCommit()) {
            return Long.MAX_VALUE;
        }
        long intervalNs = MILLISECONDS.toNanos(Math.max(1, settings.commitIntervalMs()));
        if (System.nanoTime() - lastAutoCommitNs >= intervalNs) {
            lastAutoCommitNs = System.nanoTime();
            if (autoCommit.isDone()) {
                maybeAutoCommit();
            }
        }
        return intervalNs - (System.nanoTime() - lastAutoCommitNs);
    }

    CompletableFuture<Void> commit(Map<TopicPartition, OffsetAndMetadata> offsets) {
        return committer.commit(identity(), offsets);
    }

    GroupMembership identity() {
        requireGroup();
        return membership == null ? new GroupMembership(settings.groupId(), "", "", -1) : membership.identity();
    }

    void requireGroup() {
        if (!settings.hasGroup()) {
            throw new IllegalStateException("This needs a group.id");
        }
    }

    private void handleEvent(MembershipManager member) {
        MembershipManager.Event event = member.takeEvent();
        if (event instanceof MembershipManager.Dropped dropped) {
            onPartitionsLost();
            if (dropped.cause() != null) {
                throw dropped.cause();
            }
        } else if (event instanceof MembershipManager.Assigned assigned) {
            applyAssignment(member, assigned.partitions());
        }
        member.join();
    }

    private void applyAssignment(MembershipManager member, Map<TopicPartition, String> assignment) {
        Set<TopicPartition> revoked = subscriptionState.all().stream()
                .filter(assigned -> !assigned.topicId.equals(assignment.get(assigned.partition)))
                .map(assigned -> assigned.partition)
                .collect(Collectors.toCollection(TreeSet::new));
        boolean isDone = false;
        var gained = new TreeMap<TopicPartition, String>();
        try {
            try {
                if (!revoked.isEmpty()) {
                    revoke(revoked, link.apiDeadline());
                }
            } finally {
                member.holdOnly(assignment);
            }
            gained.putAll(assignment);
            gained.keySet().removeAll(subscriptionState.partitions());
            subscriptionState.add(gained);
            listener.onPartitionsAssigned(Collections.unmodifiableSet(gained.keySet()));
            isDone = true;
        } finally {
            if (!isDone) {
                subscriptionState.remove(gained.keySet());
                member.repeatAssignment();
            }
        }
    }

    private void revoke(Set<TopicPartition> partitions, Deadline deadline) {
        try {
            maybeAutoCommit();
            if (!partitions.isEmpty()) {
                listener.onPartitionsRevoked(Collections.unmodifiableSet(partitions));
            }
        } finally {
            // The next owner starts from whatever is committed when these partitions are released.
            committer.awaitPending(deadline);
            subscriptionState.remove(partitions);
        }
    }

    private void onPartitionsLost() {
        Set<TopicPartition> lost = subscriptionState.partitions();
        subscriptionState.remove(lost);
        if (!lost.isEmpty()) {
            listener.onPartitionsLost(lost);
        }
    }

    private void maybeAutoCommit() {
        if (settings.isAutoCommit()) {
            autoCommit = commit(subscriptionState.positions()).whenComplete((stored, failure) -> {
                if (failure != null) {
                    ClientLog.warn("An automatic commit failed, so records may be read again: "
                            + ClientFutures.failureOf(failure).getMessage());
                }
            });
        }
    }
}
