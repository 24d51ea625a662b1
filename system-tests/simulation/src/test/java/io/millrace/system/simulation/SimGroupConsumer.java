package io.millrace.system.simulation;

import io.millrace.core.call.ResponseStream;
import io.millrace.core.consume.ConsumeSession;
import io.millrace.v1.Boundary;
import io.millrace.v1.ConsumeRequest;
import io.millrace.v1.ConsumeResponse;
import io.millrace.v1.PartitionNames;
import io.millrace.v1.PartitionOffset;
import io.millrace.v1.StoredRecord;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** A client of the Consume call, on any broker. It reads slowly at times, commits what it has read, and reconnects. */
final class SimGroupConsumer {
    /** What all members of the group report. */
    interface Observer {
        void onAssigned(int partition, long offset);

        void onRecord(int partition, long offset, String value);
    }

    private final SimCluster cluster;
    private final Timeline time;
    private final Observer observer;
    private Member member;
    private boolean isSteady;
    private boolean isStopped;

    SimGroupConsumer(SimCluster cluster, Observer observer) {
        this.cluster = cluster;
        this.time = cluster.time;
        this.observer = observer;
        tick();
    }

    /** From now on it keeps its call. */
    void settle() {
        isSteady = true;
    }

    void stop() {
        isStopped = true;
        if (member != null) {
            member.stream.cancel();
        }
    }

    private void tick() {
        if (isStopped) {
            return;
        }
        if (member == null || !member.stream.isOpen()) {
            SimStream stream = SimStream.toAnyBroker(cluster);
            member = stream == null ? null : new Member(stream);
        } else if (!isSteady && time.random.nextInt(25) == 0) {
            member.stream.cancel();
        } else {
            member.commit();
        }
        time.after(time.random.nextInt(600), this::tick);
    }

    private final class Member implements ResponseStream<ConsumeResponse> {
        final SimStream stream;
        private final ConsumeSession session;
        private final Map<Integer, Long> positions = new TreeMap<>();
        private Runnable onReady;
        private boolean isReady = true;
        private boolean isCommitting;

        Member(SimStream stream) {
            this.stream = stream;
            this.session = stream.services.consumers().open(stream.call, this);
            request(ConsumeRequest.newBuilder()
                    .setJoin(ConsumeRequest.Join.newBuilder()
                            .setGroupId(SimRoutedClients.GROUP)
                            .addTopics(SimRoutedClients.TOPIC)
                            .setStart(Boundary.BOUNDARY_EARLIEST)
                            .setRebalanceTimeoutMs(2000)));
        }

        @Override
        public boolean isReady() {
            return isReady;
        }

        @Override
        public void onReady(Runnable task) {
            onReady = task;
        }

        @Override
        public void send(ConsumeResponse response) {
            stream.toClient(() -> onResponse(response));
            if (isReady && time.random.nextInt(8) == 0) {
                isReady = false;
                time.after(
                        time.random.nextInt(300),
                        () -> stream.onBroker(() -> {
                            isReady = true;
                            onReady.run();
                        }));
            }
        }

        void commit() {
            if (!isCommitting && !positions.isEmpty()) {
                isCommitting = true;
                var commit = ConsumeRequest.Commit.newBuilder();
                positions.forEach((partition, offset) -> commit.addOffsetsBuilder()
                        .setTopic(SimRoutedClients.TOPIC)
                        .setPartition(partition)
                        .setOffset(offset));
                request(ConsumeRequest.newBuilder().setCommit(commit));
            }
        }

        private void request(ConsumeRequest.Builder request) {
            stream.onBroker(() -> session.onRequest(request.build(), () -> {}));
        }

        private void onResponse(ConsumeResponse response) {
            switch (response.getEventCase()) {
                case ASSIGNED -> response.getAssigned().getPartitionsList().forEach(this::onAssigned);
                case RECORDS -> onRecords(response.getRecords());
                case REVOKED -> {
                    forget(response.getRevoked());
                    request(ConsumeRequest.newBuilder().setRelease(response.getRevoked()));
                }
                case LOST -> forget(response.getLost());
                case COMMITTED -> isCommitting = false;
                case RESET, EVENT_NOT_SET ->
                    time.fail(new AssertionError("no record was lost, but a member was told " + response));
            }
        }

        private void onAssigned(PartitionOffset start) {
            time.require(
                    positions.put(start.getPartition(), start.getOffset()) == null,
                    () -> "a member was assigned a partition that it has");
            observer.onAssigned(start.getPartition(), start.getOffset());
        }

        private void onRecords(ConsumeResponse.Records records) {
            int partition = records.getPartition();
            for (StoredRecord record : records.getRecordsList()) {
                Long expected = positions.put(partition, record.getOffset() + 1);
                time.require(
                        Objects.equals(expected, record.getOffset()),
                        () -> "a member at offset " + expected + " was sent " + record.getOffset());
                observer.onRecord(
                        partition, record.getOffset(), record.getValue().toStringUtf8());
            }
        }

        private void forget(PartitionNames names) {
            names.getPartitionsList().forEach(name -> positions.remove(name.getPartition()));
        }
    }
}
