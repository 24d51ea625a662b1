package io.millrace.system.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.share.AcknowledgeType;
import io.millrace.core.share.Acknowledgement;
import io.millrace.core.share.AcquiredBatches;
import io.millrace.core.share.AcquiredRange;
import io.millrace.core.share.ShareFetch;
import io.millrace.core.share.ShareFetchResult;
import io.millrace.metadata.image.PartitionId;
import io.millrace.records.LogRecord;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Every delivery and acknowledgement of a {@link SimQueue}, as it happened at the broker. {@link QueueInvariants} judges them. */
final class QueueLedger {
    private static final Logger LOG = LoggerFactory.getLogger(QueueLedger.class);

    /** Later than every tick. Ticks order the beginnings and ends of all calls. */
    static final long NEVER = Long.MAX_VALUE;

    /** One call of {@code ShareService.fetch}. Its times are by its process's monotonic clock. */
    static final class Call {
        SimBroker broker;
        SimProcess process;
        String member;

        /** The committed end of the group's partition of {@code __consumer_offsets}, at the call's start and end. */
        long startStateOffset;

        long endStateOffset;

        long startTick;
        long endTick = NEVER;
        long startMs;
        long endMs;

        /** The latest time that the broker's wall clock had ever shown as the call ended. */
        long wallClockMs;

        Map<PartitionId, Outcome<Done>> acknowledged = Map.of();

        @Override
        public String toString() {
            return "%s at broker %d from %d to %d ms".formatted(member, broker.id, startMs, endMs);
        }
    }

    /** {@code logEnd} is the committed end of the partition as the record was delivered. */
    record Delivery(Call call, PartitionId partition, LogRecord record, int count, long logEnd) {
        @Override
        public String toString() {
            return "delivery " + count + " to " + call;
        }
    }

    record Answer(Call call, PartitionId partition, AcknowledgeType type) {
        boolean isConfirmed() {
            return error() == ErrorCode.NONE;
        }

        /** Only these refusals promise that nothing has changed. */
        boolean mayHaveCounted() {
            return error() != ErrorCode.INVALID_RECORD_STATE && error() != ErrorCode.INVALID_REQUEST;
        }

        private ErrorCode error() {
            Outcome<Done> outcome = call.acknowledged.get(partition);
            return outcome == null ? ErrorCode.REQUEST_TIMED_OUT : outcome.error();
        }

        @Override
        public String toString() {
            return type + " by " + call + ": " + error();
        }
    }

    /** Deliveries are in the order of their ends, and answers in that of their starts. */
    record Trail(List<Delivery> deliveries, List<Answer> answers) {
        Stream<Answer> answers(AcknowledgeType... types) {
            return answers.stream().filter(answer -> List.of(types).contains(answer.type));
        }
    }

    private final SimCluster cluster;
    private final PartitionId statePartition;
    private final Map<Integer, NavigableMap<Long, Trail>> trails = new HashMap<>();
    private final Map<String, Long> leftAtTick = new HashMap<>();
    private long tick;

    QueueLedger(SimCluster cluster, PartitionId statePartition) {
        this.statePartition = statePartition;
        this.cluster = cluster;
    }

    /** By offset. */
    NavigableMap<Long, Trail> trails(int partition) {
        return trails.computeIfAbsent(partition, absent -> new TreeMap<>());
    }

    Trail trail(int partition, long offset) {
        return trails(partition).computeIfAbsent(offset, absent -> new Trail(new ArrayList<>(), new ArrayList<>()));
    }

    /** When the member first asked a broker to release all that it holds. */
    long leftAtTick(String member) {
        return leftAtTick.getOrDefault(member, NEVER);
    }

    void onReleaseOfAll(String member) {
        LOG.info("At {} ms, {} releases all that it holds", cluster.time.nowMs(), member);
        leftAtTick.putIfAbsent(member, ++tick);
    }

    Call begin(SimBroker broker, ShareFetch request) {
        var call = new Call();
        call.broker = broker;
        call.process = broker.process();
        call.member = request.memberId();
        call.startStateOffset = cluster.invariants.committedEnd(statePartition);
        call.startTick = ++tick;
        call.startMs = call.process.nowMs();
        request.acknowledgements().forEach((partition, ranges) -> {
            LOG.info(
                    "At {} ms, {} sends broker {} for partition {}: {}",
                    cluster.time.nowMs(),
                    call.member,
                    broker.id,
                    partition.index(),
                    ranges);
            for (Acknowledgement range : ranges) {
                for (long offset = range.firstOffset(); offset <= range.lastOffset(); offset++) {
                    trail(partition.index(), offset).answers.add(new Answer(call, partition, range.type()));
                }
            }
        });
        return call;
    }

    /** Returns the records that the call has acquired. */
    List<Delivery> end(Call call, ShareFetchResult result) {
        call.endTick = ++tick;
        call.endMs = call.process.nowMs();
        call.wallClockMs = call.broker.latestWallClockMs();
        call.endStateOffset = cluster.invariants.committedEnd(statePartition);
        call.acknowledged = result.acknowledged();
        var deliveries = new ArrayList<Delivery>();
        new TreeMap<>(result.acquired()).forEach((partition, outcome) -> {
            LOG.info(
                    "At {} ms, {} gets from partition {}: {}",
                    cluster.time.nowMs(),
                    call,
                    partition.index(),
                    outcome.map(AcquiredBatches::ranges));
            if (outcome.isOk()) {
                deliveries.addAll(deliveriesOf(call, partition, outcome.value()));
            }
        });
        deliveries.forEach(each ->
                trail(each.partition.index(), each.record.offset()).deliveries.add(each));
        return deliveries;
    }

    private List<Delivery> deliveriesOf(Call call, PartitionId partition, AcquiredBatches acquired) {
        var records = new HashMap<Long, LogRecord>();
        for (RecordBatch batch : RecordBatches.in(acquired.lease().bytes())) {
            assertThat(batch.isCrcValid())
                    .as("the CRC at offset %d", batch.baseOffset())
                    .isTrue();
            SimLogContents.recordsOf(batch).forEach(record -> records.put(record.offset(), record));
        }
        long logEnd = cluster.invariants.committedEnd(partition);

        var deliveries = new ArrayList<Delivery>();
        for (AcquiredRange range : acquired.ranges()) {
            for (long offset = range.firstOffset(); offset <= range.lastOffset(); offset++) {
                assertThat(records).as("the batches of %s", range).containsKey(offset);
                deliveries.add(new Delivery(call, partition, records.get(offset), range.deliveryCount(), logEnd));
            }
        }
        return deliveries;
    }
}
