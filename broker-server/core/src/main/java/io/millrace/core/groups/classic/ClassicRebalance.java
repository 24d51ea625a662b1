package io.millrace.core.groups.classic;

import com.google.protobuf.ByteString;
import io.millrace.common.Invariants;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.coordinator.CoordinatorLog;
import io.millrace.core.groups.common.Group;
import io.millrace.core.groups.common.GroupState;
import io.millrace.runtime.DeadlineTimer;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The state machine of a classic group. In PreparingRebalance all members join; in CompletingRebalance the leader
 * assigns and all members sync. Members that miss the rebalance timeout in either phase are removed.
 */
final class ClassicRebalance {
    private static final Logger LOG = LoggerFactory.getLogger(ClassicRebalance.class);

    private final String groupId;
    private final CoordinatorLog log;
    private final ClassicMembers members;
    private final int initialDelayMs;
    private final DeadlineTimer deadline;

    /**
     * {@code group.initial.rebalance.delay.ms}: the first members wait for others, so that they share one rebalance.
     */
    private final DeadlineTimer initialDelay;

    private final Set<ClassicMember> pendingSync = new HashSet<>();
    private GroupState state = GroupState.EMPTY;
    private Generation generation;

    ClassicRebalance(String groupId, CoordinatorLog log, ClassicMembers members, int initialDelayMs) {
        this.groupId = groupId;
        this.log = log;
        this.members = members;
        this.initialDelayMs = initialDelayMs;
        this.deadline = log.timer(this::onDeadline);
        this.initialDelay = log.timer(this::completeJoinIfReady);
        this.generation = new Generation(0, "", "", "", log.timeMs());
    }

    GroupState state() {
        return state;
    }

    Generation generation() {
        return generation;
    }

    void restore(Generation stored) {
        generation = stored;
        state = members.isEmpty() ? GroupState.EMPTY : GroupState.STABLE;
    }

    /** Makes the member wait for the next generation, and starts a rebalance if none is under way. */
    void join(ClassicMember member, boolean isNew, Consumer<Outcome<JoinResult>> answer) {
        if (LOG.isDebugEnabled()) {
            LOG.debug(
                    "{} member {} joins group {}",
                    isNew ? "New" : "Known",
                    Text.quote(member.id()),
                    Text.quote(groupId));
        }
        member.awaitJoin(answer);
        if (initialDelayMs > 0 && isNew && (state == GroupState.EMPTY || initialDelay.isSet())) {
            initialDelay.set(initialDelayMs);
        }
        start();
    }

    void start() {
        if (state != GroupState.PREPARING_REBALANCE) {
            transitionTo(GroupState.PREPARING_REBALANCE);
            pendingSync.clear();
            members.all().forEach(member -> member.answerSync(ClassicGroupProtocol.rebalanceInProgress()));
            deadline.set(members.rebalanceTimeoutMs());
        }
        completeJoinIfReady();
    }

    /** Begins the next generation if all members have joined. */
    void completeJoinIfReady() {
        if (state == GroupState.PREPARING_REBALANCE
                && (members.isEmpty() || (!initialDelay.isSet() && members.haveAllJoined()))) {
            beginGeneration();
        }
    }

    void sync(ClassicMember member, Map<String, ByteString> assignments, Consumer<Outcome<SyncResult>> answer) {
        member.awaitSync(answer);
        pendingSync.remove(member);
        if (pendingSync.isEmpty()) {
            deadline.cancel();
        }
        if (state == GroupState.STABLE) {
            member.answerSync(syncResultFor(member));
        } else if (member.id().equals(generation.leaderId())) {
            transitionTo(GroupState.STABLE);
            members.all().forEach(each -> each.assign(assignments.getOrDefault(each.id(), ByteString.EMPTY)));
            save();
            members.all().forEach(each -> each.answerSync(syncResultFor(each)));
        }
    }

    /** A static member has rejoined under a new member id. */
    void onReplaced(ClassicMember old, ClassicMember successor) {
        if (old.id().equals(generation.leaderId())) {
            generation = generation.ledBy(successor.id());
        }
        if (pendingSync.remove(old)) {
            pendingSync.add(successor);
        }
    }

    JoinResult joinResultFor(ClassicMember member, boolean skipAssignment) {
        boolean leads = member.id().equals(generation.leaderId());
        return new JoinResult(
                member.id(),
                generation.number(),
                generation.protocolType(),
                generation.protocol(),
                generation.leaderId(),
                leads && skipAssignment,
                leads
                        ? members.all().stream()
                                .map(each -> each.describe(generation.protocol(), false))
                                .toList()
                        : List.of());
    }

    void stop() {
        initialDelay.cancel();
        deadline.cancel();
    }

    void save() {
        log.write(groupId, Stream.of(ClassicRecords.of(groupId, generation, members.all())));
    }

    private void onDeadline() {
        if (LOG.isDebugEnabled()) {
            LOG.debug(
                    "Group {} has waited long enough in {}, and goes on without the members that are late",
                    Text.quote(groupId),
                    state);
        }
        initialDelay.cancel();
        if (state != GroupState.PREPARING_REBALANCE) {
            pendingSync.forEach(member -> members.remove(member, Group.unknownMember()));
            start();
            return;
        }
        // A static member stays in the group until its session expires.
        members.all().stream()
                .filter(member -> !member.isJoining() && member.instanceId() == null)
                .toList()
                .forEach(member -> members.remove(member, Group.unknownMember()));
        if (members.isEmpty() || members.all().stream().anyMatch(ClassicMember::isJoining)) {
            beginGeneration();
        } else {
            deadline.set(Math.max(members.rebalanceTimeoutMs(), TimeUnit.SECONDS.toMillis(1)));
        }
    }

    private void beginGeneration() {
        stop();
        Optional<ClassicMember> leader = Stream.concat(
                        Stream.ofNullable(members.byId(generation.leaderId())), members.all().stream())
                .filter(ClassicMember::isJoining)
                .findFirst();
        generation = new Generation(
                generation.number() + 1,
                leader.map(member -> member.request().protocolType()).orElse(generation.protocolType()),
                members.selectProtocol(),
                leader.map(ClassicMember::id).orElse(""),
                log.timeMs());
        LOG.info(
                "Group {} is in generation {}, with {} member(s)",
                Text.quote(groupId),
                generation.number(),
                members.all().size());
        if (leader.isEmpty()) {
            transitionTo(GroupState.EMPTY);
            save();
            return;
        }
        transitionTo(GroupState.COMPLETING_REBALANCE);
        members.all().stream().filter(ClassicMember::isJoining).forEach(pendingSync::add);
        deadline.set(members.rebalanceTimeoutMs());
        members.all().forEach(member -> member.answerJoin(Outcome.ok(joinResultFor(member, false))));
    }

    private void transitionTo(GroupState next) {
        boolean isLegal = switch (next) {
            case PREPARING_REBALANCE -> state != GroupState.PREPARING_REBALANCE;
            case EMPTY -> state == GroupState.PREPARING_REBALANCE && members.isEmpty();
            case COMPLETING_REBALANCE -> state == GroupState.PREPARING_REBALANCE && !members.isEmpty();
            case STABLE -> state == GroupState.COMPLETING_REBALANCE;
            default -> false;
        };
        Invariants.check(
                isLegal,
                () -> "classic group " + Text.quote(groupId) + " with "
                        + members.all().size() + " member(s) goes from " + state + " to " + next);
        if (LOG.isDebugEnabled()) {
            LOG.debug(
                    "Group {} goes from {} to {} in generation {}",
                    Text.quote(groupId),
                    state,
                    next,
                    generation.number());
        }
        state = next;
    }

    private Outcome<SyncResult> syncResultFor(ClassicMember member) {
        return Outcome.ok(new SyncResult(generation.protocolType(), generation.protocol(), member.assignment()));
    }
}
