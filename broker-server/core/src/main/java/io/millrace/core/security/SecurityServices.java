package io.millrace.core.security;

import io.millrace.core.metadata.ControllerClient;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.access.AccessImage;
import io.millrace.metadata.image.ClusterImage;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A broker's ACLs, credentials and quotas. */
public final class SecurityServices {
    private final Supplier<ClusterImage> image;
    private final Authorizer authorizer;
    private final Map<String, ListenerAuthenticator> authenticators = new ConcurrentHashMap<>();
    private final AclAdmin acls;
    private final CredentialAdmin credentials;
    private final QuotaAdmin quotaAdmin;
    private final ClientQuotas quotas;

    public SecurityServices(NodeConfig config, ControllerClient controller, Supplier<ClusterImage> image, Executor io) {
        var changes = new AccessStore(controller, image);
        this.image = image;
        authorizer = new Authorizer(config);
        acls = new AclAdmin(authorizer, changes, io);
        credentials = new CredentialAdmin(changes);
        quotaAdmin = new QuotaAdmin(changes, io);
        quotas = new ClientQuotas(config, changes::known);
    }

    public ListenerAuthenticator authenticatorFor(ListenerSecurity security) {
        var authenticator = new ListenerAuthenticator(security, authorizer, this::access);
        authenticators.putIfAbsent(security.name(), authenticator);
        return authenticator;
    }

    /** Of the listeners with TLS or SASL. */
    public List<AuthenticationCounts> authenticationCounts() {
        return authenticators.values().stream()
                .filter(each -> !each.listener().isPlaintext())
                .map(ListenerAuthenticator::counts)
                .toList();
    }

    public AclAdmin acls() {
        return acls;
    }

    public CredentialAdmin credentials() {
        return credentials;
    }

    public QuotaAdmin quotaAdmin() {
        return quotaAdmin;
    }

    public ClientQuotas quotas() {
        return quotas;
    }

    /** Null until the broker has registered: its image is empty because it is not known yet, not because there are no ACLs. */
    private @Nullable AccessImage access() {
        return image.get().version() == 0 ? null : image.get().access();
    }
}
