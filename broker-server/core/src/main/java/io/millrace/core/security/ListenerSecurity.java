package io.millrace.core.security;

import static java.util.Objects.requireNonNull;

import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.SecuritySettings;
import io.millrace.core.settings.types.InvalidSettingException;
import io.millrace.core.settings.types.Setting;
import io.millrace.security.ClientSecurity;
import io.millrace.security.SecurityProtocol;
import io.netty.handler.ssl.ClientAuth;
import java.security.cert.X509Certificate;
import org.jspecify.annotations.Nullable;

/** One listener's TLS and SASL settings, read and checked before any port is opened. */
public final class ListenerSecurity {
    private final NodeConfig config;
    private final String name;
    private final @Nullable ListenerTls tls;
    private final @Nullable ListenerSasl sasl;
    private final PrincipalRules rules;
    private final boolean asksForCertificates;

    /** Reads files, and throws {@link InvalidSettingException}. */
    public ListenerSecurity(NodeConfig config, String name) {
        this.config = config;
        this.name = name;
        SecurityProtocol protocol = requireNonNull(config.protocols().get(name));
        try {
            rules = new PrincipalRules(
                    protocol.hasTls()
                            ? config.get(SecuritySettings.PRINCIPAL_RULES, name)
                            : SecuritySettings.PRINCIPAL_RULES.defaultValue());
        } catch (IllegalArgumentException e) {
            throw new InvalidSettingException(config.hideSecretsIn(
                    config.propertiesOf(name).nameOf(SecuritySettings.PRINCIPAL_RULES.key()) + " " + e.getMessage()));
        }
        try {
            tls = protocol.hasTls() ? new ListenerTls(config, name) : null;
            sasl = protocol.hasSasl() ? new ListenerSasl(config, name) : null;
        } catch (IllegalArgumentException e) {
            throw new InvalidSettingException(
                    config.hideSecretsIn("Listener " + name + " cannot be " + protocol + ": " + e.getMessage()));
        }
        asksForCertificates = tls != null && ListenerTls.clientAuth(config, name) != ClientAuth.NONE;
    }

    static boolean acceptsConnections(NodeConfig config, String name) {
        return config.isController() || !name.equals(config.controllerListenerName());
    }

    static boolean connectsToPeers(NodeConfig config, String name) {
        return name.equals(config.controllerListenerName()) || name.equals(config.interBrokerListenerName());
    }

    /** Starts to call the identity provider or the KDC in the background, if the listener has one. */
    public void start() {
        if (sasl != null) {
            sasl.start();
        }
    }

    public void stop() {
        if (sasl != null) {
            sasl.stop();
        }
    }

    public String name() {
        return name;
    }

    /** Whether the listener has neither TLS nor SASL. */
    public boolean isPlaintext() {
        return tls == null && sasl == null;
    }

    public @Nullable ListenerTls tls() {
        return tls;
    }

    /** For this node's connections to the same listener of other nodes. */
    public ClientSecurity outgoing() {
        return new ClientSecurity(tls == null ? null : tls::client, sasl == null ? null : sasl.login());
    }

    public <T> T get(Setting<T> setting) {
        return config.get(setting, name);
    }

    @Nullable
    ListenerSasl sasl() {
        return sasl;
    }

    boolean isControllerListener() {
        return name.equals(config.controllerListenerName());
    }

    boolean namesByCertificate() {
        return sasl == null && asksForCertificates;
    }

    /** Null if no rule fits the certificate. */
    @Nullable
    String userOf(X509Certificate certificate) {
        return rules.userOf(certificate.getSubjectX500Principal().getName());
    }

    /** The user name under which other nodes authenticate this one. */
    @Nullable
    String ownUser() {
        if (sasl != null) {
            return sasl.ownUser();
        }
        X509Certificate certificate =
                tls != null && asksForCertificates ? tls.own().certificate() : null;
        return certificate == null ? Caller.ANONYMOUS : userOf(certificate);
    }
}
