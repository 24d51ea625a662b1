package io.millrace.kafka.apis.admin;

import static java.util.Objects.requireNonNullElse;

import io.millrace.common.Address;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Uuids;
import io.millrace.core.admin.QuorumAdmin;
import io.millrace.core.admin.QuorumStatus;
import io.millrace.core.admin.QuorumStatus.Member;
import io.millrace.core.metadata.ConfigCache;
import io.millrace.core.metadata.TopicNames;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.DescribeQuorumRequest;
import io.millrace.kafka.messages.DescribeQuorumResponse;
import io.millrace.kafka.messages.DescribeQuorumResponse.Listener;
import io.millrace.kafka.messages.DescribeQuorumResponse.Node;
import io.millrace.kafka.messages.DescribeQuorumResponse.PartitionData;
import io.millrace.kafka.messages.DescribeQuorumResponse.ReplicaState;
import io.millrace.kafka.messages.DescribeQuorumResponse.TopicData;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** DescribeQuorum (KIP-595). Kafka's tools address the metadata log as partition 0 of a topic. */
public final class DescribeQuorumHandler implements ApiHandler<DescribeQuorumRequest> {
    /** The request carries no time-out. */
    private static final int TIMEOUT_MS = 10_000;

    private static final long UNKNOWN_TIME = -1;

    private final QuorumAdmin admin;
    private final ConfigCache config;

    public DescribeQuorumHandler(QuorumAdmin admin, ConfigCache config) {
        this.admin = admin;
        this.config = config;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.DESCRIBE_QUORUM, DescribeQuorumRequest::read, this);
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(DescribeQuorumRequest request, RequestContext context) {

        boolean namesMetadataLog = request.topics().size() == 1
                && request.topics().get(0).topicName().equals(TopicNames.CLUSTER_METADATA)
                && request.topics().get(0).partitions().size() == 1
                && request.topics().get(0).partitions().get(0).partitionIndex() == 0;
        Outcome<Done> wellFormed = namesMetadataLog
                ? Done.OK
                : Outcome.refused(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, "Only the metadata log has a quorum.");
        return admin.describe(context.permissions(), wellFormed, TIMEOUT_MS)
                .thenApply(status -> KafkaResponse.of(
                        status.error() == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
                                ? new DescribeQuorumResponse()
                                        .topics(request.topics().stream()
                                                .map(DescribeQuorumHandler::unknown)
                                                .toList())
                                : response(status)));
    }

    private DescribeQuorumResponse response(Outcome<QuorumStatus> outcome) {
        if (!outcome.isOk()) {
            return new DescribeQuorumResponse()
                    .errorCode(outcome.error().kafkaCode())
                    .errorMessage(KafkaErrors.message(outcome));
        }
        QuorumStatus status = outcome.value();
        var partition = new PartitionData()
                .leaderId(status.leaderId())
                .leaderEpoch((int) status.leaderEpoch())
                .highWatermark(status.highWatermark())
                .currentVoters(replicas(status.voters(), status))
                .observers(replicas(status.observers(), status));
        return new DescribeQuorumResponse()
                .topics(List.of(
                        new TopicData().topicName(TopicNames.CLUSTER_METADATA).partitions(List.of(partition))))
                .nodes(status.voters().stream().map(this::node).toList());
    }

    private static List<ReplicaState> replicas(List<Member> members, QuorumStatus status) {
        long nowMs = System.currentTimeMillis();
        return members.stream()
                .map(member -> {
                    long heardMs = member.silentMs() < 0 ? UNKNOWN_TIME : nowMs - member.silentMs();
                    return new ReplicaState()
                            .replicaId(member.id())
                            .replicaDirectoryId(requireNonNullElse(member.directoryId(), Uuids.ZERO))
                            .logEndOffset(member.endOffset())
                            .lastFetchTimestamp(heardMs)
                            .lastCaughtUpTimestamp(
                                    member.endOffset() >= status.highWatermark() ? heardMs : UNKNOWN_TIME);
                })
                .toList();
    }

    private Node node(Member voter) {
        Address address = voter.address();
        String name =
                config.node().get(BrokerSettings.CONTROLLER_LISTENER_NAMES).get(0);
        return new Node()
                .nodeId(voter.id())
                .listeners(
                        address == null
                                ? List.of()
                                : List.of(new Listener()
                                        .name(name)
                                        .host(address.host())
                                        .port(address.port())));
    }

    private static TopicData unknown(DescribeQuorumRequest.TopicData topic) {
        return new TopicData()
                .topicName(topic.topicName())
                .partitions(topic.partitions().stream()
                        .map(partition -> new PartitionData()
                                .partitionIndex(partition.partitionIndex())
                                .errorCode(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION.kafkaCode()))
                        .toList());
    }
}
