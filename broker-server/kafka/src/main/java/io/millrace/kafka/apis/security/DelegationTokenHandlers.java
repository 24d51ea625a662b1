package io.millrace.kafka.apis.security;

import io.millrace.common.ErrorCode;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.CreateDelegationTokenRequest;
import io.millrace.kafka.messages.CreateDelegationTokenResponse;
import io.millrace.kafka.messages.DescribeDelegationTokenRequest;
import io.millrace.kafka.messages.DescribeDelegationTokenResponse;
import io.millrace.kafka.messages.ExpireDelegationTokenRequest;
import io.millrace.kafka.messages.ExpireDelegationTokenResponse;
import io.millrace.kafka.messages.RenewDelegationTokenRequest;
import io.millrace.kafka.messages.RenewDelegationTokenResponse;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import java.util.concurrent.CompletableFuture;

/**
 * Answers the requests of KIP-48 as Kafka does without {@code delegation.token.secret.key}: tokens are disabled. Clients
 * such as franz-go take a broker that lacks these APIs for Kafka 1.0.
 */
public final class DelegationTokenHandlers {
    private static final long NO_TIME = -1;

    private DelegationTokenHandlers() {}

    public static void addTo(ApiTable table) {
        table.serve(
                ApiKey.CREATE_DELEGATION_TOKEN, CreateDelegationTokenRequest::read, DelegationTokenHandlers::create);
        table.serve(
                ApiKey.RENEW_DELEGATION_TOKEN,
                RenewDelegationTokenRequest::read,
                (request, context) -> KafkaResponse.now(new RenewDelegationTokenResponse()
                        .errorCode(refusal(context))
                        .expiryTimestampMs(NO_TIME)));
        table.serve(
                ApiKey.EXPIRE_DELEGATION_TOKEN,
                ExpireDelegationTokenRequest::read,
                (request, context) -> KafkaResponse.now(new ExpireDelegationTokenResponse()
                        .errorCode(refusal(context))
                        .expiryTimestampMs(NO_TIME)));
        table.serve(
                ApiKey.DESCRIBE_DELEGATION_TOKEN,
                DescribeDelegationTokenRequest::read,
                (request, context) ->
                        KafkaResponse.now(new DescribeDelegationTokenResponse().errorCode(refusal(context))));
    }

    private static CompletableFuture<KafkaResponse> create(
            CreateDelegationTokenRequest request, RequestContext context) {
        String[] typeAndName = context.permissions().caller().principal().split(":", 2);
        return KafkaResponse.now(new CreateDelegationTokenResponse()
                .errorCode(refusal(context))
                .principalType(typeAndName[0])
                .principalName(typeAndName[1])
                .tokenRequesterPrincipalType(typeAndName[0])
                .tokenRequesterPrincipalName(typeAndName[1])
                .issueTimestampMs(NO_TIME)
                .expiryTimestampMs(NO_TIME)
                .maxTimestampMs(NO_TIME));
    }

    private static short refusal(RequestContext context) {
        return context.permissions().caller().isAnonymous()
                ? ErrorCode.DELEGATION_TOKEN_REQUEST_NOT_ALLOWED.kafkaCode()
                : ErrorCode.DELEGATION_TOKEN_AUTH_DISABLED.kafkaCode();
    }
}
