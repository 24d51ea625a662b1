package io.millrace.client.producer;

import io.grpc.MethodDescriptor;
import io.millrace.client.GroupMembership;
import io.millrace.client.MillraceException;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.ClientFutures;
import io.millrace.client.internal.OffsetMessages;
import io.millrace.v1.Decision;
import io.millrace.v1.EndTransactionRequest;
import io.millrace.v1.GroupServiceGrpc;
import io.millrace.v1.InitTransactionsRequest;
import io.millrace.v1.TransactionServiceGrpc;
import io.millrace.v1.TransactionalProducer;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** A transactional producer's state machine. Records are accepted only while a transaction is open. */
final class TransactionManager {
    private static final String NOT_OPEN = "No transaction is open; call beginTransaction first";

    private enum State {
        NEW("Call initTransactions first"),
        READY(NOT_OPEN),
        OPEN("A transaction is open already"),
        /** The commit may be durable already, so the only allowed call is another commit. */
        COMMITTING("The outcome of a commit is unknown; call commitTransaction again"),
        /** A commit has been refused, or an abort has begun. */
        ABORTING("The transaction has failed; call abortTransaction");

        final String errorMessage;

        State(String errorMessage) {
            this.errorMessage = errorMessage;
        }
    }

    private final ProducerSettings settings;
    private final ProducerPipeline pipeline;
    private final AtomicReference<@Nullable MillraceException> firstFailure = new AtomicReference<>();
    private volatile boolean isFenced;
    private volatile State state = State.NEW;
    private volatile TransactionalProducer producer = TransactionalProducer.getDefaultInstance();
    private long batchesBefore;
    private boolean hasOffsets;

    TransactionManager(ProducerSettings settings, ProducerPipeline pipeline) {
        this.settings = settings;
        this.pipeline = pipeline;
        pipeline.accumulator.rejectAppends(State.NEW.errorMessage);
    }

    synchronized void init() {
        if (state != State.NEW) {
            throw new IllegalStateException("initTransactions has been called already");
        }
        var request = InitTransactionsRequest.newBuilder()
                .setTransactionalId(settings.transactionalId())
                .setTimeoutMs(settings.transactionTimeoutMs());
        adopt(call(TransactionServiceGrpc.getInitTransactionsMethod(), request.build())
                .getProducer());
    }

    synchronized void begin() {
        require(State.READY);
        batchesBefore = pipeline.accumulator.batchesOpened();
        hasOffsets = false;
        firstFailure.set(null);
        enter(State.OPEN);
    }

    synchronized void sendOffsets(Map<TopicPartition, OffsetAndMetadata> offsets, GroupMembership committer) {
        require(State.OPEN);
        requireUnfailed();
        if (!offsets.isEmpty()) {
            hasOffsets = true;
            try {
                call(
                        GroupServiceGrpc.getCommitOffsetsMethod(),
                        OffsetMessages.commit(committer, offsets)
                                .setTransaction(producer)
                                .build());
            } catch (MillraceException e) {
                onFailure(e);
                throw e;
            }
        }
    }

    synchronized void commit() {
        require(State.OPEN, State.COMMITTING);
        if (state == State.OPEN) {
            pipeline.accumulator.rejectAppends(NOT_OPEN);
            pipeline.flush();
            requireUnfailed();
            enter(State.COMMITTING);
        }
        try {
            end(Decision.DECISION_COMMIT);
        } catch (MillraceException e) {
            if (isFinal(e)) {
                enter(State.ABORTING);
            }
            // mayHaveTakenEffect tells the caller whether to commit again or to abort.
            throw isFenced ? e : new MillraceException(e.errorName(), e.getMessage(), !isFinal(e), e.getCause());
        }
    }

    synchronized void abort() {
        require(State.OPEN, State.ABORTING);
        enter(State.ABORTING);
        pipeline.failAll("The transaction was aborted");
        pipeline.flush();
        end(Decision.DECISION_ABORT);
    }

    /** A best-effort abort on close, so that consumers need not wait for the transaction's time-out. */
    CompletableFuture<?> abortIfOpen() {
        boolean isOpen = (state == State.OPEN || state == State.ABORTING) && !isFenced;
        return isOpen
                ? pipeline.link.call(
                        TransactionServiceGrpc.getEndTransactionMethod(), endRequest(Decision.DECISION_ABORT))
                : CompletableFuture.completedFuture(this);
    }

    /** A transaction that lacks one of its records must not commit. */
    void onFailure(MillraceException failure) {
        if (failure.errorName().equals(ProducerFencedException.NAME)) {
            isFenced = true;
        }
        firstFailure.compareAndSet(null, failure);
    }

    void requireUnfailed() {
        requireUnfenced();
        MillraceException failure = firstFailure.get();
        if (failure != null && state == State.OPEN) {
            throw new MillraceException(
                    failure.errorName(), "The transaction has to be aborted: " + failure.getMessage(), false, failure);
        }
    }

    /** Whether the coordinator has refused the commit, as opposed to not having responded. */
    private static boolean isFinal(MillraceException failure) {
        return Set.of(
                        "INVALID_TXN_STATE",
                        "INVALID_PRODUCER_EPOCH",
                        "INVALID_PRODUCER_ID_MAPPING",
                        "TRANSACTION_ABORTABLE")
                .contains(failure.errorName());
    }

    private void end(Decision decision) {
        if (hasOffsets || pipeline.accumulator.batchesOpened() > batchesBefore) {
            adopt(call(TransactionServiceGrpc.getEndTransactionMethod(), endRequest(decision))
                    .getProducer());
        } else {
            enter(State.READY);
        }
    }

    private EndTransactionRequest endRequest(Decision decision) {
        return EndTransactionRequest.newBuilder()
                .setProducer(producer)
                .setDecision(decision)
                .build();
    }

    private void adopt(TransactionalProducer next) {
        producer = next;
        pipeline.startEpoch(new ProducerIdAndEpoch(next.getId(), (short) next.getEpoch()));
        enter(State.READY);
    }

    private void enter(State next) {
        state = next;
        pipeline.accumulator.rejectAppends(next == State.OPEN ? null : next.errorMessage);
    }

    private void require(State... allowed) {
        requireUnfenced();

        if (!List.of(allowed).contains(state)) {
            throw new IllegalStateException(state.errorMessage);
        }
    }

    private void requireUnfenced() {
        if (isFenced) {
            throw new ProducerFencedException(settings.transactionalId());
        }
    }

    private <Q, R> R call(MethodDescriptor<Q, R> method, Q request) {
        try {
            return ClientFutures.await(pipeline.link.call(method, request, settings.maxBlockMs()));
        } catch (MillraceException e) {
            if (e.errorName().equals(ProducerFencedException.NAME)) {
                isFenced = true;
            }
            requireUnfenced();
            throw e;
        }
    }
}
