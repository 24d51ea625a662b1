package io.millrace.core.groups;

import io.millrace.core.coordinator.Done;
import io.millrace.core.coordinator.Entry;
import io.millrace.core.coordinator.Journal;
import io.millrace.core.coordinator.Stored;
import io.millrace.core.proto.StoredConsumer;
import io.millrace.core.proto.StoredConsumerGroup;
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

    ConsumerGroup(String id, Journal journal, NodeConfig config) {
        this.id = id;
        this.journal = journal;
        this.config = config;
        this.targets =
                new Targets(roster, config.get(GroupSettings.CONSUMER_ASSIGNORS).get(0));
        this.emptySinceMs = journal.timeMs();
    }

    void replay(StoredConsumerGroup stored) {
        epoch = stored.getEpoch();
        emptySinceMs = stored.getEmptySinceMs();
    }

    void replay(String memberId, @Nullable StoredConsumer stored) {
        roster.replay(
                memberId,
                stored == null ? null : newMember(memberId, ConsumerMember.Profile.of(stored), Holdings.of(stored)));
    }

    @Override
    public void resume() {
        roster.index();
        roster.all().forEach(this::renewSession);
    }

    void onTopicsChanged() {
        targets.onTopicsChanged();
    }

    Outcome<Standing> heartbeat(ConsumerHeartbeat beat) {
        if (beat.epoch() < ConsumerHeartbeat.JOINING) {
            return find(beat.member()).map(member -> leave(member, beat.epoch()));
        }
        Outcome<ConsumerMember> member = beat.epoch() == ConsumerHeartbeat.JOINING ? admit(beat) : current(beat);
        return member.flatMap(known -> update(known, beat)).map(known -> advance(known, beat));
    }

    /** A member that has missed a change of epoch might start from the offsets of partitions that it has lost. */
    Outcome<Done> checkFetch(Membership reader) {
        return reader.isNone()
                ? Done.OK
                : find(reader).flatMap(member -> member.holdings().epoch() == reader.generation() ? Done.OK : stale());
    }

    @Override
    public Outcome<Done> checkCommit(Membership committer, boolean inTransaction, Collection<PartitionId> partitions) {
        if ((committer.generation() < 0 && isEmpty()) || (committer.isNone() && inTransaction)) {
            return Done.OK;
        }
        return find(committer)
                .flatMap(member -> member.holdings().mayCommit(committer.generation(), partitions) ? Done.OK : stale());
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
        return Optional.of(
                targets.subscribedTopics(journal.image()).map(Topic::name).collect(Collectors.toSet()));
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
    public byte[] retire() {
        return GroupKeys.consumerGroup(id);
    }

    private GroupState state() {
        if (isEmpty() || isAssigning) {
            return isEmpty() ? GroupState.EMPTY : GroupState.ASSIGNING;
        }
        return roster.all().stream().allMatch(member -> member.holdings().isSettledIn(epoch))
                ? GroupState.STABLE
                : GroupState.RECONCILING;
    }

    private Outcome<ConsumerMember> admit(ConsumerHeartbeat beat) {
        String memberId = beat.member().memberId();
        ConsumerMember same = roster.byId(memberId);
        if (same != null) {
            return find(beat.member());
        }
        ConsumerMember old = roster.byInstance(beat.member().instanceId());
        if (old != null && old.holdings().epoch() != ConsumerHeartbeat.AWAY) {
            return Outcome.refused(ErrorCode.UNRELEASED_INSTANCE_ID, "Another member still has this instance id.");
        }
        if (!roster.hasRoomFor(beat.applyTo(Subscription.NOTHING), old, maxMembers())) {
            return Group.full(maxMembers());
        }
        var profile = ConsumerMember.Profile.blank(beat).updatedBy(beat);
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

    private Outcome<ConsumerMember> current(ConsumerHeartbeat beat) {
        return find(beat.member())
                .flatMap(member -> member.holdings().accepts(beat.epoch(), beat.owned())
                        ? Outcome.ok(member)
                        : Outcome.refused(
                                ErrorCode.FENCED_MEMBER_EPOCH,
                                "The member is in epoch " + member.holdings().epoch() + ", not " + beat.epoch()
                                        + "; give up all partitions and join again."));
    }

    private Outcome<ConsumerMember> update(ConsumerMember member, ConsumerHeartbeat beat) {
        ConsumerMember.Profile profile = member.profile().updatedBy(beat);
        if (!profile.subscription().equals(member.profile().subscription())) {
            if (!roster.hasRoomFor(profile.subscription(), member, maxMembers())) {
                return Group.full(maxMembers());
            }
            onMembersChanged();
        }
        if (!profile.equals(member.profile())) {
            member.update(profile);
            roster.touch(member);
        }
        return Outcome.ok(member);
    }

    private Standing advance(ConsumerMember member, ConsumerHeartbeat beat) {
        boolean beginsEpoch = targets.update(journal.image()) || isAssigning;
        if (beginsEpoch) {
            isAssigning = false;
            epoch++;
            LOG.info(
                    "Group {} is in epoch {}, with {} member(s)",
                    Text.quote(id),
                    epoch,
                    roster.all().size());
        }
        Holdings holdings = member.holdings();
        boolean moved = holdings.advance(epoch, beat.owned(), roster.taken());
        if (moved) {
            member.onProgress();
            roster.touch(member);
        }
        renewSession(member);
        save(beginsEpoch);
        int intervalMs = ownConfig().heartbeatIntervalMs();
        return new Standing(
                member.id(),
                holdings.epoch(),
                holdings.isSettledIn(epoch) ? intervalMs : Math.min(intervalMs, EAGER_HEARTBEAT_INTERVAL_MS),
                moved || beat.isComplete() ? holdings.assigned() : null);
    }

    private Standing leave(ConsumerMember member, int leavingEpoch) {
        if (leavingEpoch == ConsumerHeartbeat.AWAY) {
            member.holdings().goAway(roster.taken());
            renewSession(member);
            roster.touch(member);
            save(false);
        } else {
            remove(member);
        }
        return new Standing(member.id(), leavingEpoch, 0, null);
    }

    private void expel(ConsumerMember member, String reason) {
        LOG.info("Member {} of group {} {}, and is removed", Text.quote(member.id()), Text.quote(id), reason);
        remove(member);
    }

    private void remove(ConsumerMember member) {
        roster.remove(member);
        onMembersChanged();
        emptySinceMs = journal.timeMs();
        save(isEmpty());
    }

    private void onMembersChanged() {
        isAssigning = true;
        targets.onMembersChanged();
    }

    /** The group's record goes first, so that no member is ever stored in a later epoch than its group. */
    private void save(boolean groupChanged) {
        var entries = new ArrayList<Entry>();
        if (groupChanged) {
            var stored = StoredConsumerGroup.newBuilder().setEpoch(epoch).setEmptySinceMs(emptySinceMs);
            entries.add(new Entry(GroupKeys.consumerGroup(id), Stored.value(stored.build())));
        }
        entries.addAll(roster.takeUnsaved(id));
        journal.write(id, entries.stream());
    }

    private Outcome<ConsumerMember> find(Membership claimed) {
        ConsumerMember member = claimed.instanceId() == null
                ? roster.byId(claimed.memberId())
                : roster.byInstance(claimed.instanceId());
        if (member == null) {
            return Group.unknownMember();
        }
        return member.id().equals(claimed.memberId()) ? Outcome.ok(member) : Group.fencedInstance();
    }

    private ConsumerMember newMember(String memberId, ConsumerMember.Profile profile, Holdings holdings) {
        return new ConsumerMember(memberId, profile, holdings, journal, this::expel);
    }

    private void renewSession(ConsumerMember member) {
        member.renewSession(ownConfig().sessionTimeoutMs());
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
