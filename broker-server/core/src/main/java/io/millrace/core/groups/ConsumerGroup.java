package io.millrace.core.groups;

import io.millrace.core.coordinator.Done;
import io.millrace.core.coordinator.Entry;
import io.millrace.core.coordinator.Journal;
import io.millrace.core.coordinator.StateMemory;
import io.millrace.core.coordinator.Stored;
import io.millrace.core.proto.StoredConsumer;
import io.millrace.core.proto.StoredConsumerGroup;
import io.millrace.core.security.Authorizer;
import io.millrace.core.settings.GroupConfig;
import io.millrace.core.settings.GroupSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.Text;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A group of the consumer protocol. Its epoch rises with every change of members or targets. */
final class ConsumerGroup implements Group {
    private static final Logger LOG = LoggerFactory.getLogger(ConsumerGroup.class);

    /** For a member that waits for another to give a partition up. */
    private static final int EAGER_HEARTBEAT_INTERVAL_MS = 500;

    private final String id;
    private final Journal journal;
    private final NodeConfig config;
    private final ConsumerRoster roster = new ConsumerRoster();
    private final Targets targets;
    private int epoch;
    private long emptySinceMs;

    /** The next heartbeat begins an epoch. */
    private boolean isAssigning;

    private boolean isUnsaved;

    ConsumerGroup(String id, Journal journal, NodeConfig config, Authorizer authorizer) {
        this.id = id;
        this.journal = journal;
        this.config = config;
        this.targets = new Targets(
                roster, journal, config.get(GroupSettings.CONSUMER_ASSIGNORS).get(0), authorizer);
        this.emptySinceMs = journal.timeMs();
    }

    void replay(StoredConsumerGroup stored) {
        epoch = stored.getEpoch();
        emptySinceMs = stored.getEmptySinceMs();
    }

    void replay(String memberId, @Nullable StoredConsumer stored) {
        roster.replay(memberId, stored == null ? null : newMember(memberId, Profile.of(stored), Holdings.of(stored)));
    }

    @Override
    public void resume() {
        roster.index();
        roster.all().forEach(this::renewSession);
    }

    void onTopicsChanged() {
        targets.onTopicsChanged();
    }

    ClassicGuests guests() {
        return new ClassicGuests(this, roster, journal);
    }

    Outcome<Standing> heartbeat(ConsumerHeartbeat beat) {
        if (beat.epoch() < ConsumerHeartbeat.JOINING) {
            return roster.find(beat.member()).map(member -> leave(member, beat.epoch()));
        }
        Outcome<ConsumerMember> member = beat.epoch() == ConsumerHeartbeat.JOINING
                ? enter(beat.member().memberId(), Profile.of(beat))
                : current(beat).flatMap(known -> update(known, known.profile().updatedBy(beat)));
        return member.flatMap(known -> {
            boolean moved = advance(known, beat.owned());
            Outcome<Done> room = targets.room();
            // Those who read go on with what they have. Another would wait for partitions in silence.
            if (!room.isOk() && known.holdings().held().isEmpty()) {
                remove(known);
                return room.refusal();
            }
            return Outcome.ok(standing(known, moved || beat.isComplete()));
        });
    }

    /** Lets a member in, or back in. A static one takes over from its old self. */
    Outcome<ConsumerMember> enter(String memberId, Profile profile) {
        ConsumerMember same = roster.byId(memberId);
        if (same != null) {
            return Objects.equals(same.profile().instanceId(), profile.instanceId())
                    ? update(same, profile)
                    : Group.fencedInstance();
        }
        ConsumerMember old = roster.byInstance(profile.instanceId());
        // The classic protocol has no way to go away, and fences the old self instead.
        if (old != null
                && old.holdings().epoch() != ConsumerHeartbeat.AWAY
                && !old.isGuest()
                && profile.asGuest() == null) {
            return Outcome.refused(ErrorCode.UNRELEASED_INSTANCE_ID, "Another member still has this instance id.");
        }
        Outcome<Done> room = checkRoom(memberId, profile, old);
        if (!room.isOk()) {
            return room.refusal();
        }
        if (old != null) {
            roster.remove(old);
        }
        if (old == null || !old.profile().subscription().equals(profile.subscription())) {
            onMembersChanged();
        }
        ConsumerMember member = newMember(memberId, profile, old == null ? new Holdings() : old.holdings());
        roster.add(member);
        return Outcome.ok(member);
    }

    /** Takes the member's next step towards its target. Returns whether there was one. */
    boolean advance(ConsumerMember member, @Nullable Set<PartitionId> owned) {
        retarget();
        boolean moved = member.holdings().advance(epoch, owned, roster.taken());
        if (moved) {
            member.onProgress();
            roster.touch(member);
        }
        renewSession(member);
        save();
        return moved;
    }

    /** Hears from a guest, which can take a step only by joining. Returns whether it is to. */
    boolean summon(ConsumerMember guest) {
        retarget();
        save();
        boolean isAwaited = guest.holdings().canAdvance(epoch, roster.taken());
        guest.renewSession(ownConfig().sessionTimeoutMs(), isAwaited);
        return isAwaited;
    }

    /** Carries on from a classic generation. It is stored with the next change. */
    void adopt(int generation, List<ConsumerMember> guests) {
        epoch = generation;
        guests.forEach(roster::add);
        guests.forEach(this::renewSession);
        onMembersChanged();
        isUnsaved = true;
    }

    /** A member that has missed a change of epoch might start from the offsets of partitions that it has lost. */
    Outcome<Done> checkFetch(Membership reader) {
        return reader.isNone()
                ? Done.OK
                : roster.find(reader)
                        .flatMap(member -> member.holdings().epoch() == reader.generation() ? Done.OK : stale());
    }

    @Override
    public Outcome<Done> checkCommit(Membership committer, boolean inTransaction, Collection<PartitionId> partitions) {
        if ((committer.generation() < 0 && isEmpty()) || (committer.isNone() && inTransaction)) {
            return Done.OK;
        }
        return roster.find(committer).flatMap(member -> {
            if (member.holdings().mayCommit(committer.generation(), partitions)) {
                return Done.OK;
            }
            return member.isGuest()
                    ? ClassicCalls.otherGeneration(member.holdings().epoch())
                    : stale();
        });
    }

    @Override
    public boolean isEmpty() {
        return roster.all().isEmpty();
    }

    @Override
    public long emptySinceMs() {
        return emptySinceMs;
    }

    @Override
    public Optional<Set<String>> subscribedTopics() {
        return targets.subscribedTopics(journal.image())
                .map(topics -> topics.stream().map(Topic::name).collect(Collectors.toSet()));
    }

    @Override
    public GroupSummary summary() {
        return new GroupSummary(id, false, GroupSummary.CONSUMERS, state());
    }

    @Override
    public GroupDescription describe() {
        return new GroupDescription.Consumers(
                summary(),
                epoch,
                targets.assignor(),
                roster.all().stream().map(ConsumerMember::describe).toList());
    }

    @Override
    public List<Entry> retire() {
        List.copyOf(roster.all()).forEach(roster::remove);
        targets.clear();
        var entries = new ArrayList<>(roster.takeUnsaved(id));
        entries.add(Entry.erasing(GroupKeys.consumerGroup(id)));
        return entries;
    }

    private GroupState state() {
        if (isEmpty() || isAssigning) {
            return isEmpty() ? GroupState.EMPTY : GroupState.ASSIGNING;
        }
        return roster.all().stream().allMatch(member -> member.holdings().isSettledIn(epoch))
                ? GroupState.STABLE
                : GroupState.RECONCILING;
    }

    private Outcome<ConsumerMember> current(ConsumerHeartbeat beat) {
        return roster.find(beat.member())
                .flatMap(member -> member.holdings().accepts(beat.epoch(), beat.owned())
                        ? Outcome.ok(member)
                        : Outcome.refused(
                                ErrorCode.FENCED_MEMBER_EPOCH,
                                "The member is in epoch " + member.holdings().epoch() + ", not " + beat.epoch()
                                        + "; give up all partitions and join again."));
    }

    private Outcome<ConsumerMember> update(ConsumerMember member, Profile profile) {
        if (!profile.equals(member.profile())) {
            Outcome<Done> room = checkRoom(member.id(), profile, member);
            if (!room.isOk()) {
                return room.refusal();
            }
            if (!profile.subscription().equals(member.profile().subscription())) {
                onMembersChanged();
            }
            member.update(profile);
            roster.touch(member);
        }
        return Outcome.ok(member);
    }

    private Outcome<Done> checkRoom(String memberId, Profile profile, @Nullable ConsumerMember replaced) {
        long moreBytes = profile.heapBytes()
                + (replaced == null
                        ? StateMemory.sizeOf(memberId)
                        : -replaced.profile().heapBytes());
        return roster.hasRoomFor(profile, replaced, maxMembers())
                ? Group.checkGrowth(journal, moreBytes)
                : Group.full(maxMembers());
    }

    private void retarget() {
        if (targets.update(journal.image()) || isAssigning) {
            isAssigning = false;
            isUnsaved = true;
            epoch++;
            LOG.info(
                    "Group {} is in epoch {}, with {} member(s)",
                    Text.quote(id),
                    epoch,
                    roster.all().size());
        }
    }

    private Standing standing(ConsumerMember member, boolean withAssignment) {
        Holdings holdings = member.holdings();
        int intervalMs = ownConfig().heartbeatIntervalMs();
        return new Standing(
                member.id(),
                holdings.epoch(),
                holdings.isSettledIn(epoch) && !targets.isPending()
                        ? intervalMs
                        : Math.min(intervalMs, EAGER_HEARTBEAT_INTERVAL_MS),
                withAssignment ? holdings.assigned() : null);
    }

    private Standing leave(ConsumerMember member, int leavingEpoch) {
        if (leavingEpoch == ConsumerHeartbeat.AWAY) {
            member.holdings().goAway(roster.taken());
            renewSession(member);
            roster.touch(member);
            save();
        } else {
            remove(member);
        }
        return new Standing(member.id(), leavingEpoch, 0, null);
    }

    private void expel(ConsumerMember member, String reason) {
        LOG.info("Member {} of group {} {}, and is removed", Text.quote(member.id()), Text.quote(id), reason);
        remove(member);
    }

    void remove(ConsumerMember member) {
        roster.remove(member);
        onMembersChanged();
        emptySinceMs = journal.timeMs();
        if (isEmpty()) {
            isUnsaved = true;
            targets.clear();
        }
        save();
    }

    private void onMembersChanged() {
        isAssigning = true;
        targets.onMembersChanged();
    }

    /** The group's record goes first, so that no member is ever stored in a later epoch than its group. */
    private void save() {
        var entries = new ArrayList<Entry>();
        if (isUnsaved) {
            isUnsaved = false;
            var stored = StoredConsumerGroup.newBuilder().setEpoch(epoch).setEmptySinceMs(emptySinceMs);
            entries.add(new Entry(GroupKeys.consumerGroup(id), Stored.value(stored.build())));
        }
        entries.addAll(roster.takeUnsaved(id));
        journal.write(id, entries.stream());
    }

    ConsumerMember newMember(String memberId, Profile profile, Holdings holdings) {
        return new ConsumerMember(memberId, profile, holdings, journal, this::expel);
    }

    private void renewSession(ConsumerMember member) {
        member.renewSession(ownConfig().sessionTimeoutMs(), member.holdings().isRevoking());
    }

    private GroupConfig ownConfig() {
        return config.groupConfig(journal.image().configs(ConfigResource.group(id)));
    }

    private int maxMembers() {
        return config.get(GroupSettings.CONSUMER_MAX_SIZE);
    }

    private static <T> Outcome<T> stale() {
        return Outcome.refused(ErrorCode.STALE_MEMBER_EPOCH, "The member is in another epoch by now.");
    }
}
