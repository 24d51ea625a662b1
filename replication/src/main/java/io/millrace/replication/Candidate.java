package io.millrace.replication;

import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Protos;
import io.millrace.metadata.proto.LogReport;

/** A replica of a leaderless partition. It tells the controller how far its log reaches, in case logs must be compared. */
final class Candidate implements Role, Ticker.Waiter {
    private final Term term;
    private long reportedMs;
    private boolean ended;

    Candidate(Term term) {
        this.term = term;
    }

    @Override
    public void onImage(Partition state) {
        report();
        term.shard().ticker().add(this);
    }

    @Override
    public boolean onTick(long nowMs) {
        if (!ended && nowMs - reportedMs >= NewsOutbox.REPEAT_MS) {
            report();
        }
        return !ended;
    }

    @Override
    public void onSettings() {}

    @Override
    public void onPersisted() {}

    @Override
    public void end() {
        ended = true;
    }

    private void report() {
        reportedMs = term.nowMs();
        term.shard()
                .news()
                .add(LogReport.newBuilder()
                        .setTopicId(Protos.of(term.topicId()))
                        .setPartition(term.name().partition())
                        .setLeaderEpoch(term.leaderEpoch())
                        .setLastEpoch(term.log().lastEpoch())
                        .setEndOffset(term.log().endOffset())
                        .setDamaged(term.log().damage().exists())
                        .build());
    }
}
