package io.millrace.core.coordinator;

import com.google.protobuf.ByteString;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.records.Marker;
import io.millrace.runtime.DeadlineTimer;
import io.millrace.runtime.ManualLoop;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A coordinator's partition without a broker. The test moves its clock, commits its records and changes its topics. */
public final class InMemoryCoordinatorLog implements CoordinatorLog {
    /** Either a record or a marker. */
    private record Entry(CoordinatorRecord record, long producerId, Marker marker) {}

    private final ManualLoop loop;
    private final CoordinatorMemory memory;
    private final CoordinatorMemory.Account account;
    private final RequestScheduler scheduler;
    private final List<Entry> entries = new ArrayList<>();
    private final UncommittedWrites uncommitted = new UncommittedWrites();
    private ClusterImage image = ClusterImage.EMPTY;
    private boolean isUnderMinIsr;

    public InMemoryCoordinatorLog() {
        this(0, 64 << 20);
    }

    public InMemoryCoordinatorLog(long startMs, long capacityBytes) {
        loop = new ManualLoop(startMs);
        memory = new CoordinatorMemory("test", "test state", capacityBytes);
        account = memory.new Account();
        scheduler = new RequestScheduler(loop::nowMs, loop, 1);
    }

    /** The same partition under its next leader, which is yet to {@link #load} it. */
    public InMemoryCoordinatorLog failOver() {
        var next = new InMemoryCoordinatorLog(loop.nowMs(), memory.limitBytes());
        next.image = image;
        next.entries.addAll(entries);
        return next;
    }

    public <S extends CoordinatorState> S load(S state) {
        for (Entry entry : entries) {
            if (entry.marker() == null) {
                state.replay(entry.record().key(), entry.record().value(), entry.producerId());
            } else {
                state.onMarker(entry.marker());
            }
        }
        state.onLoaded();
        return state;
    }

    /** Keeps the last record of each key. Only for a log without transactions. */
    public void compact() {
        var last = new HashMap<ByteString, Entry>();
        entries.forEach(entry -> last.put(ByteString.copyFrom(entry.record().key()), entry));
        entries.removeIf(entry ->
                !entry.equals(last.get(ByteString.copyFrom(entry.record().key()))));
    }

    /** Loses records, as damage to the only replica would. */
    public void lose(Predicate<CoordinatorRecord> isLost) {
        entries.removeIf(entry -> entry.marker() == null && isLost.test(entry.record()));
    }

    public void appendMarker(Marker marker) {
        entries.add(new Entry(null, marker.producerId(), marker));
    }

    /** Moves the high watermark to the end of the log, and runs the tasks that are due. */
    public void commit() {
        uncommitted.commitUpTo(entries.size());
        advance(0);
    }

    public void advance(long ms) {
        loop.advance(ms);
    }

    public void setUnderMinIsr(boolean isUnder) {
        isUnderMinIsr = isUnder;
    }

    /** Creates the topic if need be, and grows it to this many partitions. */
    public List<PartitionId> growTopic(String name, int partitions) {
        Topic known = image.topic(name);
        UUID id = known == null ? new UUID(1, image.version() + 1) : known.id();
        var records = new ArrayList<MetadataRecord>();
        if (known == null) {
            records.add(new MetadataRecord.TopicCreated(id, name, Map.of()));
        }
        List<PartitionId> ids = IntStream.range(0, partitions)
                .mapToObj(index -> new PartitionId(id, index))
                .toList();
        var partition = new Partition(List.of(1), List.of(1), List.of(), List.of(1), 1, 0, 0, 1, false, null);
        ids.forEach(each -> records.add(new MetadataRecord.PartitionChanged(each, partition)));
        image = image.apply(new MetadataChange(image.version(), records));
        return ids;
    }

    public void finalizeUpgrade() {
        image = image.apply(new MetadataChange(image.version(), MetadataRecord.allOf(FinalizedFeatures.NEWEST)));
    }

    public void deleteTopic(String name) {
        image = image.apply(new MetadataChange(
                image.version(),
                List.of(new MetadataRecord.TopicDeleted(image.topic(name).id()))));
    }

    public long usedBytes() {
        return memory.usedBytes();
    }

    @Override
    public CoordinatorMemory.Account memory() {
        return account;
    }

    @Override
    public RequestScheduler scheduler() {
        return scheduler;
    }

    @Override
    public ClusterImage image() {
        return image;
    }

    @Override
    public long timeMs() {
        return loop.nowMs();
    }

    @Override
    public DeadlineTimer timer(Runnable task) {
        return new DeadlineTimer(loop, task);
    }

    @Override
    public void execute(Runnable task) {
        loop.execute(task);
    }

    @Override
    public void runIfOpen(Runnable task) {
        task.run();
    }

    @Override
    public Outcome<Done> checkWritable() {
        return isUnderMinIsr ? Outcome.refused(ErrorCode.COORDINATOR_NOT_AVAILABLE, "Under min ISR.") : Done.OK;
    }

    @Override
    public void write(String owner, Stream<CoordinatorRecord> records) {
        writeInTransaction(owner, CoordinatorState.NO_TRANSACTION, (short) -1, records);
    }

    @Override
    public Outcome<Done> writeInTransaction(
            String owner, long producerId, short epoch, Stream<CoordinatorRecord> records) {
        records.forEach(record -> entries.add(new Entry(record, producerId, null)));
        uncommitted.add(owner, entries.size(), loop.nowMs());
        return Done.OK;
    }

    @Override
    public void afterCommit(String owner, Runnable task) {
        uncommitted.await(owner, task, null);
    }

    @Override
    public <T> Consumer<Outcome<T>> afterLeadershipCheck(String owner, Consumer<Outcome<T>> answer) {
        return answer;
    }
}
