package io.millrace.core.security;

import static java.util.Objects.requireNonNull;

import io.millrace.core.coordinator.Done;
import io.millrace.core.settings.Text;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.access.Access;
import io.millrace.metadata.access.Operation;
import io.millrace.metadata.access.ResourceType;
import io.millrace.security.Complaints;
import io.millrace.security.Mechanism;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lets callers in on one listener, whatever protocol they speak. Thread-safe. */
public final class Gate {
    private static final Logger LOG = LoggerFactory.getLogger(Gate.class);

    private final Protection protection;
    private final Authorizer authorizer;
    private final Supplier<@Nullable Access> access;
    private final @Nullable Users users;
    private final Complaints complaints = new Complaints(60);

    /** {@code access} gives null until the cluster's users and ACLs are known. */
    public Gate(Protection protection, Authorizer authorizer, Supplier<@Nullable Access> access) {
        this.protection = protection;
        this.authorizer = authorizer;
        this.access = access;
        ListenerSasl sasl = protection.sasl();
        users = sasl == null ? null : new Users(sasl, access, protection.isControllers());
    }

    /** For a connection from this IP address. */
    public Session open(String host) {
        return new Session(this, host);
    }

    public Protection protection() {
        return protection;
    }

    /** Empty on a listener without SASL. */
    public List<Mechanism> mechanisms() {
        ListenerSasl sasl = protection.sasl();
        return sasl == null ? List.of() : sasl.mechanisms();
    }

    /** Whether it can tell a right password from a wrong one yet. */
    public boolean knowsItsUsers() {
        return users == null || users.areKnown();
    }

    /**
     * Whether the caller may replicate, vote, and forward calls that have been judged already. Where Kafka would let
     * anyone who has signed in do so, only the node's own name may; but if nothing tells the nodes' certificates from the
     * clients', all certificates have to pass.
     */
    public boolean isNode(Caller caller) {
        boolean isNamed = !caller.user().equals(Caller.ANONYMOUS);
        boolean isLikeThisNode = caller.user().equals(protection.ownUser());
        return switch (authorizer.judge(
                access.get(), caller, Operation.CLUSTER_ACTION, ResourceType.CLUSTER, ResourceType.CLUSTER_NAME)) {
            case GRANTED -> true;
            case OPEN -> isLikeThisNode || (isNamed && protection.namesByCertificate() && !authorizer.hasSuperUsers());
            case DENIED -> isLikeThisNode && isNamed;
        };
    }

    /** {@link #isNode}, for a caller that has to be one. */
    public Outcome<Done> checkNode(Caller caller) {
        if (isNode(caller)) {
            return Done.OK;
        }
        if (access.get() == null) {
            return Outcome.refused(ErrorCode.LEADER_NOT_AVAILABLE, "This broker does not know the ACLs yet");
        }
        String reason = Text.quote(caller.principal()) + " may not act as a node. If it is one, add it to super.users";
        complain(caller.host(), reason);
        return Outcome.refused(ErrorCode.CLUSTER_AUTHORIZATION_FAILED, reason);
    }

    /** Logs why a caller was not let in. */
    public void complain(String host, String reason) {
        if (complaints.allowOne()) {
            LOG.warn("Listener {} turns {} away: {}", protection.name(), host, reason);
        }
    }

    Rights rightsOf(Caller caller) {
        return authorizer.rightsOf(caller, access);
    }

    Users users() {
        return requireNonNull(users);
    }
}
