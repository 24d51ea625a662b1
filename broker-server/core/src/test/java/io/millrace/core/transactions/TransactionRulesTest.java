package io.millrace.core.transactions;

import static io.millrace.core.transactions.TransactionFixture.TIMEOUT_MS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.tuple;

import io.millrace.common.ErrorCode;
import io.millrace.core.coordinator.Response;
import io.millrace.core.transactions.TransactionFixture.SentMarker;
import java.util.Set;
import org.junit.jupiter.api.Test;

class TransactionRulesTest {
    private final TransactionFixture coordinator = new TransactionFixture();

    @Test
    void markersAreSentOnlyOnceTheDecisionHasCommitted() {
        ProducerIdentity producer = coordinator.begin();

        coordinator.end(producer, true, false);
        assertThat(coordinator.inFlight).isEmpty();

        coordinator.log.commit();
        assertMarkerInFlight(producer, true);
        coordinator.writeMarkers();
        assertThat(coordinator.current().state()).isEqualTo(TransactionState.COMPLETE_COMMIT);
    }

    @Test
    void aNewProducerAbortsTheOpenTransactionAndFencesTheOldOne() {
        ProducerIdentity old = coordinator.begin();

        Response<ProducerIdentity> successor = coordinator.init(ProducerIdentity.NONE);
        coordinator.log.commit();
        assertMarkerInFlight(old.inNextEpoch(), false);
        assertThat(successor.isPending()).isTrue();

        coordinator.writeMarkers();
        assertThat(successor.value().epoch()).isGreaterThan(old.epoch());
        assertThat(coordinator.end(old, true, false).error()).isEqualTo(ErrorCode.PRODUCER_FENCED);
    }

    @Test
    void aRetriedEndTxnGetsTheSameResponseAndTheOppositeOneIsRefused() {
        ProducerIdentity producer = coordinator.begin();
        ProducerIdentity next = coordinator.end(producer, true, true).value();

        assertThat(next).isEqualTo(producer.inNextEpoch());
        assertThat(coordinator.end(producer, true, true).value()).isEqualTo(next);
        assertThat(coordinator.end(producer, false, true).error()).isEqualTo(ErrorCode.INVALID_TXN_STATE);
    }

    @Test
    void verificationPassesOnlyForAPartitionThatWasAdded() {
        ProducerIdentity producer = coordinator.begin();

        assertThat(coordinator.add(producer, 0, false).error()).isEqualTo(ErrorCode.NONE);
        assertThat(coordinator.add(producer, 1, false).error()).isEqualTo(ErrorCode.TRANSACTION_ABORTABLE);
    }

    @Test
    void theNextTransactionWaitsForTheMarkersForALimitedTime() {
        ProducerIdentity next = coordinator.end(coordinator.begin(), true, true).value();

        Response<CoordinatorSequence> early = coordinator.add(next, 1, true);
        coordinator.log.advance(3000);
        Response<CoordinatorSequence> late = coordinator.add(next, 1, true);
        coordinator.writeMarkers();

        assertThat(early.error()).isEqualTo(ErrorCode.CONCURRENT_TRANSACTIONS);
        assertThat(late.error()).isEqualTo(ErrorCode.NONE);
        assertThat(coordinator.current().partitions()).containsExactly(coordinator.partitions.get(1));
    }

    @Test
    void theTimeoutRunsFromTheStartOfTheTransactionAcrossFailover() {
        ProducerIdentity producer = coordinator.begin();
        coordinator.log.advance(TIMEOUT_MS - 1000);
        coordinator.failOver();
        assertThat(coordinator.current().state()).isEqualTo(TransactionState.ONGOING);

        coordinator.log.advance(1100);
        coordinator.log.commit();

        assertMarkerInFlight(producer.inNextEpoch(), false);
    }

    @Test
    void aMarkerIsSentAgainAfterAnErrorAndByTheNextCoordinator() {
        ProducerIdentity producer = coordinator.begin();
        coordinator.end(producer, true, false);
        coordinator.log.commit();

        coordinator.respond(coordinator.inFlight.get(0), ErrorCode.NOT_LEADER_OR_FOLLOWER);
        coordinator.log.advance(100);
        assertMarkerInFlight(producer, true);

        coordinator.failOver();
        assertMarkerInFlight(producer, true);
    }

    @Test
    void anExhaustedEpochLeadsToANewProducerId() {
        ProducerIdentity last = coordinator.skipToEpoch(Short.MAX_VALUE - 1);
        coordinator.add(last, 0, true);

        ProducerIdentity next = coordinator.end(last, true, true).value();
        coordinator.log.commit();

        assertThat(next.id()).isNotEqualTo(last.id());
        assertThat(next.epoch()).isZero();
        assertMarkerInFlight(new ProducerIdentity(last.id(), Short.MAX_VALUE), true);
    }

    @Test
    void illegalChangesBreakAnInvariant() {
        ProducerIdentity producer = coordinator.begin();
        TransactionMetadata ongoing = coordinator.current();
        TransactionMetadata fenced =
                ongoing.prepared(false, producer.inNextEpoch(), producer, 0).completed(0);
        TransactionMetadata elsewhere = fenced.withPartitions(Set.of(coordinator.partitions.get(1)), 0);

        assertThatIllegalStateException()
                .isThrownBy(() -> ongoing.checkTransitionTo(fenced))
                .withMessageContaining("from ONGOING to COMPLETE_ABORT");
        assertThatIllegalStateException()
                .isThrownBy(() -> fenced.checkTransitionTo(ongoing))
                .withMessageContaining("is followed by");
        assertThatIllegalStateException()
                .isThrownBy(() -> ongoing.checkTransitionTo(elsewhere))
                .withMessageContaining("loses a partition");
    }

    private void assertMarkerInFlight(ProducerIdentity producer, boolean commit) {
        assertThat(coordinator.inFlight)
                .extracting(SentMarker::partition, SentMarker::producer, SentMarker::commit)
                .containsExactly(tuple(coordinator.partitions.get(0), producer, commit));
    }
}
