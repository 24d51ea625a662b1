package io.millrace.replication.tiering;

import static java.util.Objects.requireNonNull;

import io.millrace.metadata.image.RemoteLog;
import io.millrace.metadata.image.RemoteRecord.RemoteLogChanged;
import io.millrace.runtime.DeadlineTimer;
import org.jspecify.annotations.Nullable;

/** Proposes a leader's changes to its remote log, one at a time, and repeats each until the controller has decided. */
final class RemoteLogProposer {
    private final TieringContext context;
    private final DeadlineTimer repeat;
    private @Nullable RemoteLogChanged pending;

    RemoteLogProposer(TieringContext context) {
        this.context = context;
        this.repeat = context.newTimer(this::send);
    }

    @Nullable
    RemoteLogChanged pending() {
        return pending;
    }

    void propose(RemoteLogChanged change) {
        pending = change;
        send();
    }

    void onImage(RemoteLog committed) {
        if (pending != null && committed.version() >= pending.version()) {
            pending = null;
            repeat.cancel();
        }
    }

    void close() {
        repeat.close();
    }

    private void send() {
        repeat.set(context.propose(requireNonNull(pending)));
    }
}
