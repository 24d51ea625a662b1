package io.millrace.core.settings;

import static io.millrace.core.settings.types.ValueType.BOOLEAN;
import static io.millrace.core.settings.types.ValueType.LIST;
import static io.millrace.core.settings.types.ValueType.SECRET;
import static io.millrace.core.settings.types.ValueType.TEXT;
import static io.millrace.core.settings.types.ValueType.intBetween;
import static io.millrace.core.settings.types.ValueType.intFrom;
import static io.millrace.core.settings.types.ValueType.longFrom;
import static io.millrace.core.settings.types.ValueType.oneOf;

import io.millrace.core.settings.types.Setting;
import io.millrace.core.settings.types.ValueType;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The settings of TLS, SASL, ACLs and quotas. {@link ListenerKeys} says which of them a listener can have of its own. */
public final class SecuritySettings {
    static final SettingDeclarations DECLARED = new SettingDeclarations();

    private static final String STANDARD_AUTHORIZER = "org.apache.kafka.metadata.authorizer.StandardAuthorizer";
    private static final ValueType<String> MECHANISM =
            oneOf("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "GSSAPI");
    private static final ValueType<String> STORE_TYPE = oneOf("PEM", "PKCS12", "JKS");

    public static final Setting<Optional<String>> AUTHORIZER = DECLARED.add(
            "authorizer.class.name",
            TEXT.where(STANDARD_AUTHORIZER, STANDARD_AUTHORIZER::equals).optional(),
            "",
            "Switches ACLs on. No class is loaded.");

    public static final Setting<String> SUPER_USERS = DECLARED.add(
            "super.users",
            TEXT.where(
                    "principals with semicolons between them, as in User:a;User:b",
                    text -> Stream.of(text.split(";")).allMatch(each -> each.isBlank() || each.contains(":"))),
            "",
            "Principals to which no ACL applies. They may also act as nodes.");

    public static final Setting<Boolean> ALLOW_EVERYONE = DECLARED.add(
            "allow.everyone.if.no.acl.found",
            BOOLEAN,
            "false",
            "Whether a resource that no ACL covers is open to all.");

    public static final Setting<Integer> AUTHENTICATION_TIMEOUT_MS = DECLARED.add(
            "connections.sign.in.timeout.ms",
            intFrom(1),
            "10000",
            "How long a connection has for TLS and SASL. Not a Kafka setting.");

    public static final Setting<Integer> MAX_AUTHENTICATION_BYTES = DECLARED.add(
            "sasl.server.max.receive.size",
            intFrom(1024),
            "65536",
            "The most that a connection may send until it has authenticated.");

    public static final Setting<Integer> FAILURE_DELAY_MS = DECLARED.add(
            "connection.failed.authentication.delay.ms",
            intFrom(0),
            "100",
            "How long the response to a failed authentication is delayed.");

    public static final Setting<Long> MAX_REAUTH_MS = DECLARED.add(
            "connections.max.reauth.ms",
            longFrom(0),
            "0",
            "How long a connection can outlive the password that it authenticated with; 0 means for ever.");

    public static final Setting<List<String>> MECHANISMS = DECLARED.add(
            "sasl.enabled.mechanisms",
            MECHANISM.list("a list of PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER and GSSAPI"),
            "GSSAPI",
            "The mechanisms that a SASL listener accepts.");

    public static final Setting<String> JAAS_CONFIG = DECLARED.add(
            "sasl.jaas.config",
            SECRET,
            "",
            "The node's own login, and for PLAIN each `user_NAME`. Usually given as"
                    + " `listener.name.NAME.MECHANISM.sasl.jaas.config`.");

    public static final Setting<Optional<String>> INTER_BROKER_MECHANISM = DECLARED.add(
            "sasl.mechanism.inter.broker.protocol",
            MECHANISM.optional(),
            "GSSAPI",
            "The mechanism with which this node authenticates to other brokers.");

    public static final Setting<Optional<String>> CONTROLLER_MECHANISM = DECLARED.add(
            "sasl.mechanism.controller.protocol",
            MECHANISM.optional(),
            "GSSAPI",
            "The mechanism with which this node authenticates to controllers.");

    public static final Setting<String> CLIENT_AUTH = DECLARED.add(
            "ssl.client.auth",
            oneOf("none", "requested", "required"),
            "none",
            "Whether clients must present a certificate. A SASL_SSL listener uses only its listener-specific value.");

    public static final Setting<String> PRINCIPAL_RULES = DECLARED.add(
            "ssl.principal.mapping.rules",
            TEXT,
            "DEFAULT",
            "Rules that turn a certificate's subject into a principal's name: a list of `RULE:pattern/replacement/[L or U]` and `DEFAULT`.");

    public static final Setting<Boolean> ALLOW_DN_CHANGES = DECLARED.add(
            "ssl.allow.dn.changes",
            BOOLEAN,
            "false",
            "Whether a dynamic update may install a certificate with another subject.");

    public static final Setting<Boolean> ALLOW_SAN_CHANGES = DECLARED.add(
            "ssl.allow.san.changes",
            BOOLEAN,
            "false",
            "Whether a dynamic update may install a certificate that lacks some of the current host names.");

    static {
        DECLARED.add("ssl.keystore.type", STORE_TYPE, "JKS", "The format of the key store.");
        DECLARED.add(
                "ssl.keystore.location",
                TEXT,
                "",
                "The file with the node's key and certificate chain. It is reloaded when it changes.");
        DECLARED.add("ssl.keystore.password", SECRET, "", "Opens a PKCS12 or JKS key store.");
        DECLARED.add("ssl.key.password", SECRET, "", "Opens the key. If not set, the store's password.");
        DECLARED.add("ssl.keystore.key", SECRET, "", "The key as PKCS #8 PEM text, in place of a file.");
        DECLARED.add(
                "ssl.keystore.certificate.chain",
                SECRET,
                "",
                "The certificate chain of `ssl.keystore.key`, as PEM text.");
        DECLARED.add("ssl.truststore.type", STORE_TYPE, "JKS", "The format of the trust store.");
        DECLARED.add(
                "ssl.truststore.location",
                TEXT,
                "",
                "The file with the trusted certificate authorities. It is reloaded when it changes. If not set, the JDK's.");
        DECLARED.add("ssl.truststore.password", SECRET, "", "Opens a PKCS12 or JKS trust store.");
        DECLARED.add("ssl.truststore.certificates", SECRET, "", "The authorities as PEM text, in place of a file.");
        DECLARED.add(
                "ssl.enabled.protocols",
                LIST,
                "TLSv1.2,TLSv1.3",
                "The versions of TLS. Versions before 1.2 are never used.");
        DECLARED.add(
                "ssl.protocol",
                TEXT,
                "TLSv1.3",
                "`TLSv1.2` keeps the connections that the node opens to that version.");
        DECLARED.add(
                "ssl.endpoint.identification.algorithm",
                TEXT,
                "https",
                "If empty, the node does not check other nodes' host names.");
        DECLARED.add(
                "ssl.cipher.suites",
                LIST,
                "",
                "The suites, by their Java names. If set, the JDK's TLS is used, which is slower.");
        DECLARED.add(
                "ssl.provider",
                TEXT,
                "",
                "A provider of the JVM, such as `SunJSSE`. If not set, BoringSSL where it loads.");
        DECLARED.add(
                "ssl.secure.random.implementation",
                TEXT,
                "",
                "The source of randomness. If set, the JDK's TLS is used.");
        DECLARED.add("ssl.keymanager.algorithm", TEXT, "SunX509", "The JDK's key manager.");
        DECLARED.add("ssl.trustmanager.algorithm", TEXT, "PKIX", "The JDK's trust manager.");
    }

    public static final Setting<Integer> CONTROLLER_QUOTA_WINDOWS = DECLARED.add(
            "controller.quota.window.num",
            intFrom(1),
            "11",
            "How many windows' worth of its `controller_mutation_rate` an idle client can use at once.");
    public static final Setting<Integer> CONTROLLER_QUOTA_WINDOW_SECONDS = DECLARED.add(
            "controller.quota.window.size.seconds", intFrom(1), "1", "The length of each of those windows.");
    public static final Setting<Integer> QUOTA_WINDOWS = DECLARED.add(
            "quota.window.num",
            intBetween(1, 1000),
            "11",
            "The number of windows over which a client's rate is measured.");

    public static final Setting<Integer> QUOTA_WINDOW_SECONDS =
            DECLARED.add("quota.window.size.seconds", intFrom(1), "1", "The length of each quota window.");

    private SecuritySettings() {}
}
