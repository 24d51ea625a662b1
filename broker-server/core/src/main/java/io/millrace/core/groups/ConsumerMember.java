package io.millrace.core.groups;

import static java.util.Objects.requireNonNullElse;

import io.millrace.core.coordinator.Alarm;
import io.millrace.core.coordinator.Entry;
import io.millrace.core.coordinator.Journal;
import io.millrace.core.coordinator.StateMemory;
import io.millrace.core.coordinator.Stored;
import java.util.function.BiConsumer;

/** A member of a group of the consumer protocol. */
final class ConsumerMember {
    private final String id;
    private final Holdings holdings;
    private final Alarm session;
    private final Alarm step;
    private final StateMemory.Account memory;
    private long heapBytes;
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
        this.memory = journal.memory();
        this.session = journal.alarm(() -> onOverdue.accept(this, "has gone silent"));
        this.step = journal.alarm(() -> onOverdue.accept(this, "did not rebalance in time"));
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

    boolean isGuest() {
        return profile.asGuest() != null;
    }

    /** While the group awaits a step from it, it also has its rebalance time-out to keep. A guest chooses its own session. */
    void renewSession(int groupTimeoutMs, boolean isAwaited) {
        JoinRequest asGuest = profile.asGuest();
        session.set(asGuest == null ? groupTimeoutMs : asGuest.sessionTimeoutMs());
        if (!isAwaited) {
            step.clear();
        } else if (!step.isSet()) {
            step.set(profile.rebalanceTimeoutMs());
        }
    }

    /** Its next step has the whole time-out again. */
    void onProgress() {
        step.clear();
    }

    /** Call it whenever the member is stored or loaded. */
    void recount() {
        long before = heapBytes;
        heapBytes = StateMemory.sizeOf(id)
                + profile.heapBytes()
                + (long) Holdings.HEAP_BYTES_PER_PARTITION
                        * Math.max(holdings.held().size(), holdings.target().size());
        memory.add(heapBytes - before);
    }

    void dismiss() {
        memory.add(-heapBytes);
        heapBytes = 0;
        session.clear();
        step.clear();
    }

    GroupDescription.ConsumerEntry describe() {
        return new GroupDescription.ConsumerEntry(
                new Membership(id, profile.instanceId(), holdings.epoch()),
                profile.rack(),
                profile.client(),
                profile.subscription(),
                holdings.assigned(),
                holdings.target(),
                isGuest());
    }

    Entry toEntry(String groupId) {
        recount();
        return new Entry(GroupKeys.consumer(groupId, id), Stored.value(profile.addTo(holdings.toProto())));
    }
}
