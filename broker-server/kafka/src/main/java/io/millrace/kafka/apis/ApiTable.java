package io.millrace.kafka.apis;

import io.millrace.core.BrokerCore;
import io.millrace.kafka.messages.AlterConfigsRequest;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.ApiVersionsRequest;
import io.millrace.kafka.messages.CreatePartitionsRequest;
import io.millrace.kafka.messages.CreateTopicsRequest;
import io.millrace.kafka.messages.DeleteRecordsRequest;
import io.millrace.kafka.messages.DeleteTopicsRequest;
import io.millrace.kafka.messages.DescribeClusterRequest;
import io.millrace.kafka.messages.DescribeConfigsRequest;
import io.millrace.kafka.messages.DescribeQuorumRequest;
import io.millrace.kafka.messages.DescribeTopicPartitionsRequest;
import io.millrace.kafka.messages.FetchRequest;
import io.millrace.kafka.messages.FindCoordinatorRequest;
import io.millrace.kafka.messages.IncrementalAlterConfigsRequest;
import io.millrace.kafka.messages.InitProducerIdRequest;
import io.millrace.kafka.messages.ListConfigResourcesRequest;
import io.millrace.kafka.messages.ListOffsetsRequest;
import io.millrace.kafka.messages.MetadataRequest;
import io.millrace.kafka.messages.OffsetForLeaderEpochRequest;
import io.millrace.kafka.messages.ProduceRequest;
import io.millrace.kafka.wire.ProtocolException;
import io.millrace.kafka.wire.WireReader;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/** The APIs that are served. ApiVersions is answered from this table, so only what works is advertised. */
public final class ApiTable {
    private interface Decoder<Q> {
        Q read(WireReader in, int version);
    }

    private record Api<Q>(ApiKey key, Decoder<Q> decoder, Handler<Q> handler) {
        CompletableFuture<Reply> start(Call call) {
            return handler.handle(decoder.read(call.body(key), call.version()), call);
        }
    }

    private final Map<Short, Api<?>> apis = new TreeMap<>();

    public ApiTable(BrokerCore core) {
        serve(ApiKey.PRODUCE, ProduceRequest::read, new ProduceHandler(core));
        serve(ApiKey.FETCH, FetchRequest::read, new FetchHandler(core));
        serve(ApiKey.LIST_OFFSETS, ListOffsetsRequest::read, new ListOffsetsHandler(core));
        serve(ApiKey.METADATA, MetadataRequest::read, new MetadataHandler(core));
        serve(ApiKey.FIND_COORDINATOR, FindCoordinatorRequest::read, new FindCoordinatorHandler());
        serve(ApiKey.API_VERSIONS, ApiVersionsRequest::read, new ApiVersionsHandler(core, this::keys));
        serve(ApiKey.CREATE_TOPICS, CreateTopicsRequest::read, new CreateTopicsHandler(core));
        serve(ApiKey.DELETE_TOPICS, DeleteTopicsRequest::read, new DeleteTopicsHandler(core));
        serve(ApiKey.DELETE_RECORDS, DeleteRecordsRequest::read, new DeleteRecordsHandler(core));
        serve(ApiKey.INIT_PRODUCER_ID, InitProducerIdRequest::read, new InitProducerIdHandler(core));
        serve(ApiKey.OFFSET_FOR_LEADER_EPOCH, OffsetForLeaderEpochRequest::read, new OffsetForLeaderEpochHandler(core));
        serve(ApiKey.DESCRIBE_CONFIGS, DescribeConfigsRequest::read, new DescribeConfigsHandler(core));
        serve(ApiKey.ALTER_CONFIGS, AlterConfigsRequest::read, new AlterConfigsHandler(core));
        serve(
                ApiKey.INCREMENTAL_ALTER_CONFIGS,
                IncrementalAlterConfigsRequest::read,
                new IncrementalAlterConfigsHandler(core));
        serve(ApiKey.LIST_CONFIG_RESOURCES, ListConfigResourcesRequest::read, new ListConfigResourcesHandler(core));
        serve(ApiKey.CREATE_PARTITIONS, CreatePartitionsRequest::read, new CreatePartitionsHandler(core));
        serve(ApiKey.DESCRIBE_QUORUM, DescribeQuorumRequest::read, new DescribeQuorumHandler(core));
        serve(ApiKey.DESCRIBE_CLUSTER, DescribeClusterRequest::read, new DescribeClusterHandler(core));
        serve(
                ApiKey.DESCRIBE_TOPIC_PARTITIONS,
                DescribeTopicPartitionsRequest::read,
                new DescribeTopicPartitionsHandler(core));
    }

    /** Throws {@link ProtocolException} for a request that is malformed or not served. */
    public CompletableFuture<Reply> dispatch(Call call) {
        Api<?> api = apis.get(call.apiKey());
        if (api == null) {
            throw new ProtocolException("API " + call.apiKey() + " is not served");
        }
        if (call.version() >= api.key().minVersion()
                && call.version() <= api.key().maxVersion()) {
            return api.start(call);
        }
        if (api.key() == ApiKey.API_VERSIONS) {
            return ApiVersionsHandler.refuseVersion(call);
        }
        throw new ProtocolException("version " + call.version() + " of " + api.key() + " is not served");
    }

    private <Q> void serve(ApiKey key, Decoder<Q> decoder, Handler<Q> handler) {
        apis.put(key.id(), new Api<>(key, decoder, handler));
    }

    private List<ApiKey> keys() {
        return apis.values().stream().map(Api::key).toList();
    }
}
