package io.millrace.core.groups;

import com.google.protobuf.ByteString;
import io.millrace.core.coordinator.Alarm;
import io.millrace.core.coordinator.Journal;
import io.millrace.core.settings.Text;
import io.millrace.metadata.Outcome;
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
 * The rebalances of a classic group. First all members join; then one of them, the leader, assigns, and all fetch
 * their assignments. Either step goes on without those that miss its deadline.
 */
final class ClassicRounds {
    private static final Logger LOG = LoggerFactory.getLogger(ClassicRounds.class);

    private final String groupId;
    private final Journal journal;
    private final ClassicRoster roster;
    private final int gatheringMs;
    private final Alarm deadline;

    /** The first members of an empty group wait for others, to spare them a rebalance each. */
    private final Alarm gathering;

    private final Set<ClassicMember> unsynced = new HashSet<>();
    private GroupState state = GroupState.EMPTY;
    private Generation generation;

    ClassicRounds(String groupId, Journal journal, ClassicRoster roster, int gatheringMs) {
        this.groupId = groupId;
        this.journal = journal;
        this.roster = roster;
        this.gatheringMs = gatheringMs;
        this.deadline = journal.alarm(this::onDeadline);
        this.gathering = journal.alarm(this::proceed);
        this.generation = new Generation(0, "", "", "", journal.timeMs());
    }

    GroupState state() {
        return state;
    }

    Generation generation() {
        return generation;
    }

    void restore(Generation stored) {
        generation = stored;
        state = roster.isEmpty() ? GroupState.EMPTY : GroupState.STABLE;
    }

    /** Has the member wait for the next generation, and starts a rebalance if none is under way. */
    void join(ClassicMember member, boolean isNew, Consumer<Outcome<Joined>> answer) {
        member.awaitJoin(answer);
        if (gatheringMs > 0 && isNew && (state == GroupState.EMPTY || gathering.isSet())) {
            gathering.set(gatheringMs);
        }
        rebalance();
    }

    void rebalance() {
        if (state != GroupState.PREPARING_REBALANCE) {
            state = GroupState.PREPARING_REBALANCE;
            unsynced.clear();
            roster.all().forEach(member -> member.answerSync(ClassicCalls.rebalancing()));
            deadline.set(roster.rebalanceTimeoutMs());
        }
        proceed();
    }

    /** Begins the next generation if nobody is awaited. */
    void proceed() {
        if (state == GroupState.PREPARING_REBALANCE
                && (roster.isEmpty() || (!gathering.isSet() && roster.haveAllJoined()))) {
            beginGeneration();
        }
    }

    void sync(ClassicMember member, Map<String, ByteString> assignments, Consumer<Outcome<Synced>> answer) {
        member.awaitSync(answer);
        unsynced.remove(member);
        if (unsynced.isEmpty()) {
            deadline.clear();
        }
        if (state == GroupState.STABLE) {
            member.answerSync(synced(member));
        } else if (member.id().equals(generation.leaderId())) {
            state = GroupState.STABLE;
            roster.all().forEach(each -> each.assign(assignments.getOrDefault(each.id(), ByteString.EMPTY)));
            save();
            roster.all().forEach(each -> each.answerSync(synced(each)));
        }
    }

    /** A static member has come back under a new id. */
    void onReplaced(ClassicMember old, ClassicMember successor) {
        if (old.id().equals(generation.leaderId())) {
            generation = generation.ledBy(successor.id());
        }
        if (unsynced.remove(old)) {
            unsynced.add(successor);
        }
    }

    Joined placeOf(ClassicMember member, boolean skipAssignment) {
        boolean leads = member.id().equals(generation.leaderId());
        return new Joined(
                member.id(),
                generation.number(),
                generation.protocolType(),
                generation.protocol(),
                generation.leaderId(),
                leads && skipAssignment,
                leads
                        ? roster.all().stream()
                                .map(each -> each.describe(generation.protocol(), false))
                                .toList()
                        : List.of());
    }

    void stop() {
        gathering.clear();
        deadline.clear();
    }

    void save() {
        journal.write(groupId, Stream.of(ClassicRecords.of(groupId, generation, roster.all())));
    }

    private void onDeadline() {
        gathering.clear();
        if (state != GroupState.PREPARING_REBALANCE) {
            unsynced.forEach(member -> roster.remove(member, Group.unknownMember()));
            rebalance();
            return;
        }
        // A static member keeps its place until its session ends.
        roster.all().stream()
                .filter(member -> !member.isJoining() && member.instanceId() == null)
                .toList()
                .forEach(member -> roster.remove(member, Group.unknownMember()));
        if (roster.isEmpty() || roster.all().stream().anyMatch(ClassicMember::isJoining)) {
            beginGeneration();
        } else {
            deadline.set(Math.max(roster.rebalanceTimeoutMs(), TimeUnit.SECONDS.toMillis(1)));
        }
    }

    private void beginGeneration() {
        stop();
        Optional<ClassicMember> leader = Stream.concat(
                        Stream.ofNullable(roster.byId(generation.leaderId())), roster.all().stream())
                .filter(ClassicMember::isJoining)
                .findFirst();
        generation = new Generation(
                generation.number() + 1,
                leader.map(member -> member.request().protocolType()).orElse(generation.protocolType()),
                roster.electProtocol(),
                leader.map(ClassicMember::id).orElse(""),
                journal.timeMs());
        LOG.info(
                "Group {} is in generation {}, with {} member(s)",
                Text.quote(groupId),
                generation.number(),
                roster.all().size());
        if (leader.isEmpty()) {
            state = GroupState.EMPTY;
            save();
            return;
        }
        state = GroupState.COMPLETING_REBALANCE;
        roster.all().stream().filter(ClassicMember::isJoining).forEach(unsynced::add);
        deadline.set(roster.rebalanceTimeoutMs());
        roster.all().forEach(member -> member.answerJoin(Outcome.ok(placeOf(member, false))));
    }

    private Outcome<Synced> synced(ClassicMember member) {
        return Outcome.ok(new Synced(generation.protocolType(), generation.protocol(), member.assignment()));
    }
}
