package io.millrace.core.routing.v1;

import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.transactions.ProducerIdentity;
import io.millrace.core.transactions.TransactionFilter;
import io.millrace.core.transactions.TransactionMetadata;
import io.millrace.storage.producer.ActiveProducer;
import io.millrace.v1.DescribeProducersResponse;
import io.millrace.v1.ListTransactionsRequest;
import io.millrace.v1.ProducerDescription;
import io.millrace.v1.TransactionDescription;
import io.millrace.v1.TransactionState;
import io.millrace.v1.TransactionalProducer;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Transactions and producers, to and from the transaction service's messages. */
final class TransactionMessages {
    private TransactionMessages() {}

    static ProducerIdentity decode(TransactionalProducer producer) {
        return new ProducerIdentity(producer.getId(), (short) producer.getEpoch());
    }

    static TransactionalProducer encode(String transactionalId, ProducerIdentity producer) {
        return TransactionalProducer.newBuilder()
                .setTransactionalId(transactionalId)
                .setId(producer.id())
                .setEpoch(producer.epoch())
                .build();
    }

    static TransactionFilter filter(ListTransactionsRequest request) {
        return new TransactionFilter(
                Stream.of(io.millrace.core.transactions.TransactionState.values())
                        .filter(state -> request.getStatesCount() == 0
                                || request.getStatesList().contains(stateNamed(state.name())))
                        .collect(Collectors.toSet()),
                Set.copyOf(request.getProducerIdsList()),
                request.hasRunningForMs() ? request.getRunningForMs() : -1,
                request.getIdPattern());
    }

    static TransactionDescription description(TransactionMetadata transaction, MetadataCache coordinator) {
        var description = TransactionDescription.newBuilder()
                .setProducer(encode(transaction.id(), transaction.producer()))
                .setState(stateNamed(transaction.state().name()))
                .setTimeoutMs(transaction.timeoutMs())
                .addAllPartitions(PartitionMessages.sorted(transaction.partitions(), coordinator.image()))
                .setCoordinatorId(coordinator.nodeId());
        if (transaction.startMs() >= 0) {
            description.setStartTimeMs(transaction.startMs());
        }
        return description.build();
    }

    static DescribeProducersResponse producers(List<ActiveProducer> producers) {
        return DescribeProducersResponse.newBuilder()
                .addAllProducers(producers.stream()
                        .sorted(Comparator.comparingLong(ActiveProducer::id))
                        .map(TransactionMessages::description)
                        .toList())
                .build();
    }

    private static ProducerDescription description(ActiveProducer producer) {
        var description = ProducerDescription.newBuilder().setId(producer.id()).setEpoch(producer.epoch());
        if (producer.lastSequence() >= 0) {
            description.setLastSequence(producer.lastSequence());
        }
        if (producer.lastTimestamp() >= 0) {
            description.setLastTimestampMs(producer.lastTimestamp());
        }
        if (producer.coordinatorEpoch() >= 0) {
            description.setCoordinatorEpoch(producer.coordinatorEpoch());
        }
        if (producer.transactionStartOffset() >= 0) {
            description.setTransactionStartOffset(producer.transactionStartOffset());
        }
        return description.build();
    }

    private static TransactionState stateNamed(String name) {
        return TransactionState.valueOf("TRANSACTION_STATE_" + name);
    }
}
