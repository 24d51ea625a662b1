package io.millrace.kafka.request;

import io.millrace.core.authorized.AuthorizedFetch;
import io.millrace.core.share.ShareSessions;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What one connection keeps from one Fetch or ShareFetch to the next. Use it only on that connection's loop. */
public final class FetchState implements AutoCloseable {
    private static final int NO_SESSION = 0;

    private @Nullable AuthorizedFetch fetch;
    private int sessionId = NO_SESSION;
    private int nextEpoch;
    private ShareSessions.@Nullable Connection shareSessions;

    public AuthorizedFetch fetch(Supplier<AuthorizedFetch> opener) {
        if (fetch == null) {
            fetch = opener.get();
        }
        return fetch;
    }

    public ShareSessions.Connection shareSessions(Supplier<ShareSessions.Connection> opener) {
        if (shareSessions == null) {
            shareSessions = opener.get();
        }
        return shareSessions;
    }

    /** Whether the connection's last response left this session at this epoch. A session can move between connections. */
    public boolean continues(int id, int epoch) {
        return id != NO_SESSION && id == sessionId && epoch == nextEpoch;
    }

    public void expect(int id, int epoch) {
        sessionId = id;
        nextEpoch = epoch;
    }

    public void expectNoSession() {
        sessionId = NO_SESSION;
    }

    public long heapBytes() {
        return fetch == null ? 0 : fetch.heapBytes();
    }

    @Override
    public void close() {
        if (fetch != null) {
            fetch.close();
        }
        if (shareSessions != null) {
            shareSessions.close();
        }
    }
}
