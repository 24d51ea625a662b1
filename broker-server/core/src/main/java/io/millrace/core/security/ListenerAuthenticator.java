package io.millrace.core.security;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.audit.AuditLog;
import io.millrace.core.logging.RequestSource;
import io.millrace.core.security.oauth.TokenValidator;
import io.millrace.metadata.access.AccessImage;
import io.millrace.metadata.access.AclOperation;
import io.millrace.metadata.access.ResourceType;
import io.millrace.net.LogRateLimiter;
import io.millrace.security.SaslMechanism;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Authenticates the connections of one listener, whatever protocol they speak. Thread-safe. */
public final class ListenerAuthenticator {
    private static final Logger LOG = LoggerFactory.getLogger(ListenerAuthenticator.class);

    private final ListenerSecurity listener;
    private final Authorizer authorizer;
    private final Supplier<@Nullable AccessImage> access;
    private final @Nullable UserCredentials users;
    private final LogRateLimiter logLimiter = new LogRateLimiter(60);
    private final Map<SaslMechanism, LongAdder> successes = new EnumMap<>(SaslMechanism.class);
    private final LongAdder failures = new LongAdder();

    /** {@code access} gives null until the cluster's users and ACLs are known. */
    public ListenerAuthenticator(
            ListenerSecurity listener, Authorizer authorizer, Supplier<@Nullable AccessImage> access) {
        this.listener = listener;
        this.authorizer = authorizer;
        this.access = access;
        ListenerSasl sasl = listener.sasl();
        users = sasl == null ? null : new UserCredentials(sasl, access, listener.isControllerListener());
        mechanisms().forEach(mechanism -> successes.put(mechanism, new LongAdder()));
    }

    /** For a connection from this IP address. */
    public ConnectionSession open(String host) {
        return new ConnectionSession(this, host);
    }

    public ListenerSecurity listener() {
        return listener;
    }

    /** Empty on a listener without SASL. */
    public List<SaslMechanism> mechanisms() {
        ListenerSasl sasl = listener.sasl();
        return sasl == null ? List.of() : sasl.mechanisms();
    }

    /** Whether the credentials are loaded, so that passwords can be checked. */
    public boolean knowsItsUsers() {
        return users == null || users.areKnown();
    }

    /**
     * Whether the caller may replicate, vote, and forward calls that are authorized already. That needs CLUSTER_ACTION.
     * Where Kafka would allow it only because no ACL applies, it is limited to this node's own principal. But with
     * client certificates and no {@code super.users}, nothing tells nodes from clients, so every certificate passes.
     */
    public boolean isNode(Caller caller) {
        boolean isNamed = !caller.user().equals(Caller.ANONYMOUS);
        boolean isLikeThisNode = caller.user().equals(listener.ownUser());
        return switch (authorizer.authorize(
                access.get(), caller, AclOperation.CLUSTER_ACTION, ResourceType.CLUSTER, ResourceType.CLUSTER_NAME)) {
            case GRANTED -> true;
            case OPEN -> isLikeThisNode || (isNamed && listener.namesByCertificate() && !authorizer.hasSuperUsers());
            case DENIED -> isLikeThisNode && isNamed;
        };
    }

    /** Like {@link #isNode}, but logs and refuses a caller that is no node. */
    public Outcome<Done> checkNode(Permissions permissions) {
        Caller caller = permissions.caller();
        if (isNode(caller)) {
            return Done.OK;
        }
        if (access.get() == null) {
            return Outcome.refused(ErrorCode.LEADER_NOT_AVAILABLE, "This broker does not know the ACLs yet");
        }
        String reason = Text.quote(caller.principal()) + " may not act as a node. If it is one, add it to super.users";
        logRejection(caller.host(), reason);
        AuditLog.denied(permissions.source(), AclOperation.CLUSTER_ACTION.name(), "cluster", ResourceType.CLUSTER_NAME);
        return Outcome.refused(ErrorCode.CLUSTER_AUTHORIZATION_FAILED, reason);
    }

    /** Logs, at a limited rate, why a connection was rejected. */
    public void logRejection(String host, String reason) {
        if (logLimiter.allowOne()) {
            LOG.warn("Listener {} rejects {}: {}", listener.name(), host, reason);
        }
    }

    Permissions permissionsOf(Caller caller, RequestSource source) {
        return new Permissions(authorizer, caller, access, source);
    }

    @Nullable
    TokenValidator tokens() {
        ListenerSasl sasl = listener.sasl();
        return sasl == null ? null : sasl.tokens();
    }

    void countSuccess(SaslMechanism mechanism) {
        requireNonNull(successes.get(mechanism)).increment();
    }

    void countFailure() {
        failures.increment();
    }

    AuthenticationCounts counts() {
        TokenValidator tokens = tokens();
        return new AuthenticationCounts(
                listener.name(),
                successes.entrySet().stream()
                        .collect(Collectors.toMap(
                                Map.Entry::getKey, each -> each.getValue().sum())),
                failures.sum(),
                tokens == null
                        ? null
                        : new AuthenticationCounts.Keys(
                                tokens.keys().count(), tokens.keys().failedRefreshes()));
    }

    UserCredentials users() {
        return requireNonNull(users);
    }
}
