package io.millrace.system.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.system.ChildJvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/**
 * Known ways to lose data, each as an edit to a copy of one source file. {@link PlantedBugHunt} expects the simulation
 * to catch each.
 */
enum PlantedBug {
    TRUNCATING_TO_THE_WATERMARK("replication/Replica", "} else if (mustCloseLostTail(state, log)) {", """
            } else if (state.hasLeader() && state.leader() != shard.brokerId()
                    && log.highWatermark() < log.endOffset()) {
                truncate(log.highWatermark());
            } else if (mustCloseLostTail(state, log)) {"""),
    IGNORING_A_PENDING_JOINER("replication/isr/IsrState", "pending.containsJoinerEpochs(peer.id)", "false"),
    DROPPING_A_FOLLOWER_BEFORE_THE_CONTROLLER_HAS(
            "replication/isr/IsrState",
            "peer.inMaximalIsr = partition.isr().contains(peer.id)",
            "peer.inMaximalIsr = (pending == null ? partition.isr() : pending.getIsrList()).contains(peer.id)"),
    COMMITTING_BELOW_MIN_ISR("replication/isr/IsrState", "if (partition.isUnderMinIsr()) {", "if (false) {"),
    JOINING_BEFORE_THE_EPOCH_START(
            "replication/isr/IsrState",
            "Math.max(overdueOffset, Math.max(highWatermark, epochStartOffset))",
            "Math.max(0, highWatermark)"),
    NO_BROKER_EPOCH_CHECK(
            "metadata/controller/IsrDecisions",
            "image.isCurrent(id, proposal.getJoinerEpochsOrDefault(id, -1))",
            "true"),
    TRUSTING_AN_UNCLEAN_REPLICA("metadata/controller/BrokerDecisions", "keptDisks && flushedAll", "keptDisks"),
    TRUSTING_A_NEW_DISK("metadata/controller/BrokerDecisions", "keptDisks && flushedAll", "flushedAll"),
    ELECTING_THE_FIRST_LOG_AT_HAND(
            "metadata/controller/UncleanRecovery",
            "awaited.isEmpty() && hasAnyLog(reported)",
            "partition.elr().isEmpty() && hasAnyLog(reported)"),
    SHARING_A_SNAPSHOT_OLDER_THAN_THE_BROKERS_IMAGE(
            "metadata/controller/SharedSnapshot", " || snapshot.version() < feed.version()", ""),
    ACKNOWLEDGING_ACROSS_AN_EPOCH(
            "replication/Leader", "ended = true;", "ended = true; awaitingCommit.acknowledgeUpTo(Long.MAX_VALUE);"),
    ACKNOWLEDGING_A_DUPLICATE_AT_ONCE("replication/Leader", "verdict.nextOffset()", "0"),
    ACKNOWLEDGING_BEFORE_THE_FSYNC("replication/FlushScheduler", "settings.syncsBeforeAcknowledging() ||", ""),
    LATEST_OFFSET_FROM_A_STALE_WATERMARK("replication/isr/IsrState", "highWatermark >= epochStartOffset", "true"),
    EARLY_TOMBSTONE_REMOVAL(
            "replication/LeaderCleaning",
            "lowest(cleanedWithStore, Report::cleanedOffset, id -> true)",
            "cleanedWithStore"),
    KEEPING_A_LOG_THAT_MISSED_A_PURGE("replication/FollowerProgress", "mustStartOver || ", ""),
    REUSING_THE_OFFSETS_OF_A_LOST_TAIL("storage/LostTail", "if (from < to) {", "if (false) {"),
    SERVING_UNCOMMITTED_RECORDS_AT_A_FOLLOWER(
            "replication/Follower", "return log.highWatermark();", "return log.endOffset();"),
    SWITCHING_TO_AN_UNSYNCED_FUTURE_REPLICA("storage/LogCopy", "future.disk().sync(file);", ""),
    SERVING_WITHOUT_THE_CRC("storage/segment/OffsetPosition", "!batch.isCrcValid()", "false"),
    REPEATING_A_FORWARDED_WRITE_WITHOUT_A_SEQUENCE("core/routing/LeaderRouter", " && write.isIdempotent()", ""),
    TAKING_NO_ANSWER_FOR_NOT_WRITTEN("core/call/ErrorKind", "kind == UNKNOWN || ", ""),
    FORWARDING_A_PARTITIONS_WRITES_SIDE_BY_SIDE("core/routing/PartitionWriteQueue", "isSendingAlone = true;", ""),
    COUNTING_UPLOADED_BYTES_IN_BOTH_TIERS(
            "replication/tiering/TieredRetention",
            "remote.segmentsFrom(localBase)",
            "remote.segmentsFrom(Long.MAX_VALUE)"),
    LISTING_AN_UPLOAD_THAT_NEVER_LANDED("remote/RemoteStorage", "stats.uploadErrors().increment(); throw e;", ""),
    REUSING_AN_OBJECTS_NAME(
            "remote/RemoteStorage", "index.toSegment(sequence, newNonce())", "index.toSegment(sequence, 0)"),
    DELETING_LOCAL_SEGMENTS_BEFORE_THEIR_UPLOAD_COMMITS(
            "replication/tiering/LeaderTiering",
            "Math.min(deletableOffset(), log.highWatermark())",
            "log.highWatermark()"),
    SWEEPING_AN_UPLOAD_THAT_MAY_STILL_COMMIT("remote/SegmentName", " || log.mayAdd(sequence, endOffset)", ""),
    SWEEPING_THE_SEGMENTS_OF_A_CUT("core/backup/OrphanSearch", "&& !inCuts.mightContain(name.nonce() ^ salt)", ""),
    CUTTING_WHILE_TRANSACTIONS_COMMIT(
            "core/transactions/CommitHold", "if (isCommitting.getAsBoolean()) {", "if (false) {"),
    REMOVING_A_TOMBSTONE_THAT_THE_BACKUP_NEEDS(
            "replication/LeaderCleaning", "Math.min(cleanedOffset, tiering.cleanedOffset())", "cleanedOffset"),
    ACKNOWLEDGING_ON_THE_SOURCES_WORD_ALONE(
            "core/link/copy/ForwardedWrites", "unconfirmed.add(entry);", "entry.reply(outcome);"),
    PROMOTING_BEFORE_THE_COPY_HAS_DRAINED("core/link/Promotion", "report.getDrained() && ", ""),
    REPEATING_A_WRITE_THAT_MAY_BE_AT_THE_SOURCE(
            "core/link/copy/ForwardedWrites", "!mayBeAtSource || write.batch().baseSequence() >= 0", "true"),
    IGNORING_TRUNCATION_AT_THE_SOURCE(
            "core/link/copy/PartitionCopy",
            "Wanted(route, endOffset, leader.copy().lastEpoch())",
            "Wanted(route, endOffset, -1)"),
    CONFIRMING_AN_ACCEPT_BEFORE_IT_IS_STORED(
            "core/share/SharePartition", "current.writer().afterNextWrite(answer);", "answer.accept(applied);"),
    FINISHING_A_RECORD_BEFORE_ITS_DEAD_LETTER_COMMITS(
            "core/share/DeadLetterWriter", "if (appended.isOk()) {", "if (true) {"),
    DELIVERING_AS_A_DEPOSED_LEADER("core/share/SharePartition", "if (hasLedSince(waiter)) {", "if (true) {"),
    FREEING_THE_KEY_OF_A_RELEASED_RECORD(
            "core/share/ShareState",
            "long backoffMs = config.backoffMs(",
            "freeKey(range); long backoffMs = config.backoffMs("),
    CONFIRMING_A_RENEWAL_THAT_CHANGES_NOTHING(
            "core/share/ShareState",
            "case RENEW -> ranges.move(range, State.ACQUIRED, partition.nowMs() + config.lockDurationMs());",
            "case RENEW -> {}"),
    DELIVERING_ABORTED_RECORDS("core/share/BatchReader", "aborted.admits(batch)", "!batch.isControl()"),
    DELAYING_A_BATCH_BY_ITS_FIRST_RECORD(
            "core/share/Acquisition", "dueMs(batch.maxTimestamp())", "dueMs(batch.baseTimestamp())");

    private static final Map<String, String> MODULES = Map.of(
            "core",
            "broker-server/core",
            "replication",
            "replication",
            "remote",
            "remote-storage",
            "metadata",
            "metadata-raft",
            "storage",
            "log-engine/storage");

    private final String type;
    private final String correct;
    private final String buggy;

    PlantedBug(String type, String correct, String buggy) {
        this.type = type;
        this.correct = correct;
        this.buggy = buggy;
    }

    /** The simulation that must catch it. */
    Class<?> simulation() {
        if (type.startsWith("core/share/")) {
            return QueueSimulationTest.class;
        }
        return type.startsWith("core/link/") ? LinkSimulationTest.class : SimulationTest.class;
    }

    /** Compiles the edited class into a directory, which the caller puts first on a class path. */
    void plantIn(Path directory) throws IOException {
        Path source = Path.of(
                "../..",
                MODULES.get(type.substring(0, type.indexOf('/'))),
                "src/main/java/io/millrace",
                type + ".java");
        String text = Files.readString(source)
                .replaceAll("//.*", "")
                .replaceAll("\\s+", " ")
                .replace("( ", "(");
        assertThat(text).as("the place for %s", this).containsOnlyOnce(correct);
        Path edited = Files.writeString(directory.resolve(source.getFileName()), text.replace(correct, buggy));
        int status = javax.tools.ToolProvider.getSystemJavaCompiler()
                .run(
                        null,
                        null,
                        null,
                        "-proc:none",
                        "-cp",
                        ChildJvm.classPath(),
                        "-d",
                        directory.toString(),
                        edited.toString());
        assertThat(status).as("the compiler's verdict on %s", this).isZero();
    }
}
