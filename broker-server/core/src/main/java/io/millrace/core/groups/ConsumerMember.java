package io.millrace.core.groups;

import static java.util.Objects.requireNonNullElse;

import io.millrace.core.coordinator.Alarm;
import io.millrace.core.coordinator.Entry;
import io.millrace.core.coordinator.Journal;
import io.millrace.core.coordinator.Stored;
import io.millrace.core.proto.StoredConsumer;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A member of the consumer protocol. */
final class ConsumerMember {
    /** What it has said about itself. */
    record Profile(
            @Nullable String instanceId,
            @Nullable String rack,
            Client client,
            int rebalanceTimeoutMs,
            Subscription subscription) {

        static Profile blank(ConsumerHeartbeat first) {
            return new Profile(first.member().instanceId(), null, first.client(), -1, Subscription.NOTHING);
        }

        static Profile of(StoredConsumer stored) {
            return new Profile(
                    stored.hasInstanceId() ? stored.getInstanceId() : null,
                    stored.hasRack() ? stored.getRack() : null,
                    new Client(stored.getClientId(), stored.getClientHost()),
                    stored.getRebalanceTimeoutMs(),
                    new Subscription(
                            Set.copyOf(stored.getTopicsList()),
                            stored.getPattern(),
                            stored.hasAssignor() ? stored.getAssignor() : null));
        }

        Profile updatedBy(ConsumerHeartbeat beat) {
            return new Profile(
                    instanceId,
                    beat.rack() == null ? rack : beat.rack(),
                    beat.client(),
                    beat.rebalanceTimeoutMs() == -1 ? rebalanceTimeoutMs : beat.rebalanceTimeoutMs(),
                    beat.applyTo(subscription));
        }
    }

    private final String id;
    private final Holdings holdings;
    private final Alarm session;
    private final Alarm revocation;
    private Profile profile;

    /** {@code onOverdue} is also told why. */
    ConsumerMember(
            String id,
            Profile profile,
            Holdings holdings,
            Journal journal,
            BiConsumer<ConsumerMember, String> onOverdue) {
        this.id = id;
        this.profile = profile;
        this.holdings = holdings;
        this.session = journal.alarm(() -> onOverdue.accept(this, "has gone silent"));
        this.revocation = journal.alarm(() -> onOverdue.accept(this, "did not give its partitions up in time"));
    }

    String id() {
        return id;
    }

    /** A static member keeps its place in the order of members when it restarts. */
    String rank() {
        return requireNonNullElse(profile.instanceId(), id);
    }

    Profile profile() {
        return profile;
    }

    void update(Profile newProfile) {
        profile = newProfile;
    }

    Holdings holdings() {
        return holdings;
    }

    void renewSession(int timeoutMs) {
        session.set(timeoutMs);
        if (!holdings.isRevoking()) {
            revocation.clear();
        } else if (!revocation.isSet()) {
            revocation.set(profile.rebalanceTimeoutMs());
        }
    }

    /** Its next revocation has the whole time-out again. */
    void onProgress() {
        revocation.clear();
    }

    void dismiss() {
        session.clear();
        revocation.clear();
    }

    GroupDescription.ConsumerEntry describe() {
        return new GroupDescription.ConsumerEntry(
                new Membership(id, profile.instanceId(), holdings.epoch()),
                profile.rack(),
                profile.client(),
                profile.subscription(),
                holdings.assigned(),
                holdings.target());
    }

    Entry toEntry(String groupId) {
        StoredConsumer.Builder stored = holdings.toProto()
                .setClientId(profile.client().id())
                .setClientHost(profile.client().host())
                .setRebalanceTimeoutMs(profile.rebalanceTimeoutMs())
                .addAllTopics(profile.subscription().topics())
                .setPattern(profile.subscription().pattern());
        Optional.ofNullable(profile.instanceId()).ifPresent(stored::setInstanceId);
        Optional.ofNullable(profile.rack()).ifPresent(stored::setRack);
        Optional.ofNullable(profile.subscription().assignor()).ifPresent(stored::setAssignor);
        return new Entry(GroupKeys.consumer(groupId, id), Stored.value(stored.build()));
    }
}
