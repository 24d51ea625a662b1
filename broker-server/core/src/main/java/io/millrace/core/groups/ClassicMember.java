package io.millrace.core.groups;

import com.google.protobuf.ByteString;
import io.millrace.core.coordinator.Alarm;
import io.millrace.core.coordinator.Journal;
import io.millrace.core.coordinator.StateMemory;
import io.millrace.metadata.Outcome;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A member of a classic group, and the calls that it waits in. */
final class ClassicMember {
    private final String id;
    private final Alarm session;
    private final StateMemory.Account memory;
    private long heapBytes;
    private JoinRequest request;
    private ByteString assignment = ByteString.EMPTY;
    private @Nullable Consumer<Outcome<Joined>> joining;
    private @Nullable Consumer<Outcome<Synced>> syncing;

    ClassicMember(String id, JoinRequest request, Journal journal, Consumer<ClassicMember> onSilent) {
        this.id = id;
        this.request = request;
        this.memory = journal.memory();
        this.session = journal.alarm(() -> {
            // One that waits in a call cannot heartbeat. Its session starts anew with the answer.
            if (joining == null && syncing == null) {
                onSilent.accept(this);
            }
        });
        recount();
    }

    String id() {
        return id;
    }

    @Nullable
    String instanceId() {
        return request.instanceId();
    }

    /** The one that it last joined with. */
    JoinRequest request() {
        return request;
    }

    void update(JoinRequest newRequest) {
        request = newRequest;
        recount();
    }

    /** In the same order of preference, too. */
    boolean hasSameProtocols(JoinRequest other) {
        return List.copyOf(request.protocols().entrySet())
                .equals(List.copyOf(other.protocols().entrySet()));
    }

    ByteString assignment() {
        return assignment;
    }

    void assign(ByteString newAssignment) {
        assignment = newAssignment;
        recount();
    }

    GroupDescription.ClassicEntry describe(String protocol, boolean withAssignment) {
        return new GroupDescription.ClassicEntry(
                id,
                instanceId(),
                request.client(),
                request.protocols().getOrDefault(protocol, ByteString.EMPTY),
                withAssignment ? assignment : ByteString.EMPTY);
    }

    void renewSession() {
        session.set(request.sessionTimeoutMs());
    }

    boolean isJoining() {
        return joining != null;
    }

    void awaitJoin(Consumer<Outcome<Joined>> answer) {
        answerJoin(ClassicCalls.rebalancing());
        joining = answer;
    }

    void awaitSync(Consumer<Outcome<Synced>> answer) {
        answerSync(ClassicCalls.rebalancing());
        syncing = answer;
    }

    void answerJoin(Outcome<Joined> outcome) {
        Consumer<Outcome<Joined>> answer = joining;
        if (answer != null) {
            joining = null;
            renewSession();
            answer.accept(outcome);
        }
    }

    void answerSync(Outcome<Synced> outcome) {
        Consumer<Outcome<Synced>> answer = syncing;
        if (answer != null) {
            syncing = null;
            renewSession();
            answer.accept(outcome);
        }
    }

    void dismiss(Outcome<?> reason) {
        answerJoin(reason.refusal());
        answerSync(reason.refusal());
        session.clear();
        memory.add(-heapBytes);
        heapBytes = 0;
    }

    private void recount() {
        long before = heapBytes;
        heapBytes = request.heapBytes() + assignment.size();
        memory.add(heapBytes - before);
    }
}
