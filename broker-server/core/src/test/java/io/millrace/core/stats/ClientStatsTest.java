package io.millrace.core.stats;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class ClientStatsTest {
    private final AtomicLong nowMs = new AtomicLong();
    private final ClientStats stats = new ClientStats(nowMs::get);
    private int invented;

    @Test
    void inventedIdsNeitherGrowTheTableNorEvictABusyClient() {
        for (int review = 0; review < 20; review++) {
            stats.onProduced(client("busy"), 1, 1000);
            inventIds(2000);
            nowMs.addAndGet(ClientStats.REVIEW_INTERVAL_MS);
        }

        assertThat(stats.totals())
                .hasSize(ClientStats.MAX_TRACKED + 2)
                .containsEntry(client("busy"), new Traffic(20_000, 20, 0, 0));
        assertThat(sum()).isEqualTo(new Traffic(20_000 + 100L * invented, 20 + invented, 0, 0));
    }

    @Test
    void aBusyClientThatArrivesAtAFullTableIsTrackedAfterTheNextReview() {
        inventIds(5000);
        for (int i = 0; i < 100; i++) {
            stats.onFetched(client("late"), 1, 1000);
            inventIds(50);
        }
        assertThat(stats.totals()).doesNotContainKey(client("late"));

        nowMs.addAndGet(ClientStats.REVIEW_INTERVAL_MS);
        inventIds(1);
        stats.onFetched(client("late"), 1, 1000);

        assertThat(stats.totals()).containsEntry(client("late"), new Traffic(0, 0, 1000, 1));
        assertThat(sum().fetchedBytes()).isEqualTo(101_000);
    }

    @Test
    void aBusyClientThatPausesOutlastsInventedIds() {
        stats.onProduced(client("hourly"), 1, 1_000_000);
        for (int review = 0; review < 20; review++) {
            inventIds(2000);
            nowMs.addAndGet(ClientStats.REVIEW_INTERVAL_MS);
        }

        assertThat(stats.totals()).containsKey(client("hourly"));
    }

    @Test
    void namesAreBoundedAndPrintable() {
        stats.onProduced(client("x".repeat(30_000) + "a"), 1, 10);
        stats.onProduced(client("x".repeat(30_000) + "b"), 1, 10);
        stats.onProduced(client("a\rb"), 1, 10);

        assertThat(stats.totals())
                .containsOnly(
                        Map.entry(client("x".repeat(120) + "..."), new Traffic(20, 2, 0, 0)),
                        Map.entry(client("a\\u000db"), new Traffic(10, 1, 0, 0)));
    }

    private void inventIds(int count) {
        for (int i = 0; i < count; i++) {
            stats.onProduced(client("invented-" + invented++), 1, 100);
        }
    }

    private Traffic sum() {
        return stats.totals().values().stream().reduce(Traffic.NONE, Traffic::plus);
    }

    private static ClientName client(String id) {
        return new ClientName("User:alice", id);
    }
}
