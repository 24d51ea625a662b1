package io.millrace.cli.transactions;

import io.millrace.cli.common.Answers;
import io.millrace.cli.transactions.Reports.Transaction;
import io.millrace.cli.transactions.Reports.Writer;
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

/** Compares what partitions hold open with what the coordinators know. */
record OpenTransactions(Admin admin) {
    List<Writer> in(Collection<TopicPartition> partitions) {
        var open = new ArrayList<Writer>();
        Answers.to(
                        "Partitions asked",
                        partitions,
                        each -> admin.transactions()
                                .producers(each)
                                .thenApply(found -> found.stream()
                                        .filter(producer -> producer.hasTransactionStartOffset())
                                        .map(producer -> Writer.of(each, producer))
                                        .toList()))
                .all()
                .values()
                .forEach(open::addAll);
        return open;
    }

    /** Those that no coordinator is going to end. */
    List<Writer> hangingIn(Collection<TopicPartition> partitions, Duration leastIdle, long nowMs) {
        List<Writer> idle = in(partitions).stream()
                .filter(each -> each.idleMs(nowMs) >= leastIdle.toMillis())
                .toList();
        Map<Writer, Transaction> owners = ownersOf(idle);
        List<Writer> suspects =
                idle.stream().filter(each -> !owners.containsKey(each)).toList();
        // One that ended between the two looks is unknown to its coordinator too.
        Set<Writer> stillOpen =
                Set.copyOf(in(suspects.stream().map(Writer::place).toList()));
        return suspects.stream().filter(stillOpen::contains).toList();
    }

    /** Leaves out the writers whose coordinator has no transaction in their partition. */
    Map<Writer, Transaction> ownersOf(List<Writer> writers) {
        if (writers.isEmpty()) {
            return Map.of();
        }
        var filter = ListTransactionsRequest.newBuilder()
                .addAllProducerIds(
                        writers.stream().map(Writer::producerId).distinct().toList());
        var byProducer = new HashMap<Long, Transaction>();
        admin.transactions().list(filter.build()).join().stream()
                .map(Transaction::of)
                .forEach(each -> byProducer.put(each.producerId(), each));
        var owners = new HashMap<Writer, Transaction>();
        for (Writer writer : writers) {
            Transaction owner = byProducer.get(writer.producerId());
            if (owner != null && owner.partitions().contains(writer.place())) {
                owners.put(writer, owner);
            }
        }
        return owners;
    }
}
