package io.millrace.core.groups;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import io.millrace.core.coordinator.Done;
import io.millrace.core.coordinator.Journal;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.PartitionId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Classic consumers in a group of the consumer protocol. The coordinator assigns for them too: none of them leads, and
 * each is told to join again whenever it has a step to take. A guest's generation is its own epoch.
 */
final class ClassicGuests implements ClassicCalls {
    private final ConsumerGroup group;
    private final ConsumerRoster roster;
    private final Journal journal;

    ClassicGuests(ConsumerGroup group, ConsumerRoster roster, Journal journal) {
        this.group = group;
        this.roster = roster;
        this.journal = journal;
    }

    /** Takes over a classic group's members with their partitions. Does nothing, and says so, if it cannot. */
    boolean adopt(ClassicRecords.StoredGroup classic) {
        var adopted = new ArrayList<ConsumerMember>();
        var taken = new HashSet<PartitionId>();
        int epoch = classic.generation().number();
        for (ClassicRecords.StoredMember each : classic.members()) {
            Optional<ConsumerBytes.Metadata> metadata = metadataOf(each.request());
            Optional<Set<PartitionId>> held = ConsumerBytes.readAssignment(each.assignment(), journal.image());
            if (metadata.isEmpty() || held.isEmpty() || !held.get().stream().allMatch(taken::add)) {
                return false;
            }
            adopted.add(group.newMember(
                    each.id(), Profile.ofGuest(each.request(), metadata.get()), Holdings.settled(epoch, held.get())));
        }
        group.adopt(epoch, adopted);
        return true;
    }

    /** The group as a classic one, if only guests are left and each has all that it should. */
    Optional<ClassicRecords.StoredGroup> asClassic() {
        if (!roster.all().stream().allMatch(ConsumerMember::isGuest)
                || group.summary().state() != GroupState.STABLE) {
            return Optional.empty();
        }
        List<ClassicRecords.StoredMember> members = roster.all().stream()
                .map(each -> new ClassicRecords.StoredMember(each.id(), requestOf(each), assignmentOf(each)))
                .toList();
        ConsumerMember first = roster.all().iterator().next();
        return commonProtocol(requestOf(first), first)
                .map(protocol -> new ClassicRecords.StoredGroup(
                        new Generation(
                                first.holdings().epoch(),
                                GroupSummary.CONSUMERS,
                                protocol,
                                first.id(),
                                journal.timeMs()),
                        members));
    }

    @Override
    public void join(JoinRequest request, Consumer<Outcome<Joined>> answer) {
        boolean isNew = request.memberId().isEmpty();
        String memberId = isNew ? request.newMemberId() : request.memberId();
        ConsumerMember known =
                request.instanceId() == null ? roster.byId(memberId) : roster.byInstance(request.instanceId());
        Optional<ConsumerBytes.Metadata> metadata = metadataOf(request);
        if (metadata.isEmpty() || commonProtocol(request, known).isEmpty()) {
            answer.accept(ClassicCalls.noCommonProtocol());
        } else if (isNew && request.instanceId() == null && request.takesIdFirst()) {
            answer.accept(Outcome.ok(Joined.comeBackAs(memberId)));
        } else if (!isNew
                && request.instanceId() != null
                && (known == null || !known.id().equals(memberId))) {
            answer.accept(known == null ? Group.unknownMember() : Group.fencedInstance());
        } else {
            answer.accept(group.enter(memberId, Profile.ofGuest(request, metadata.get()))
                    .map(member -> {
                        group.advance(member, metadata.get().owned());
                        return new Joined(
                                memberId,
                                member.holdings().epoch(),
                                GroupSummary.CONSUMERS,
                                request.preferredProtocol(),
                                "",
                                false,
                                List.of());
                    }));
        }
    }

    /** One that joined before the group was converted may name another protocol, and has to join again. */
    @Override
    public void sync(SyncRequest request, Consumer<Outcome<Synced>> answer) {
        answer.accept(current(request.member()).flatMap(member -> {
            String protocol = requestOf(member).preferredProtocol();
            return request.protocol() == null || protocol.equals(request.protocol())
                    ? Outcome.ok(new Synced(GroupSummary.CONSUMERS, protocol, assignmentOf(member)))
                    : ClassicCalls.rebalancing();
        }));
    }

    @Override
    public Outcome<Done> heartbeat(Membership claimed) {
        return current(claimed).flatMap(member -> group.summon(member) ? ClassicCalls.rebalancing() : Done.OK);
    }

    /** Operators remove members of either protocol with this call. */
    @Override
    public List<ErrorCode> leave(List<Membership> leavers) {
        return leavers.stream()
                .map(leaver -> {
                    ConsumerMember named = leaver.memberId().isEmpty() ? roster.byInstance(leaver.instanceId()) : null;
                    Outcome<ConsumerMember> member = named != null ? Outcome.ok(named) : roster.find(leaver);
                    if (member.isOk()) {
                        group.remove(member.value());
                    }
                    return member.error();
                })
                .toList();
    }

    private Outcome<ConsumerMember> current(Membership claimed) {
        return roster.find(claimed).flatMap(member -> {
            if (!member.isGuest()) {
                return Group.unknownMember();
            }
            int epoch = member.holdings().epoch();
            return epoch == claimed.generation() ? Outcome.ok(member) : ClassicCalls.otherGeneration(epoch);
        });
    }

    /** Guests need one, in case the group becomes classic again. */
    private Optional<String> commonProtocol(JoinRequest request, @Nullable ConsumerMember replaced) {
        return request.protocols().keySet().stream()
                .filter(protocol -> roster.all().stream()
                        .filter(member -> member.isGuest() && !member.equals(replaced))
                        .allMatch(guest -> requestOf(guest).protocols().containsKey(protocol)))
                .findFirst();
    }

    private Optional<ConsumerBytes.Metadata> metadataOf(JoinRequest request) {
        return Optional.ofNullable(request.protocols().get(request.preferredProtocol()))
                .filter(bytes -> request.protocolType().equals(GroupSummary.CONSUMERS))
                .flatMap(bytes -> ConsumerBytes.readMetadata(bytes, journal.image()));
    }

    private ByteString assignmentOf(ConsumerMember member) {
        return ConsumerBytes.assignment(member.holdings().assigned(), journal.image());
    }

    private static JoinRequest requestOf(ConsumerMember guest) {
        return requireNonNull(guest.profile().asGuest());
    }
}
