package io.millrace.node.listener;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.node.listener.LoopbackServer.Connection;
import java.io.IOException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ConnectionQuotaTest {
    private volatile int maxConnections = 2;
    private final ConnectionQuota quota = new ConnectionQuota(() -> maxConnections);
    private final LoopbackServer server = new LoopbackServer();

    @AfterEach
    void stop() throws IOException {
        server.close();
    }

    @Test
    void onlyTheConnectionBeyondTheLimitIsClosed() throws Exception {
        assertThat(isAdmitted(connect(), false)).isTrue();
        assertThat(isAdmitted(connect(), false)).isTrue();
        assertThat(quota.isFull()).isFalse();

        Connection third = connect();

        assertThat(quota.isFull()).isTrue();
        assertThat(isAdmitted(third, false)).isFalse();
        assertThat(third.isClosedByServer()).isTrue();
    }

    @Test
    void aConnectionThatClosesMakesRoom() throws Exception {
        Connection first = connect();
        connect();
        Connection third = connect();

        first.client().close();

        await().until(() -> !quota.isFull());
        assertThat(isAdmitted(third, false)).isTrue();
    }

    @Test
    void aBrokerGetsInWhenClientsHaveUsedUpTheLimit() throws Exception {
        connect();
        connect();

        assertThat(isAdmitted(connect(), true)).isTrue();
        assertThat(isAdmitted(connect(), false)).isFalse();
    }

    @Test
    void aChangedLimitAppliesAtOnce() throws Exception {
        connect();
        Connection second = connect();

        maxConnections = 1;
        assertThat(quota.isFull()).isTrue();
        maxConnections = 3;
        assertThat(isAdmitted(second, false)).isTrue();
    }

    private Connection connect() throws Exception {
        return server.connect(quota::add);
    }

    private boolean isAdmitted(Connection connection, boolean mayBeBroker) {
        return !quota.closeIfOverLimit(connection.server(), mayBeBroker);
    }
}
