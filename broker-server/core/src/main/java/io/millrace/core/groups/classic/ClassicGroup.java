package io.millrace.core.groups.classic;

import com.google.protobuf.ByteString;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.coordinator.CoordinatorLog;
import io.millrace.core.coordinator.CoordinatorRecord;
import io.millrace.core.groups.common.Group;
import io.millrace.core.groups.common.GroupDescription;
import io.millrace.core.groups.common.GroupState;
import io.millrace.core.groups.common.GroupSummary;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.settings.GroupSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.image.PartitionId;
import io.millrace.runtime.DeadlineTimer;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A classic group: which members may join, and which requests belong to the current generation. */
final class ClassicGroup implements ClassicMemberHost, ClassicGroupProtocol {
    private static final Logger LOG = LoggerFactory.getLogger(ClassicGroup.class);

    private final String id;
    private final CoordinatorLog log;
    private final int maxMembers;
    private final ClassicMembers members;
    private final ClassicRebalance rebalance;

    ClassicGroup(String id, CoordinatorLog log, NodeConfig config) {
        this.id = id;
        this.log = log;
        this.maxMembers = config.get(GroupSettings.MAX_SIZE);
        this.members = new ClassicMembers(log.memory());
        this.rebalance = new ClassicRebalance(id, log, members, config.get(GroupSettings.INITIAL_REBALANCE_DELAY_MS));
    }

    ClassicGroup restore(ClassicGroupSnapshot stored) {
        stored.members().forEach(each -> addMember(each.id(), each.request()).assign(each.assignment()));
        rebalance.restore(stored.generation());
        return this;
    }

    ClassicGroupSnapshot snapshot() {
        return new ClassicGroupSnapshot(
                rebalance.generation(),
                members.all().stream()
                        .map(each -> new ClassicGroupSnapshot.Member(each.id(), each.request(), each.assignment()))
                        .toList());
    }

    /**
     * Takes over a consumer group's classic members. They then rebalance, so that their leader does the assigning
     * again.
     */
    void downgradeFrom(ClassicGroupSnapshot stored) {
        restore(stored).onLoaded();
        rebalance.save();
        rebalance.start();
    }

    @Override
    public void onLoaded() {
        members.all().forEach(ClassicMember::renewSession);
    }

    @Override
    public Outcome<ClassicGroupProtocol> classicProtocol() {
        return Outcome.ok(this);
    }

    @Override
    public void join(JoinRequest request, Consumer<Outcome<JoinResult>> answer) {
        boolean isNew = request.memberId().isEmpty() || members.isPending(request.memberId());
        Outcome<ClassicMember> found = members.find(request.memberId(), request.instanceId());
        if (!isNew && !found.isOk()) {
            answer.accept(found.refusal());
            return;
        }
        ClassicMember known = isNew ? members.byInstance(request.instanceId()) : found.value();
        Outcome<Done> room = members.hasRoomFor(request, known, maxMembers)
                ? Group.checkGrowth(
                        log,
                        request.heapBytes()
                                - (known == null ? 0 : known.request().heapBytes()))
                : Group.full(maxMembers);
        if (!room.isOk()) {
            answer.accept(room.refusal());
        } else if (!hasProtocolType(request.protocolType()) || !members.sharesProtocolWith(request, known)) {
            answer.accept(ClassicGroupProtocol.noCommonProtocol());
        } else if (known == null) {
            joinNewMember(request, answer);
        } else if (isNew) {
            replaceStaticMember(known, request, answer);
        } else {
            rejoin(known, request, answer);
        }
    }

    @Override
    public void sync(SyncRequest request, Consumer<Outcome<SyncResult>> answer) {
        Outcome<ClassicMember> member = current(request.member());
        Generation generation = rebalance.generation();
        Outcome<Done> room =
                member.flatMap(known -> checkAssignments(request.assignments().values()));
        if (!member.isOk()) {
            answer.accept(member.refusal());
        } else if (differs(request.protocolType(), generation.protocolType())
                || differs(request.protocol(), generation.protocol())) {
            answer.accept(Outcome.refused(ErrorCode.INCONSISTENT_GROUP_PROTOCOL, "The group chose another protocol."));
        } else if (rebalance.state() == GroupState.PREPARING_REBALANCE) {
            answer.accept(ClassicGroupProtocol.rebalanceInProgress());
        } else if (!room.isOk()) {
            answer.accept(room.refusal());
        } else {
            rebalance.sync(member.value(), request.assignments(), answer);
        }
    }

    @Override
    public Outcome<Done> heartbeat(MemberIdentity claimed) {
        return current(claimed).flatMap(member -> {
            member.renewSession();
            return rebalance.state() == GroupState.PREPARING_REBALANCE
                    ? ClassicGroupProtocol.rebalanceInProgress()
                    : Done.OK;
        });
    }

    @Override
    public List<ErrorCode> leave(List<MemberIdentity> identities) {
        int before = members.all().size();
        List<ErrorCode> results = identities.stream().map(this::remove).toList();
        if (members.all().size() < before) {
            if (LOG.isDebugEnabled()) {
                LOG.debug(
                        "{} member(s) have left group {}",
                        before - members.all().size(),
                        Text.quote(id));
            }
            rebalance.start();
        } else {
            rebalance.completeJoinIfReady();
        }
        return results;
    }

    @Override
    public Outcome<Done> checkCommit(
            MemberIdentity committer, boolean inTransaction, Collection<PartitionId> partitions) {
        // Before KIP-447, TxnOffsetCommit carries no member id or generation.
        if ((committer.generation() < 0 && isEmpty()) || (committer.isNone() && inTransaction)) {
            return Done.OK;
        }
        return current(committer).flatMap(member -> {
            if (!inTransaction && rebalance.state() == GroupState.COMPLETING_REBALANCE) {
                return ClassicGroupProtocol.rebalanceInProgress();
            }
            member.renewSession();
            return Done.OK;
        });
    }

    @Override
    public boolean isEmpty() {
        return members.isEmpty();
    }

    @Override
    public long emptySinceMs() {
        return rebalance.generation().sinceMs();
    }

    @Override
    public Optional<Set<String>> subscribedTopics() {
        return hasProtocolType(GroupSummary.CONSUMER_PROTOCOL_TYPE) ? members.subscribedTopics() : Optional.empty();
    }

    @Override
    public GroupSummary summary() {
        return new GroupSummary(id, ClassicGroups.TYPE, protocolType(), rebalance.state());
    }

    @Override
    public GroupDescription describe() {
        boolean isStable = rebalance.state() == GroupState.STABLE;
        String protocol = isStable ? rebalance.generation().protocol() : "";
        return new ClassicGroupDescription(
                summary(),
                protocol,
                members.all().stream()
                        .map(member -> member.describe(protocol, isStable))
                        .toList());
    }

    @Override
    public List<CoordinatorRecord> close() {
        members.removeAllPending();
        members.all().forEach(member -> member.close(ClassicGroupProtocol.rebalanceInProgress()));
        rebalance.stop();
        return List.of(CoordinatorRecord.tombstone(ClassicRecords.key(id)));
    }

    private void joinNewMember(JoinRequest request, Consumer<Outcome<JoinResult>> answer) {
        String memberId = members.removePending(request.memberId()) ? request.memberId() : request.newMemberId();
        if (request.memberId().isEmpty() && request.instanceId() == null && request.requiresKnownMemberId()) {
            DeadlineTimer timeout = log.timer(() -> leave(List.of(new MemberIdentity(memberId, null, -1))));
            timeout.set(request.sessionTimeoutMs());
            members.addPending(memberId, timeout);
            answer.accept(Outcome.ok(JoinResult.memberIdRequired(memberId)));
        } else {
            rebalance.join(addMember(memberId, request), true, answer);
        }
    }

    /**
     * A member that only missed its JoinGroup response gets it again. The leader of a stable group always starts a
     * rebalance, since it rejoins when topic metadata changes.
     */
    private void rejoin(ClassicMember member, JoinRequest request, Consumer<Outcome<JoinResult>> answer) {
        boolean mayKeepGeneration = rebalance.state() == GroupState.COMPLETING_REBALANCE
                || (rebalance.state() == GroupState.STABLE
                        && !member.id().equals(rebalance.generation().leaderId()));
        if (mayKeepGeneration && member.hasSameProtocols(request)) {
            member.renewSession();
            answer.accept(Outcome.ok(rebalance.joinResultFor(member, false)));
        } else {
            members.update(member, request);
            rebalance.join(member, false, answer);
        }
    }

    /** A restarted static member (KIP-345) replaces its old member id, without a rebalance where possible. */
    private void replaceStaticMember(ClassicMember old, JoinRequest request, Consumer<Outcome<JoinResult>> answer) {
        Generation before = rebalance.generation();
        members.removePending(request.memberId());
        members.remove(old, Group.fencedInstance());
        ClassicMember member = addMember(request.newMemberId(), request);
        member.assign(old.assignment());
        rebalance.onReplaced(old, member);
        if (rebalance.state() != GroupState.STABLE || !members.selectProtocol().equals(before.protocol())) {
            rebalance.join(member, false, answer);
            return;
        }
        rebalance.save();
        member.renewSession();
        // Before KIP-814, a client that is named leader runs its assignor, whose result a stable group ignores. So the
        // response names the old member id as the leader.
        answer.accept(Outcome.ok(
                request.canSkipAssignment()
                        ? rebalance.joinResultFor(member, true)
                        : new JoinResult(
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
        long before = members.all().stream()
                .mapToLong(member -> member.assignment().size())
                .sum();
        return bytes > MAX_METADATA_BYTES ? Group.full(maxMembers) : Group.checkGrowth(log, bytes - before);
    }

    private ClassicMember addMember(String memberId, JoinRequest request) {
        var member = new ClassicMember(memberId, request, log, this::onSessionExpired);
        members.add(member);
        return member;
    }

    private void onSessionExpired(ClassicMember member) {
        LOG.info("Removing member {} of group {}: its session expired", Text.quote(member.id()), Text.quote(id));
        members.remove(member, Group.unknownMember());
        rebalance.start();
    }

    private ErrorCode remove(MemberIdentity leaving) {
        if (members.removePending(leaving.memberId())) {
            return ErrorCode.NONE;
        }
        ClassicMember named = leaving.memberId().isEmpty() ? members.byInstance(leaving.instanceId()) : null;
        Outcome<ClassicMember> member =
                named != null ? Outcome.ok(named) : members.find(leaving.memberId(), leaving.instanceId());
        if (member.isOk()) {
            members.remove(member.value(), Group.unknownMember());
        }
        return member.error();
    }

    private Outcome<ClassicMember> current(MemberIdentity claimed) {
        int generation = rebalance.generation().number();
        return members.find(claimed.memberId(), claimed.instanceId())
                .flatMap(member -> claimed.generation() == generation
                        ? Outcome.ok(member)
                        : ClassicGroupProtocol.illegalGeneration(generation));
    }

    private boolean hasProtocolType(String type) {
        return isEmpty() || protocolType().equals(type);
    }

    private String protocolType() {
        return members.all().stream()
                .findFirst()
                .map(member -> member.request().protocolType())
                .orElse(rebalance.generation().protocolType());
    }

    private static boolean differs(@Nullable String given, String actual) {
        return given != null && !given.equals(actual);
    }
}
