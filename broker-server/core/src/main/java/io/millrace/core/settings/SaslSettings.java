package io.millrace.core.settings;

import static io.millrace.core.settings.types.ValueType.BOOLEAN;
import static io.millrace.core.settings.types.ValueType.LIST;
import static io.millrace.core.settings.types.ValueType.RATIO;
import static io.millrace.core.settings.types.ValueType.SECRET;
import static io.millrace.core.settings.types.ValueType.TEXT;
import static io.millrace.core.settings.types.ValueType.intFrom;
import static io.millrace.core.settings.types.ValueType.longFrom;

/**
 * The settings of OAUTHBEARER and GSSAPI. Package {@code io.millrace.security} reads them by name, for nodes and clients
 * alike, and only for a listener that uses the mechanism.
 */
final class SaslSettings {
    static final SettingDeclarations DECLARED = new SettingDeclarations();

    static {
        declareTokenValidation();
        declareTokenRetrieval();
        declareKerberos();
    }

    private SaslSettings() {}

    private static void declareTokenValidation() {
        DECLARED.add(
                "sasl.oauthbearer.jwks.endpoint.url",
                TEXT,
                "",
                "The `https:`, `http:` or `file:` URL of the keys that sign tokens.");
        DECLARED.add(
                "sasl.oauthbearer.jwks.endpoint.refresh.ms",
                longFrom(1),
                "3600000",
                "How often those keys are read again.");
        DECLARED.add(
                "sasl.oauthbearer.jwks.endpoint.retry.backoff.ms",
                longFrom(0),
                "100",
                "The first wait after the keys could not be read. It doubles with each failure.");
        DECLARED.add(
                "sasl.oauthbearer.jwks.endpoint.retry.backoff.max.ms", longFrom(0), "10000", "The longest such wait.");
        DECLARED.add("sasl.oauthbearer.expected.issuer", TEXT, "", "What a token's `iss` must be.");
        DECLARED.add("sasl.oauthbearer.expected.audience", LIST, "", "A token's `aud` must have one of these.");
        DECLARED.add(
                "sasl.oauthbearer.allow.unverified.issuer",
                BOOLEAN,
                "false",
                "Whether the expected issuer may be left unset.");
        DECLARED.add(
                "sasl.oauthbearer.allow.unverified.audience",
                BOOLEAN,
                "false",
                "Whether the expected audience may be left unset.");
        DECLARED.add(
                "sasl.oauthbearer.clock.skew.seconds",
                intFrom(0),
                "30",
                "How far the identity provider's clock may differ from the node's.");
        DECLARED.add("sasl.oauthbearer.sub.claim.name", TEXT, "sub", "The claim that holds the user's name.");
        DECLARED.add(
                "sasl.oauthbearer.jwt.validator.class",
                TEXT,
                "",
                "One of Kafka's own validators, which all mean the same. No class is loaded.");
        DECLARED.add(
                "sasl.server.callback.handler.class",
                TEXT,
                "",
                "Kafka's own handler for the mechanism, such as `OAuthBearerValidatorCallbackHandler`. No class is loaded.");
    }

    private static void declareTokenRetrieval() {
        DECLARED.add(
                "sasl.oauthbearer.token.endpoint.url",
                TEXT,
                "",
                "Where the node gets its own token: by client credentials, or from a `file:` URL.");
        DECLARED.add(
                "sasl.oauthbearer.client.credentials.client.id",
                TEXT,
                "",
                "The node's client id. If not set, the JAAS option `clientId`.");
        DECLARED.add(
                "sasl.oauthbearer.client.credentials.client.secret",
                SECRET,
                "",
                "The node's client secret. If not set, the JAAS option `clientSecret`.");
        DECLARED.add(
                "sasl.oauthbearer.scope",
                TEXT,
                "",
                "The scope that the node asks for. If not set, the JAAS option `scope`.");
        DECLARED.add(
                "sasl.oauthbearer.header.urlencode",
                BOOLEAN,
                "false",
                "Whether the client id and secret are URL-encoded, as RFC 6749 asks.");
        DECLARED.add(
                "sasl.oauthbearer.jwt.retriever.class",
                TEXT,
                "",
                "Kafka's default, client credentials or file retriever. No class is loaded.");
        DECLARED.add(
                "sasl.login.callback.handler.class",
                TEXT,
                "",
                "Kafka's own handler for the mechanism, such as `OAuthBearerLoginCallbackHandler`. No class is loaded.");
        DECLARED.add(
                "sasl.login.connect.timeout.ms",
                intFrom(1),
                "10000",
                "How long connecting to the identity provider may take.");
        DECLARED.add(
                "sasl.login.read.timeout.ms",
                intFrom(1),
                "10000",
                "How long the identity provider's response may take.");
        DECLARED.add(
                "sasl.login.retry.backoff.ms",
                longFrom(0),
                "100",
                "The first wait after a token could not be had. It doubles with each failure.");
        DECLARED.add("sasl.login.retry.backoff.max.ms", longFrom(0), "10000", "The longest such wait.");
        DECLARED.add(
                "sasl.login.refresh.window.factor",
                RATIO,
                "0.8",
                "The part of a token's life after which the next is fetched.");
        DECLARED.add(
                "sasl.login.refresh.window.jitter", RATIO, "0.05", "The most that is added to that part at random.");
        DECLARED.add(
                "sasl.login.refresh.min.period.seconds",
                intFrom(0),
                "60",
                "The least time until the next token is fetched, if the token's life allows.");
        DECLARED.add(
                "sasl.login.refresh.buffer.seconds",
                intFrom(0),
                "300",
                "How long before a token expires the next is fetched at the latest, if its life allows.");
    }

    private static void declareKerberos() {
        DECLARED.add(
                "sasl.kerberos.service.name",
                TEXT,
                "",
                "The first part of the nodes' Kerberos principals. If not set, the JAAS option `serviceName`.");
        DECLARED.add(
                "sasl.kerberos.principal.to.local.rules",
                LIST,
                "DEFAULT",
                "Rules that turn a Kerberos principal into a user's name: `RULE:[n:format](pattern)s/from/to/[g][/L or /U]` and `DEFAULT`.");
        DECLARED.add(
                "sasl.kerberos.ticket.renew.window.factor",
                RATIO,
                "0.8",
                "The part of a ticket's life after which it is renewed.");
        DECLARED.add(
                "sasl.kerberos.ticket.renew.jitter", RATIO, "0.05", "The most that is added to that part at random.");
        DECLARED.add(
                "sasl.kerberos.min.time.before.relogin",
                longFrom(0),
                "60000",
                "The least time between attempts to renew a ticket that is still valid, in milliseconds.");
    }
}
