package io.millrace.core.produce;

import static java.util.Map.entry;

import io.millrace.common.Outcome;
import io.millrace.core.coordinator.LeaderHandle;
import io.millrace.core.logging.RequestTimer;
import io.millrace.core.transactions.ProducerIdentity;
import io.millrace.core.transactions.TransactionParticipant;
import io.millrace.core.transactions.TransactionalWriter;
import io.millrace.replication.Acks;
import io.millrace.replication.Leader;
import io.millrace.replication.Shard;
import io.millrace.replication.Write;
import io.millrace.runtime.Loop;
import io.millrace.runtime.Mailbox;
import io.millrace.storage.TopicPartition;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Carries writes to a shard. Those that arrive for a partition before the shard gets to them reach its leader together,
 * in their order. Their connections bound how many there are.
 */
final class WriteInbox {
    record Target(TopicPartition name, UUID topicId) {}

    record Entry(
            Target target,
            Write write,
            ProduceService.@Nullable InTransaction transaction,
            @Nullable RequestTimer timer) {}

    private final Shard shard;
    private final TransactionParticipant participant;
    private final Mailbox<Entry> mailbox;
    private final HeldWrites held;
    private final WriteForwarder forwarder;

    WriteInbox(Shard shard, TransactionParticipant participant, WriteForwarder forwarder) {
        this.forwarder = forwarder;
        this.shard = shard;
        this.mailbox = new Mailbox<>(shard.loop(), this::deliver);
        this.participant = participant;
        this.held = new HeldWrites(shard, this::deliverTo);
    }

    /** Called on any thread. With the {@code senderLoop} that it runs on, all writes of that loop's task cross together. */
    void add(
            @Nullable Loop senderLoop,
            TopicPartition name,
            UUID topicId,
            Write write,
            ProduceService.@Nullable InTransaction transaction,
            @Nullable RequestTimer timer) {
        var entry = new Entry(new Target(name, topicId), write, transaction, timer);
        if (senderLoop == null || !senderLoop.inLoop() || shard.loop().inLoop()) {
            mailbox.add(entry);
        } else {
            mailbox.addFrom(senderLoop, entry);
        }
    }

    private void deliver(List<Entry> arrived) {
        var byPartition = new LinkedHashMap<Target, List<Entry>>();
        for (Entry entry : arrived) {
            if (entry.timer() != null) {
                entry.timer().markOnShard(entry.write().acks() == Acks.ALL);
            }
            byPartition
                    .computeIfAbsent(entry.target(), target -> new ArrayList<>())
                    .add(entry);
        }
        byPartition.forEach(held::add);
    }

    private void deliverTo(Target target, List<Entry> entries) {
        var plain = new ArrayList<Write>();
        for (Entry entry : entries) {
            if (forwarder.offer(shard, target.name(), target.topicId(), entry.write())) {
                continue;
            }
            if (entry.transaction() == null) {
                plain.add(entry.write());
            } else {
                append(target, List.copyOf(plain));
                plain.clear();
                appendIfAdmitted(target, entry.write(), entry.transaction());
            }
        }
        append(target, plain);
    }

    private void append(Target target, List<Write> writes) {
        if (!writes.isEmpty()) {
            shard.withLeader(target.name(), target.topicId(), -1, leader -> append(leader, writes));
        }
    }

    private void appendIfAdmitted(Target target, Write write, ProduceService.InTransaction transaction) {
        var producer =
                new ProducerIdentity(write.batch().producerId(), write.batch().producerEpoch());
        var writer = new TransactionalWriter(transaction.transactionalId(), producer, transaction.addsPartitions());
        shard.withLeader(target.name(), target.topicId(), -1, leader -> {
            if (leader.isOk()) {
                participant.verify(
                        new LeaderHandle(shard, target.name(), leader.value()),
                        writer,
                        verdict -> append(verdict.flatMap(admitted -> leader), List.of(write)));
            } else {
                write.reply().accept(leader.refusal());
            }
        });
    }

    private static void append(Outcome<Leader> leader, List<Write> writes) {
        if (leader.isOk()) {
            leader.value().append(writes);
        } else {
            writes.forEach(write -> write.reply().accept(leader.refusal()));
        }
    }
}
