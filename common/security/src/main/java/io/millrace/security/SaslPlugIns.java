package io.millrace.security;

import java.util.List;
import java.util.Map;

/** The settings that name a class for Kafka to load. Kafka's own classes stand for what is built in, and none is loaded. */
public final class SaslPlugIns {
    private static final String KAFKA = "org.apache.kafka.common.security.";

    /** By setting, the classes under {@link #KAFKA}. */
    private static final Map<String, List<String>> OF_EVERY_MECHANISM = Map.of(
            "sasl.login.class",
                    List.of(
                            "authenticator.DefaultLogin",
                            "kerberos.KerberosLogin",
                            "oauthbearer.internals.OAuthBearerRefreshingLogin"),
            "sasl.login.callback.handler.class",
                    List.of(
                            "oauthbearer.OAuthBearerLoginCallbackHandler",
                            "oauthbearer.secured.OAuthBearerLoginCallbackHandler"),
            "sasl.client.callback.handler.class",
                    List.of(
                            "authenticator.SaslClientCallbackHandler",
                            "kerberos.KerberosClientCallbackHandler",
                            "oauthbearer.internals.OAuthBearerSaslClientCallbackHandler"),
            "sasl.server.callback.handler.class",
                    List.of(
                            "oauthbearer.OAuthBearerValidatorCallbackHandler",
                            "oauthbearer.secured.OAuthBearerValidatorCallbackHandler",
                            "plain.internals.PlainServerCallbackHandler",
                            "scram.internals.ScramServerCallbackHandler",
                            "authenticator.SaslServerCallbackHandler"));

    private static final Map<String, List<String>> OF_OAUTHBEARER = Map.of(
            "sasl.oauthbearer.jwt.retriever.class",
                    List.of(
                            "oauthbearer.DefaultJwtRetriever",
                            "oauthbearer.ClientCredentialsJwtRetriever",
                            "oauthbearer.FileJwtRetriever"),
            "sasl.oauthbearer.jwt.validator.class",
                    List.of(
                            "oauthbearer.DefaultJwtValidator",
                            "oauthbearer.BrokerJwtValidator",
                            "oauthbearer.ClientJwtValidator"));

    private SaslPlugIns() {}

    /** Throws {@link IllegalArgumentException} if the mechanism would depend on another class. */
    public static void check(SecurityProperties properties, SaslMechanism mechanism) {
        check(properties, OF_EVERY_MECHANISM);
        if (mechanism == SaslMechanism.OAUTHBEARER) {
            check(properties, OF_OAUTHBEARER);
        }
    }

    private static void check(SecurityProperties properties, Map<String, List<String>> builtIn) {
        builtIn.forEach((key, classes) -> {
            String name = properties.find(key);
            if (name != null && classes.stream().noneMatch(each -> name.strip().equals(KAFKA + each))) {
                throw properties.invalid(
                        key,
                        "cannot be honoured: Kafka's plug-ins are not loaded. It may name " + KAFKA + classes.get(0));
            }
        });
    }
}
