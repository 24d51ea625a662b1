package io.millrace.core.groups;

import com.google.protobuf.ByteString;
import io.millrace.core.coordinator.Alarm;
import io.millrace.core.coordinator.Done;
import io.millrace.core.coordinator.Entry;
import io.millrace.core.coordinator.Journal;
import io.millrace.core.settings.GroupSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.Text;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.PartitionId;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A group of the classic protocol: whom it lets in, and whose calls are still current. */
final class ClassicGroup implements Group, ClassicCalls {
    private static final Logger LOG = LoggerFactory.getLogger(ClassicGroup.class);

    private final String id;
    private final Journal journal;
    private final int maxMembers;
    private final ClassicRoster roster;
    private final ClassicRounds rounds;

    ClassicGroup(String id, Journal journal, NodeConfig config) {
        this.id = id;
        this.journal = journal;
        this.maxMembers = config.get(GroupSettings.MAX_SIZE);
        this.roster = new ClassicRoster(journal.memory());
        this.rounds = new ClassicRounds(id, journal, roster, config.get(GroupSettings.INITIAL_REBALANCE_DELAY_MS));
    }

    ClassicGroup restore(ClassicRecords.StoredGroup stored) {
        stored.members().forEach(each -> enrol(each.id(), each.request()).assign(each.assignment()));
        rounds.restore(stored.generation());
        return this;
    }

    ClassicRecords.StoredGroup snapshot() {
        return new ClassicRecords.StoredGroup(
                rounds.generation(),
                roster.all().stream()
                        .map(each -> new ClassicRecords.StoredMember(each.id(), each.request(), each.assignment()))
                        .toList());
    }

    /** Carries on from the consumer protocol. Its members rebalance, so that one of them takes the assigning over. */
    void adopt(ClassicRecords.StoredGroup guests) {
        restore(guests).resume();
        rounds.save();
        rounds.rebalance();
    }

    @Override
    public void resume() {
        roster.all().forEach(ClassicMember::renewSession);
    }

    @Override
    public void join(JoinRequest request, Consumer<Outcome<Joined>> answer) {
        boolean isNewcomer = request.memberId().isEmpty() || roster.isInvited(request.memberId());
        Outcome<ClassicMember> found = roster.find(request.memberId(), request.instanceId());
        if (!isNewcomer && !found.isOk()) {
            answer.accept(found.refusal());
            return;
        }
        ClassicMember known = isNewcomer ? roster.byInstance(request.instanceId()) : found.value();
        Outcome<Done> room = roster.hasRoomFor(request, known, maxMembers)
                ? Group.checkGrowth(
                        journal,
                        request.heapBytes()
                                - (known == null ? 0 : known.request().heapBytes()))
                : Group.full(maxMembers);
        if (!room.isOk()) {
            answer.accept(room.refusal());
        } else if (!hasProtocolType(request.protocolType()) || !roster.sharesProtocolWith(request, known)) {
            answer.accept(ClassicCalls.noCommonProtocol());
        } else if (known == null) {
            admit(request, answer);
        } else if (isNewcomer) {
            replace(known, request, answer);
        } else {
            rejoin(known, request, answer);
        }
    }

    @Override
    public void sync(SyncRequest request, Consumer<Outcome<Synced>> answer) {
        Outcome<ClassicMember> member = current(request.member());
        Generation generation = rounds.generation();
        Outcome<Done> room =
                member.flatMap(known -> checkAssignments(request.assignments().values()));
        if (!member.isOk()) {
            answer.accept(member.refusal());
        } else if (differs(request.protocolType(), generation.protocolType())
                || differs(request.protocol(), generation.protocol())) {
            answer.accept(Outcome.refused(ErrorCode.INCONSISTENT_GROUP_PROTOCOL, "The group chose another protocol."));
        } else if (rounds.state() == GroupState.PREPARING_REBALANCE) {
            answer.accept(ClassicCalls.rebalancing());
        } else if (!room.isOk()) {
            answer.accept(room.refusal());
        } else {
            rounds.sync(member.value(), request.assignments(), answer);
        }
    }

    @Override
    public Outcome<Done> heartbeat(Membership claimed) {
        return current(claimed).flatMap(member -> {
            member.renewSession();
            return rounds.state() == GroupState.PREPARING_REBALANCE ? ClassicCalls.rebalancing() : Done.OK;
        });
    }

    @Override
    public List<ErrorCode> leave(List<Membership> leavers) {
        int before = roster.all().size();
        List<ErrorCode> results = leavers.stream().map(this::remove).toList();
        if (roster.all().size() < before) {
            rounds.rebalance();
        } else {
            rounds.proceed();
        }
        return results;
    }

    @Override
    public Outcome<Done> checkCommit(Membership committer, boolean inTransaction, Collection<PartitionId> partitions) {
        // Old transactional producers cannot say which member they speak for.
        if ((committer.generation() < 0 && isEmpty()) || (committer.isNone() && inTransaction)) {
            return Done.OK;
        }
        return current(committer).flatMap(member -> {
            if (!inTransaction && rounds.state() == GroupState.COMPLETING_REBALANCE) {
                return ClassicCalls.rebalancing();
            }
            member.renewSession();
            return Done.OK;
        });
    }

    @Override
    public boolean isEmpty() {
        return roster.isEmpty();
    }

    @Override
    public long emptySinceMs() {
        return rounds.generation().sinceMs();
    }

    @Override
    public Optional<Set<String>> subscribedTopics() {
        return hasProtocolType(GroupSummary.CONSUMERS) ? roster.subscribedTopics(journal.image()) : Optional.empty();
    }

    @Override
    public GroupSummary summary() {
        return new GroupSummary(id, true, protocolType(), rounds.state());
    }

    @Override
    public GroupDescription describe() {
        boolean isStable = rounds.state() == GroupState.STABLE;
        String protocol = isStable ? rounds.generation().protocol() : "";
        return new GroupDescription.Classic(
                summary(),
                protocol,
                roster.all().stream()
                        .map(member -> member.describe(protocol, isStable))
                        .toList());
    }

    @Override
    public List<Entry> retire() {
        roster.uninviteAll();
        roster.all().forEach(member -> member.dismiss(ClassicCalls.rebalancing()));
        rounds.stop();
        return List.of(Entry.erasing(GroupKeys.classicGroup(id)));
    }

    private void admit(JoinRequest request, Consumer<Outcome<Joined>> answer) {
        String memberId = roster.uninvite(request.memberId()) ? request.memberId() : request.newMemberId();
        if (request.memberId().isEmpty() && request.instanceId() == null && request.takesIdFirst()) {
            Alarm lapse = journal.alarm(() -> leave(List.of(new Membership(memberId, null, -1))));
            lapse.set(request.sessionTimeoutMs());
            roster.invite(memberId, lapse);
            answer.accept(Outcome.ok(Joined.comeBackAs(memberId)));
        } else {
            rounds.join(enrol(memberId, request), true, answer);
        }
    }

    /** A member that merely missed its answer is given it again. The leader joins anew when topics have changed. */
    private void rejoin(ClassicMember member, JoinRequest request, Consumer<Outcome<Joined>> answer) {
        boolean mayStand = rounds.state() == GroupState.COMPLETING_REBALANCE
                || (rounds.state() == GroupState.STABLE
                        && !member.id().equals(rounds.generation().leaderId()));
        if (mayStand && member.hasSameProtocols(request)) {
            member.renewSession();
            answer.accept(Outcome.ok(rounds.placeOf(member, false)));
        } else {
            roster.update(member, request);
            rounds.join(member, false, answer);
        }
    }

    /** A static member that has restarted takes over from its old self, with no rebalance if it can. */
    private void replace(ClassicMember old, JoinRequest request, Consumer<Outcome<Joined>> answer) {
        Generation before = rounds.generation();
        roster.uninvite(request.memberId());
        roster.remove(old, Group.fencedInstance());
        ClassicMember member = enrol(request.newMemberId(), request);
        member.assign(old.assignment());
        rounds.onReplaced(old, member);
        if (rounds.state() != GroupState.STABLE || !roster.electProtocol().equals(before.protocol())) {
            rounds.join(member, false, answer);
            return;
        }
        rounds.save();
        member.renewSession();
        // An older client would assign anew if it led, to no effect. So it is told that its old self does.
        answer.accept(Outcome.ok(
                request.canSkipAssignment()
                        ? rounds.placeOf(member, true)
                        : new Joined(
                                member.id(),
                                before.number(),
                                before.protocolType(),
                                before.protocol(),
                                before.leaderId(),
                                false,
                                List.of())));
    }

    private Outcome<Done> checkAssignments(Collection<ByteString> assignments) {
        long bytes = assignments.stream().mapToLong(ByteString::size).sum();
        if (bytes == 0) {
            return Done.OK;
        }
        long before = roster.all().stream()
                .mapToLong(member -> member.assignment().size())
                .sum();
        return bytes > MAX_METADATA_BYTES ? Group.full(maxMembers) : Group.checkGrowth(journal, bytes - before);
    }

    private ClassicMember enrol(String memberId, JoinRequest request) {
        var member = new ClassicMember(memberId, request, journal, this::expel);
        roster.add(member);
        return member;
    }

    private void expel(ClassicMember member) {
        LOG.info("Member {} of group {} has gone silent, and is removed", Text.quote(member.id()), Text.quote(id));
        roster.remove(member, Group.unknownMember());
        rounds.rebalance();
    }

    private ErrorCode remove(Membership leaver) {
        if (roster.uninvite(leaver.memberId())) {
            return ErrorCode.NONE;
        }
        ClassicMember named = leaver.memberId().isEmpty() ? roster.byInstance(leaver.instanceId()) : null;
        Outcome<ClassicMember> member =
                named != null ? Outcome.ok(named) : roster.find(leaver.memberId(), leaver.instanceId());
        if (member.isOk()) {
            roster.remove(member.value(), Group.unknownMember());
        }
        return member.error();
    }

    private Outcome<ClassicMember> current(Membership claimed) {
        int generation = rounds.generation().number();
        return roster.find(claimed.memberId(), claimed.instanceId())
                .flatMap(member -> claimed.generation() == generation
                        ? Outcome.ok(member)
                        : ClassicCalls.otherGeneration(generation));
    }

    private boolean hasProtocolType(String type) {
        return isEmpty() || protocolType().equals(type);
    }

    private String protocolType() {
        return roster.all().stream()
                .findFirst()
                .map(member -> member.request().protocolType())
                .orElse(rounds.generation().protocolType());
    }

    private static boolean differs(@Nullable String given, String actual) {
        return given != null && !given.equals(actual);
    }
}
