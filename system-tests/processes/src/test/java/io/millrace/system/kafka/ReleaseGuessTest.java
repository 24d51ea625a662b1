package io.millrace.system.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.EnumSet;
import java.util.Set;
import java.util.UUID;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

/** Clients such as franz-go take a broker for the newest release of Kafka whose APIs it all advertises. */
class ReleaseGuessTest extends OneBrokerFixture {
    /** Kafka advertises these only if it has a plug-in for client metrics. */
    private static final Set<ApiKeys> OPTIONAL = Set.of(ApiKeys.GET_TELEMETRY_SUBSCRIPTIONS, ApiKeys.PUSH_TELEMETRY);

    @Test
    void everyApiOfKafkaFourIsAdvertised() throws IOException {
        var advertised = wire.call(new ApiVersionsRequestData(), 0, ApiVersionsResponseData.class)
                .apiKeys();

        assertThat(ApiKeys.brokerApis())
                .filteredOn(api -> api.id <= ApiKeys.REMOVE_RAFT_VOTER.id && !api.name.startsWith("Share"))
                .filteredOn(api -> advertised.find(api.id) == null)
                .containsExactlyInAnyOrderElementsOf(OPTIONAL);
    }

    @Test
    void delegationTokensAreRefusedInEveryVersion() throws IOException {
        var samples = new KafkaSamples("User", new UUID(0, 0));
        for (ApiKeys api : EnumSet.range(ApiKeys.CREATE_DELEGATION_TOKEN, ApiKeys.DESCRIBE_DELEGATION_TOKEN)) {
            for (int version : KafkaRequests.versionsOf(api)) {
                ApiMessage response = wire.call(samples.request(api, version), version, ApiMessage.class);

                assertThat(KafkaSamples.errorsIn(response, version))
                        .containsExactly(Errors.DELEGATION_TOKEN_REQUEST_NOT_ALLOWED);
            }
        }
    }
}
