package io.millrace.core.groups.classic;

import com.google.protobuf.ByteString;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.CoordinatorLog;
import io.millrace.core.coordinator.CoordinatorMemory;
import io.millrace.runtime.DeadlineTimer;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A member of a classic group, with its pending JoinGroup and SyncGroup responses. */
final class ClassicMember {
    private final String id;
    private final DeadlineTimer session;
    private final CoordinatorMemory.Account memory;
    private long heapBytes;
    private JoinRequest request;
    private ByteString assignment = ByteString.EMPTY;
    private @Nullable Consumer<Outcome<JoinResult>> joining;
    private @Nullable Consumer<Outcome<SyncResult>> syncing;

    ClassicMember(String id, JoinRequest request, CoordinatorLog log, Consumer<ClassicMember> onSessionExpired) {
        this.id = id;
        this.request = request;
        this.memory = log.memory();
        this.session = log.timer(() -> {
            // A member that waits for a response cannot heartbeat. Its session restarts with the response.
            if (joining == null && syncing == null) {
                onSessionExpired.accept(this);
            }
        });
        updateMemory();
    }

    String id() {
        return id;
    }

    @Nullable
    String instanceId() {
        return request.instanceId();
    }

    /** The member's latest JoinGroup request. */
    JoinRequest request() {
        return request;
    }

    void update(JoinRequest newRequest) {
        request = newRequest;
        updateMemory();
    }

    /** Compares the protocols, their metadata and their order of preference. */
    boolean hasSameProtocols(JoinRequest other) {
        return List.copyOf(request.protocols().entrySet())
                .equals(List.copyOf(other.protocols().entrySet()));
    }

    ByteString assignment() {
        return assignment;
    }

    void assign(ByteString newAssignment) {
        assignment = newAssignment;
        updateMemory();
    }

    ClassicGroupDescription.Member describe(String protocol, boolean withAssignment) {
        return new ClassicGroupDescription.Member(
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

    void awaitJoin(Consumer<Outcome<JoinResult>> answer) {
        answerJoin(ClassicGroupProtocol.rebalanceInProgress());
        joining = answer;
    }

    void awaitSync(Consumer<Outcome<SyncResult>> answer) {
        answerSync(ClassicGroupProtocol.rebalanceInProgress());
        syncing = answer;
    }

    void answerJoin(Outcome<JoinResult> outcome) {
        Consumer<Outcome<JoinResult>> answer = joining;
        if (answer != null) {
            joining = null;
            renewSession();
            answer.accept(outcome);
        }
    }

    void answerSync(Outcome<SyncResult> outcome) {
        Consumer<Outcome<SyncResult>> answer = syncing;
        if (answer != null) {
            syncing = null;
            renewSession();
            answer.accept(outcome);
        }
    }

    void close(Outcome<?> reason) {
        answerJoin(reason.refusal());
        answerSync(reason.refusal());
        session.cancel();
        memory.add(-heapBytes);
        heapBytes = 0;
    }

    private void updateMemory() {
        long before = heapBytes;
        heapBytes = request.heapBytes() + assignment.size();
        memory.add(heapBytes - before);
    }
}
