package io.millrace.client.consumer;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.grpc.Deadline;
import io.millrace.client.GroupMembership;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.ClusterLink;
import io.millrace.client.internal.Futures;
import io.millrace.client.internal.Log;
import java.util.Collections;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Decides which partitions are read, by the group's word or the application's, and commits for them. Belongs to the polling thread. */
final class Subscription {
    private static final RebalanceListener NOBODY = new RebalanceListener() {};

    private final ClusterLink link;
    private final ConsumerSettings settings;
    private final Cursors cursors;
    private final Committer committer;
    private final Doorbell doorbell;
    private @Nullable Membership membership;
    private RebalanceListener listener = NOBODY;
    private long lastAutoCommitNs = System.nanoTime();
    private CompletableFuture<?> autoCommit = completedFuture(true);

    Subscription(ClusterLink link, ConsumerSettings settings, Cursors cursors, Committer committer, Doorbell doorbell) {
        this.link = link;
        this.settings = settings;
        this.cursors = cursors;
        this.committer = committer;
        this.doorbell = doorbell;
    }

    void subscribe(Membership.Interest interest, RebalanceListener newListener) {
        requireGroup();
        if (membership == null && !cursors.all().isEmpty()) {
            throw new IllegalStateException("The consumer has assigned itself partitions; unsubscribe first");
        }
        listener = newListener;
        if (membership == null) {
            membership = new Membership(link, settings, doorbell, interest);
        } else {
            membership.setInterest(interest);
        }
    }

    void assign(Set<TopicPartition> partitions) {
        if (membership != null) {
            throw new IllegalStateException("The consumer is subscribed; unsubscribe first");
        }
        var dropped = new HashSet<>(cursors.partitions());
        dropped.removeAll(partitions);
        if (!dropped.isEmpty()) {
            commitByItself();
            cursors.remove(dropped);
        }
        cursors.add(partitions.stream()
                .filter(partition -> cursors.find(partition) == null)
                .collect(Collectors.toMap(partition -> partition, partition -> "")));
    }

    /** Gives up every partition, and leaves the group. */
    void end(boolean isForGood, Deadline deadline) {
        Membership leaving = membership;
        try {
            if (leaving != null && leaving.isDropped()) {
                lose();
            } else {
                revoke(cursors.partitions(), deadline);
            }
        } finally {
            // A commit that came after the leave would be refused.
            Futures.awaitEnd(committer.afterPending(() -> completedFuture(true)), deadline);
            membership = null;
            listener = NOBODY;
            if (leaving != null) {
                boolean mayBeKnown =
                        !leaving.identity().memberId().isEmpty() || link.view().home() != null;
                Futures.awaitEnd(leaving.leave(isForGood), mayBeKnown ? deadline : Deadline.after(0, MILLISECONDS));
            }
        }
    }

    void setPolling(boolean isPolling) {
        if (membership != null) {
            membership.setPolling(isPolling);
        } else if (isPolling && cursors.all().isEmpty()) {
            throw new IllegalStateException("There is nothing to poll; subscribe or assign first");
        }
    }

    /** Acts on the group's news, and commits if that is due. Returns the nanoseconds until the next commit. */
    long update() {
        if (membership != null) {
            follow(membership);
        }
        if (!settings.commitsByItself()) {
            return Long.MAX_VALUE;
        }
        long intervalNs = MILLISECONDS.toNanos(Math.max(1, settings.commitIntervalMs()));
        if (System.nanoTime() - lastAutoCommitNs >= intervalNs) {
            lastAutoCommitNs = System.nanoTime();
            if (autoCommit.isDone()) {
                commitByItself();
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

    private void follow(Membership member) {
        Membership.News news = member.takeNews();
        if (news instanceof Membership.Dropped dropped) {
            lose();
            if (dropped.cause() != null) {
                throw dropped.cause();
            }
        } else if (news instanceof Membership.Assigned assigned) {
            takeUp(member, assigned.partitions());
        }
        member.join();
    }

    private void takeUp(Membership member, Map<TopicPartition, String> assignment) {
        Set<TopicPartition> revoked = cursors.all().stream()
                .filter(cursor -> !cursor.topicId.equals(assignment.get(cursor.partition)))
                .map(cursor -> cursor.partition)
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
            gained.keySet().removeAll(cursors.partitions());
            cursors.add(gained);
            listener.onPartitionsAssigned(Collections.unmodifiableSet(gained.keySet()));
            isDone = true;
        } finally {
            if (!isDone) {
                cursors.remove(gained.keySet());
                member.repeatNews();
            }
        }
    }

    private void revoke(Set<TopicPartition> partitions, Deadline deadline) {
        try {
            commitByItself();
            if (!partitions.isEmpty()) {
                listener.onPartitionsRevoked(Collections.unmodifiableSet(partitions));
            }
        } finally {
            // The next reader starts from whatever is stored when these are let go.
            Futures.awaitEnd(committer.afterPending(() -> completedFuture(true)), deadline);
            cursors.remove(partitions);
        }
    }

    private void lose() {
        Set<TopicPartition> lost = cursors.partitions();
        cursors.remove(lost);
        if (!lost.isEmpty()) {
            listener.onPartitionsLost(lost);
        }
    }

    private void commitByItself() {
        if (settings.commitsByItself()) {
            autoCommit = commit(cursors.positions()).whenComplete((stored, failure) -> {
                if (failure != null) {
                    Log.warn("An automatic commit failed, so records may be read again: "
                            + Futures.failureOf(failure).getMessage());
                }
            });
        }
    }
}
