package io.millrace.kafka.source;

import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.ApiVersionsResponse;
import io.millrace.kafka.messages.DescribeAclsResponse;
import io.millrace.kafka.messages.DescribeClientQuotasResponse;
import io.millrace.kafka.messages.DescribeConfigsResponse;
import io.millrace.kafka.messages.DescribeUserScramCredentialsResponse;
import io.millrace.kafka.messages.FetchResponse;
import io.millrace.kafka.messages.FindCoordinatorResponse;
import io.millrace.kafka.messages.ListGroupsResponse;
import io.millrace.kafka.messages.ListOffsetsResponse;
import io.millrace.kafka.messages.MetadataResponse;
import io.millrace.kafka.messages.OffsetFetchResponse;
import io.millrace.kafka.messages.ProduceResponse;
import io.millrace.kafka.messages.SaslAuthenticateResponse;
import io.millrace.kafka.messages.SaslHandshakeResponse;
import io.millrace.kafka.wire.WireReader;

/**
 * A request that a link makes, and the versions of it that it speaks. Kafka 2.8 to 4.4 each have one in that range.
 */
record SourceApi<R>(ApiKey key, int minVersion, int maxVersion, Decoder<R> decoder) {
    interface Decoder<R> {
        R read(WireReader in, int version);
    }

    static final SourceApi<ApiVersionsResponse> API_VERSIONS =
            new SourceApi<>(ApiKey.API_VERSIONS, 0, 0, ApiVersionsResponse::read);
    static final SourceApi<SaslHandshakeResponse> SASL_HANDSHAKE =
            new SourceApi<>(ApiKey.SASL_HANDSHAKE, 1, 1, SaslHandshakeResponse::read);
    static final SourceApi<SaslAuthenticateResponse> SASL_AUTHENTICATE =
            new SourceApi<>(ApiKey.SASL_AUTHENTICATE, 1, 2, SaslAuthenticateResponse::read);

    /** Version 10 has topic ids. */
    static final SourceApi<MetadataResponse> METADATA =
            new SourceApi<>(ApiKey.METADATA, 10, 12, MetadataResponse::read);

    /** Version 12 tells where two logs diverge, and version 13 names topics by id. */
    static final SourceApi<FetchResponse> FETCH = new SourceApi<>(ApiKey.FETCH, 12, 13, FetchResponse::read);

    /** From version 5 on, a new leader refuses until its high watermark is current. */
    static final SourceApi<ListOffsetsResponse> LIST_OFFSETS =
            new SourceApi<>(ApiKey.LIST_OFFSETS, 5, 7, ListOffsetsResponse::read);

    static final SourceApi<ProduceResponse> PRODUCE = new SourceApi<>(ApiKey.PRODUCE, 8, 9, ProduceResponse::read);
    static final SourceApi<DescribeConfigsResponse> DESCRIBE_CONFIGS =
            new SourceApi<>(ApiKey.DESCRIBE_CONFIGS, 1, 4, DescribeConfigsResponse::read);
    static final SourceApi<DescribeAclsResponse> DESCRIBE_ACLS =
            new SourceApi<>(ApiKey.DESCRIBE_ACLS, 1, 3, DescribeAclsResponse::read);
    static final SourceApi<ListGroupsResponse> LIST_GROUPS =
            new SourceApi<>(ApiKey.LIST_GROUPS, 3, 4, ListGroupsResponse::read);
    static final SourceApi<FindCoordinatorResponse> FIND_COORDINATOR =
            new SourceApi<>(ApiKey.FIND_COORDINATOR, 3, 3, FindCoordinatorResponse::read);
    static final SourceApi<OffsetFetchResponse> OFFSET_FETCH =
            new SourceApi<>(ApiKey.OFFSET_FETCH, 7, 7, OffsetFetchResponse::read);
    static final SourceApi<DescribeClientQuotasResponse> DESCRIBE_QUOTAS =
            new SourceApi<>(ApiKey.DESCRIBE_CLIENT_QUOTAS, 0, 1, DescribeClientQuotasResponse::read);
    static final SourceApi<DescribeUserScramCredentialsResponse> DESCRIBE_USERS =
            new SourceApi<>(ApiKey.DESCRIBE_USER_SCRAM_CREDENTIALS, 0, 0, DescribeUserScramCredentialsResponse::read);
}
