package io.millrace.core.transactions;

import static io.millrace.core.settings.NodeConfigTest.configWith;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.InMemoryCoordinatorLog;
import io.millrace.core.coordinator.Response;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** One transaction coordinator partition without a broker, and requests for a transactional id "x". */
final class TransactionFixture implements MarkerChannel {
    static final String ID = "x";
    static final int TIMEOUT_MS = 60_000;

    private static final NodeConfig CONFIG = configWith();

    record SentMarker(
            PartitionId partition,
            ProducerIdentity producer,
            boolean commit,
            Consumer<Outcome<CoordinatorSequence>> callback) {}

    /** The markers that await their leaders' responses. */
    final List<SentMarker> inFlight = new ArrayList<>();

    InMemoryCoordinatorLog log = new InMemoryCoordinatorLog();
    final List<PartitionId> partitions = log.growTopic("t", 3);
    private TransactionCoordinatorState state;
    private long nextProducerId = 100;
    private long sequence;

    TransactionFixture() {
        failOver();
    }

    void failOver() {
        inFlight.clear();
        log = log.failOver();
        state = log.load(new TransactionCoordinatorState(
                log, CONFIG, this, () -> CompletableFuture.completedFuture(Outcome.ok(nextProducerId++))));
    }

    /** Null if the id is not known. */
    TransactionMetadata current() {
        return state.describe(ID).orElse(null);
    }

    Response<ProducerIdentity> init(ProducerIdentity expected) {
        return send(response -> state.init(ID, TIMEOUT_MS, expected, response));
    }

    Response<CoordinatorSequence> add(ProducerIdentity producer, int partition, boolean addsPartitions) {
        return send(response -> state.addPartitions(
                new TransactionalWriter(ID, producer, addsPartitions), Set.of(partitions.get(partition)), response));
    }

    Response<ProducerIdentity> end(ProducerIdentity producer, boolean commit, boolean bumpsEpoch) {
        return send(response -> state.end(ID, producer, commit, bumpsEpoch, response));
    }

    /** Starts a producer with an open transaction in partition 0. */
    ProducerIdentity begin() {
        ProducerIdentity producer = init(ProducerIdentity.NONE).value();
        add(producer, 0, true).value();
        return producer;
    }

    /** Puts the id in this epoch, as that many transactions would. */
    ProducerIdentity skipToEpoch(int epoch) {
        var producer = new ProducerIdentity(1, (short) epoch);
        log.write(
                ID,
                Stream.of(TransactionRecords.of(
                        TransactionMetadata.initialized(ID, producer, ProducerIdentity.NONE, TIMEOUT_MS, 0))));
        failOver();
        return producer;
    }

    void respond(SentMarker marker, ErrorCode error) {
        inFlight.remove(marker);
        marker.callback().accept(error == ErrorCode.NONE ? Outcome.ok(nextSequence()) : Outcome.refused(error, ""));
        log.advance(0);
    }

    /** Commits the log, and has the leaders acknowledge the markers that are then in flight. */
    void writeMarkers() {
        log.commit();
        List.copyOf(inFlight).forEach(marker -> respond(marker, ErrorCode.NONE));
    }

    @Override
    public CoordinatorSequence nextSequence() {
        return new CoordinatorSequence(0, sequence++);
    }

    @Override
    public void send(
            PartitionId id,
            Partition partition,
            ProducerIdentity producer,
            boolean commit,
            Consumer<Outcome<CoordinatorSequence>> callback) {
        inFlight.add(new SentMarker(id, producer, commit, callback));
    }

    private <T> Response<T> send(Consumer<Response<T>> request) {
        Response<T> response = Response.to(request);
        log.advance(0);
        return response;
    }
}
