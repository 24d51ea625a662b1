package io.millrace.core.logging;

import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Where a request spends its time. docs/logging.md describes each phase. */
public enum RequestPhase {
    QUEUE,
    THROTTLE,
    SHARD,
    APPEND,
    REPLICATION,
    LEADER,
    CONTROLLER,
    COORDINATOR,
    PROCESSING,
    /** A wait that the client asked for, as in a long poll. It never makes a request slow. */
    INTENDED,
    SENDING;

    private static final Map<RequestPhase, String> APIS = Map.of(
            SHARD, "ListOffsets OffsetForLeaderEpoch",
            LEADER,
                    "Produce ProduceBatches Fetch GetOffset DeleteRecords DescribeProducers WriteTxnMarkers AbortInPartition",
            CONTROLLER, """
                CreateTopics CreateTopic DeleteTopics DeleteTopic CreatePartitions AddPartitions AlterConfigs
                IncrementalAlterConfigs AlterPartitionReassignments Reassign CancelReassignments ListPartitionReassignments
                ListReassignments ChangeReplicationFactor ElectLeaders UnregisterBroker DrainBroker Balance ReleaseTopic
                DescribeQuorum AddRaftVoter AddVoter RemoveRaftVoter RemoveVoter CreateAcls DeleteAcls AlterCredentials
                AlterUserScramCredentials AlterClientQuotas AlterQuota UpdateFeatures DescribeUpgrade FinalizeUpgrade
                FindCoordinator InitProducer""",
            COORDINATOR, """
                Heartbeat ConsumerGroupHeartbeat LeaveGroup OffsetCommit CommitOffsets OffsetFetch FetchOffsets OffsetDelete
                DeleteOffsets ListGroups DescribeGroups DescribeGroup ConsumerGroupDescribe DeleteGroups DeleteGroup
                InitProducerId InitTransactions AddPartitionsToTxn AddOffsetsToTxn TxnOffsetCommit EndTxn EndTransaction
                ListTransactions DescribeTransactions DescribeTransaction""");

    private static final Map<String, RequestPhase> BY_API = APIS.entrySet().stream()
            .flatMap(phase -> Stream.of(phase.getValue().split("\\s")).map(api -> Map.entry(api, phase.getKey())))
            .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, Map.Entry::getValue));

    /** What a Kafka API or gRPC method waits for between its start and its response. */
    public static RequestPhase of(String api) {
        return BY_API.getOrDefault(api, PROCESSING);
    }

    String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
