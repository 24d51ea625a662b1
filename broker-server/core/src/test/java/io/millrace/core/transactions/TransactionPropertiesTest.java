package io.millrace.core.transactions;

import static io.millrace.core.transactions.TransactionFixture.TIMEOUT_MS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.core.coordinator.Response;
import io.millrace.core.transactions.TransactionFixture.SentMarker;
import io.millrace.metadata.image.PartitionId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** Current and fenced producers send any request, among failovers, timeouts and failed markers. */
class TransactionPropertiesTest {
    private TransactionFixture coordinator;

    /** The partitions that the coordinator has let a transaction into, and that have had no marker since. */
    private Set<PartitionId> open;

    @Property(seed = "890", tries = 300)
    void everyOpenPartitionGetsTheMarkerThatWasDecidedAndEpochsNeverFall(@ForAll long seed) {
        var random = new Random(seed);
        coordinator = new TransactionFixture();
        open = new HashSet<>();
        var responses = new ArrayList<Response<?>>();
        var producers = new ArrayList<>(List.of(
                ProducerIdentity.NONE, coordinator.skipToEpoch(random.nextBoolean() ? 0 : Short.MAX_VALUE - 4)));
        for (int step = 0; step < 150; step++) {
            TransactionMetadata before = coordinator.current();
            ProducerIdentity producer =
                    random.nextInt(4) > 0 ? before.producer() : producers.get(random.nextInt(producers.size()));
            switch (random.nextInt(12)) {
                case 0 -> responses.add(coordinator.init(random.nextBoolean() ? producer : ProducerIdentity.NONE));
                case 1, 2, 3 -> responses.add(coordinator.add(producer, random.nextInt(3), random.nextInt(4) > 0));
                case 4, 5 -> responses.add(end(producer, random.nextBoolean(), random.nextBoolean()));
                case 6 -> coordinator.log.advance(random.nextInt(random.nextBoolean() ? 1000 : TIMEOUT_MS));
                case 7 -> {
                    responses.clear();
                    coordinator.failOver();
                    boolean needsNoMarkers =
                            before.state().isPrepared() && before.partitions().isEmpty();
                    assertThat(coordinator.current())
                            .isEqualTo(needsNoMarkers ? before.completed(coordinator.log.timeMs()) : before);
                }
                default -> respondToAMarker(random.nextInt(4) == 0 ? ErrorCode.NOT_LEADER_OR_FOLLOWER : ErrorCode.NONE);
            }
            ProducerIdentity now = coordinator.current().producer();
            if (!now.equals(before.producer())) {
                assertThat(producers).noneMatch(earlier -> earlier.id() == now.id() && earlier.epoch() >= now.epoch());
                producers.add(now);
            }
            checkOpenPartitions();
        }

        for (int round = 0; round < 20; round++) {
            coordinator.log.advance(TIMEOUT_MS);
            respondToAMarker(ErrorCode.NONE);
            checkOpenPartitions();
        }
        assertThat(open).isEmpty();
        assertThat(responses).noneMatch(Response::isPending);
        coordinator.log.advance(TimeUnit.DAYS.toMillis(8));
        assertThat(coordinator.log.usedBytes()).isZero();
    }

    private Response<ProducerIdentity> end(ProducerIdentity producer, boolean commit, boolean bumpsEpoch) {
        Response<ProducerIdentity> response = coordinator.end(producer, commit, bumpsEpoch);
        if (!response.isPending() && response.error() == ErrorCode.NONE) {
            assertThat(coordinator.current().state().hasDecided(commit)).isTrue();
        }
        return response;
    }

    private void respondToAMarker(ErrorCode error) {
        coordinator.log.commit();
        if (!coordinator.inFlight.isEmpty()) {
            SentMarker marker = coordinator.inFlight.get(0);
            assertThat(coordinator.current().state())
                    .isEqualTo(marker.commit() ? TransactionState.PREPARE_COMMIT : TransactionState.PREPARE_ABORT);
            if (error == ErrorCode.NONE) {
                open.remove(marker.partition());
            }
            coordinator.respond(marker, error);
        }
    }

    private void checkOpenPartitions() {
        TransactionMetadata current = coordinator.current();
        if (current.state() == TransactionState.ONGOING) {
            open.addAll(current.partitions());
        }
        assertThat(open).as("partitions that still need a marker").isSubsetOf(current.partitions());
    }
}
