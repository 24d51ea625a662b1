package io.millrace.core.groups.consumer;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.CoordinatorLog;
import io.millrace.core.groups.classic.ClassicGroupProtocol;
import io.millrace.core.groups.classic.ClassicGroupSnapshot;
import io.millrace.core.groups.classic.ConsumerProtocol;
import io.millrace.core.groups.classic.Generation;
import io.millrace.core.groups.classic.JoinRequest;
import io.millrace.core.groups.classic.JoinResult;
import io.millrace.core.groups.classic.SyncRequest;
import io.millrace.core.groups.classic.SyncResult;
import io.millrace.core.groups.common.Group;
import io.millrace.core.groups.common.GroupState;
import io.millrace.core.groups.common.GroupSummary;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.metadata.image.PartitionId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Serves the classic members of a consumer group, as in KIP-848's online upgrade. The coordinator assigns for them too:
 * none is the leader, and each is told to rejoin whenever it can reconcile. Its generation is its member epoch.
 */
final class ClassicMemberAdapter implements ClassicGroupProtocol {
    private final ConsumerGroup group;
    private final ConsumerMembers members;
    private final CoordinatorLog log;

    ClassicMemberAdapter(ConsumerGroup group, ConsumerMembers members, CoordinatorLog log) {
        this.group = group;
        this.members = members;
        this.log = log;
    }

    /** Takes over a classic group's members with their partitions. Returns false, and changes nothing, if it cannot. */
    boolean upgradeFrom(ClassicGroupSnapshot classic) {
        var upgraded = new ArrayList<ConsumerMember>();
        var taken = new HashSet<PartitionId>();
        int epoch = classic.generation().number();
        for (ClassicGroupSnapshot.Member each : classic.members()) {
            Optional<ConsumerProtocol.Metadata> metadata = metadataOf(each.request());
            Optional<Set<PartitionId>> held = ConsumerProtocol.readAssignment(each.assignment(), log.image());
            if (metadata.isEmpty() || held.isEmpty() || !held.get().stream().allMatch(taken::add)) {
                return false;
            }
            upgraded.add(group.newMember(
                    each.id(),
                    MemberMetadata.ofClassicMember(each.request(), metadata.get()),
                    CurrentAssignment.stable(epoch, held.get())));
        }
        group.upgradeFrom(epoch, upgraded);
        return true;
    }

    /** The group as a classic one, if it is stable and has only classic members. */
    Optional<ClassicGroupSnapshot> asClassic() {
        if (!members.all().stream().allMatch(ConsumerMember::usesClassicProtocol)
                || group.summary().state() != GroupState.STABLE) {
            return Optional.empty();
        }
        List<ClassicGroupSnapshot.Member> storedMembers = members.all().stream()
                .map(each -> new ClassicGroupSnapshot.Member(each.id(), requestOf(each), assignmentOf(each)))
                .toList();
        ConsumerMember first = members.all().iterator().next();
        return commonProtocol(requestOf(first), first)
                .map(protocol -> new ClassicGroupSnapshot(
                        new Generation(
                                first.assignment().epoch(),
                                GroupSummary.CONSUMER_PROTOCOL_TYPE,
                                protocol,
                                first.id(),
                                log.timeMs()),
                        storedMembers));
    }

    @Override
    public void join(JoinRequest request, Consumer<Outcome<JoinResult>> answer) {
        boolean isNew = request.memberId().isEmpty();
        String memberId = isNew ? request.newMemberId() : request.memberId();
        ConsumerMember known =
                request.instanceId() == null ? members.byId(memberId) : members.byInstance(request.instanceId());
        Optional<ConsumerProtocol.Metadata> metadata = metadataOf(request);
        if (metadata.isEmpty() || commonProtocol(request, known).isEmpty()) {
            answer.accept(ClassicGroupProtocol.noCommonProtocol());
        } else if (isNew && request.instanceId() == null && request.requiresKnownMemberId()) {
            answer.accept(Outcome.ok(JoinResult.memberIdRequired(memberId)));
        } else if (!isNew
                && request.instanceId() != null
                && (known == null || !known.id().equals(memberId))) {
            answer.accept(known == null ? Group.unknownMember() : Group.fencedInstance());
        } else {
            answer.accept(group.join(memberId, MemberMetadata.ofClassicMember(request, metadata.get()))
                    .map(member -> {
                        group.reconcile(member, metadata.get().owned());
                        return new JoinResult(
                                memberId,
                                member.assignment().epoch(),
                                GroupSummary.CONSUMER_PROTOCOL_TYPE,
                                request.preferredProtocol(),
                                "",
                                false,
                                List.of());
                    }));
        }
    }

    /** A member that joined before the upgrade may name another protocol, and must then rejoin. */
    @Override
    public void sync(SyncRequest request, Consumer<Outcome<SyncResult>> answer) {
        answer.accept(current(request.member()).flatMap(member -> {
            String protocol = requestOf(member).preferredProtocol();
            return request.protocol() == null || protocol.equals(request.protocol())
                    ? Outcome.ok(new SyncResult(GroupSummary.CONSUMER_PROTOCOL_TYPE, protocol, assignmentOf(member)))
                    : ClassicGroupProtocol.rebalanceInProgress();
        }));
    }

    @Override
    public Outcome<Done> heartbeat(MemberIdentity claimed) {
        return current(claimed)
                .flatMap(member -> group.mustRejoin(member) ? ClassicGroupProtocol.rebalanceInProgress() : Done.OK);
    }

    /** Operators use LeaveGroup to remove members of either protocol. */
    @Override
    public List<ErrorCode> leave(List<MemberIdentity> identities) {
        return identities.stream()
                .map(leaving -> {
                    ConsumerMember named =
                            leaving.memberId().isEmpty() ? members.byInstance(leaving.instanceId()) : null;
                    Outcome<ConsumerMember> member = named != null ? Outcome.ok(named) : members.find(leaving);
                    if (member.isOk()) {
                        group.remove(member.value());
                    }
                    return member.error();
                })
                .toList();
    }

    private Outcome<ConsumerMember> current(MemberIdentity claimed) {
        return members.find(claimed).flatMap(member -> {
            if (!member.usesClassicProtocol()) {
                return Group.unknownMember();
            }
            int epoch = member.assignment().epoch();
            return epoch == claimed.generation() ? Outcome.ok(member) : ClassicGroupProtocol.illegalGeneration(epoch);
        });
    }

    /** The classic members must share a protocol, in case the group is downgraded. */
    private Optional<String> commonProtocol(JoinRequest request, @Nullable ConsumerMember replaced) {
        return request.protocols().keySet().stream()
                .filter(protocol -> members.all().stream()
                        .filter(member -> member.usesClassicProtocol() && !member.equals(replaced))
                        .allMatch(classicMember ->
                                requestOf(classicMember).protocols().containsKey(protocol)))
                .findFirst();
    }

    private Optional<ConsumerProtocol.Metadata> metadataOf(JoinRequest request) {
        return Optional.ofNullable(request.protocols().get(request.preferredProtocol()))
                .filter(bytes -> request.protocolType().equals(GroupSummary.CONSUMER_PROTOCOL_TYPE))
                .flatMap(bytes -> ConsumerProtocol.readMetadata(bytes, log.image()));
    }

    private ByteString assignmentOf(ConsumerMember member) {
        return ConsumerProtocol.assignment(member.assignment().assigned(), log.image());
    }

    private static JoinRequest requestOf(ConsumerMember classicMember) {
        return requireNonNull(classicMember.metadata().classicJoin());
    }
}
