package io.millrace.security;

import java.util.stream.Stream;

/** The settings that name a class for Kafka to load. Kafka's own classes stand for what is built in, and none is loaded. */
public final class SaslPlugIns {
    private static final String KAFKA = "org.apache.kafka.common.security.";

    private SaslPlugIns() {}

    /** Throws {@link IllegalArgumentException} if accepting the mechanism would depend on another class. */
    public static void checkServer(SecurityProperties properties, SaslMechanism mechanism) {
        String key = "sasl.server.callback.handler.class";
        switch (mechanism) {
            case PLAIN -> check(properties, key, "plain.internals.PlainServerCallbackHandler");
            case SCRAM_SHA_256, SCRAM_SHA_512 -> check(properties, key, "scram.internals.ScramServerCallbackHandler");
            case GSSAPI -> check(properties, key, "authenticator.SaslServerCallbackHandler");
            case OAUTHBEARER -> {
                check(
                        properties,
                        key,
                        "oauthbearer.OAuthBearerValidatorCallbackHandler",
                        "oauthbearer.secured.OAuthBearerValidatorCallbackHandler");
                checkValidator(properties);
            }
        }
    }

    static void checkLogin(SecurityProperties properties, SaslMechanism mechanism) {
        check(
                properties,
                "sasl.login.class",
                "authenticator.DefaultLogin",
                "kerberos.KerberosLogin",
                "oauthbearer.internals.OAuthBearerRefreshingLogin");
        check(
                properties,
                "sasl.login.callback.handler.class",
                "oauthbearer.OAuthBearerLoginCallbackHandler",
                "oauthbearer.secured.OAuthBearerLoginCallbackHandler");
        check(
                properties,
                "sasl.client.callback.handler.class",
                "authenticator.SaslClientCallbackHandler",
                "kerberos.KerberosClientCallbackHandler",
                "oauthbearer.internals.OAuthBearerSaslClientCallbackHandler");
        if (mechanism == SaslMechanism.OAUTHBEARER) {
            check(
                    properties,
                    "sasl.oauthbearer.jwt.retriever.class",
                    "oauthbearer.DefaultJwtRetriever",
                    "oauthbearer.ClientCredentialsJwtRetriever",
                    "oauthbearer.FileJwtRetriever");
            checkValidator(properties);
        }
    }

    private static void checkValidator(SecurityProperties properties) {
        check(
                properties,
                "sasl.oauthbearer.jwt.validator.class",
                "oauthbearer.DefaultJwtValidator",
                "oauthbearer.BrokerJwtValidator",
                "oauthbearer.ClientJwtValidator");
    }

    /** {@code builtIn} has class names under {@link #KAFKA}. */
    private static void check(SecurityProperties properties, String key, String... builtIn) {
        String name = properties.find(key);
        if (name != null && Stream.of(builtIn).noneMatch(each -> name.strip().equals(KAFKA + each))) {
            throw properties.invalid(
                    key, "cannot be honoured: Kafka's plug-ins are not loaded. It may name " + KAFKA + builtIn[0]);
        }
    }
}
