package io.millrace.cli.transactions;

import io.millrace.cli.common.CallResults;
import io.millrace.cli.transactions.TransactionReports.PartitionProducer;
import io.millrace.cli.transactions.TransactionReports.Transaction;
import io.millrace.client.TopicPartition;
import io.millrace.client.admin.Admin;
import io.millrace.v1.ListTransactionsRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Compares the partitions' open transactions with those that the coordinators know. */
record OpenTransactions(Admin admin) {
    List<PartitionProducer> in(Collection<TopicPartition> partitions) {
        var open = new ArrayList<PartitionProducer>();
        CallResults.collect(
                        "Partitions asked",
                        partitions,
                        each -> admin.transactions()
                                .producers(each)
                                .thenApply(found -> found.stream()
                                        .filter(producer -> producer.hasTransactionStartOffset())
                                        .map(producer -> PartitionProducer.of(each, producer))
                                        .toList()))
                .all()
                .values()
                .forEach(open::addAll);
        return open;
    }

    /** The open transactions that no coordinator is going to end. */
    List<PartitionProducer> hangingIn(Collection<TopicPartition> partitions, Duration leastIdle, long nowMs) {
        List<PartitionProducer> idle = in(partitions).stream()
                .filter(each -> each.idleMs(nowMs) >= leastIdle.toMillis())
                .toList();
        Map<PartitionProducer, Transaction> owners = ownersOf(idle);
        List<PartitionProducer> suspects =
                idle.stream().filter(each -> !owners.containsKey(each)).toList();
        // A transaction that ended between the two queries is unknown to its coordinator too, so check again.
        Set<PartitionProducer> stillOpen = Set.copyOf(
                in(suspects.stream().map(PartitionProducer::topicPartition).toList()));
        return suspects.stream().filter(stillOpen::contains).toList();
    }

    /** Each producer's transaction. Omits a producer whose coordinator has no transaction in that partition. */
    Map<PartitionProducer, Transaction> ownersOf(List<PartitionProducer> producers) {
        if (producers.isEmpty()) {
            return Map.of();
        }
        var filter = ListTransactionsRequest.newBuilder()
                .addAllProducerIds(producers.stream()
                        .map(PartitionProducer::producerId)
                        .distinct()
                        .toList());
        var byProducer = new HashMap<Long, Transaction>();
        admin.transactions().list(filter.build()).join().stream()
                .map(Transaction::of)
                .forEach(each -> byProducer.put(each.producerId(), each));
        var owners = new HashMap<PartitionProducer, Transaction>();
        for (PartitionProducer producer : producers) {
            Transaction owner = byProducer.get(producer.producerId());
            if (owner != null && owner.partitions().contains(producer.topicPartition())) {
                owners.put(producer, owner);
            }
        }
        return owners;
    }
}
