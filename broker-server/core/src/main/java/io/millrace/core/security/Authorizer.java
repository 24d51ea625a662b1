package io.millrace.core.security;

import io.millrace.core.logging.RequestSource;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.SecuritySettings;
import io.millrace.metadata.access.AccessImage;
import io.millrace.metadata.access.Acl;
import io.millrace.metadata.access.AclOperation;
import io.millrace.metadata.access.ResourcePattern;
import io.millrace.metadata.access.ResourceType;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides by the ACLs whether a caller may perform an operation, by the rules of Kafka's StandardAuthorizer. Immutable.
 */
public final class Authorizer {
    private static final String EVERY_USER = Caller.USER + ResourcePattern.WILDCARD;
    private static final Set<AclOperation> IMPLY_DESCRIBE =
            EnumSet.of(AclOperation.READ, AclOperation.WRITE, AclOperation.DELETE, AclOperation.ALTER);

    static final Authorizer DISABLED = new Authorizer(false, false, "");

    enum Verdict {
        /** Allowed explicitly: as a super user, or by an ACL. */
        GRANTED,
        /** Allowed only because authorization is off, or by {@code allow.everyone.if.no.acl.found}. */
        OPEN,
        DENIED
    }

    private final boolean isOn;
    private final Set<String> superUsers;
    private final boolean allowsEveryone;

    public Authorizer(NodeConfig config) {
        this(
                config.get(SecuritySettings.AUTHORIZER).isPresent(),
                config.get(SecuritySettings.ALLOW_EVERYONE),
                config.get(SecuritySettings.SUPER_USERS));
    }

    private Authorizer(boolean isOn, boolean allowsEveryone, String superUsers) {
        this.isOn = isOn;
        this.allowsEveryone = allowsEveryone;
        this.superUsers = Stream.of(superUsers.split(";"))
                .map(String::strip)
                .filter(each -> !each.isEmpty())
                .collect(Collectors.toUnmodifiableSet());
    }

    public boolean isOn() {
        return isOn;
    }

    /** {@code access} gives null while the ACLs are not known yet. Until then only super users are allowed anything. */
    public Permissions permissionsOf(Caller caller, Supplier<@Nullable AccessImage> access) {
        return new Permissions(this, caller, access, RequestSource.INTERNAL);
    }

    boolean hasSuperUsers() {
        return !superUsers.isEmpty();
    }

    boolean limits(Caller caller) {
        return isOn && !superUsers.contains(caller.principal());
    }

    Verdict authorize(
            @Nullable AccessImage access, Caller caller, AclOperation operation, ResourceType type, String name) {
        if (superUsers.contains(caller.principal())) {
            return Verdict.GRANTED;
        }
        if (!isOn || access == null) {
            return isOn ? Verdict.DENIED : Verdict.OPEN;
        }
        List<ResourcePattern> patterns = access.acls().covering(type, name);
        Verdict verdict = patterns.isEmpty() && allowsEveryone ? Verdict.OPEN : Verdict.DENIED;
        for (ResourcePattern pattern : patterns) {
            for (String principal : List.of(caller.principal(), EVERY_USER)) {
                for (Acl acl : access.acls().of(pattern, principal)) {
                    if (covers(acl, operation) && HostRange.contains(acl.host(), caller.host())) {
                        if (!acl.allows()) {
                            return Verdict.DENIED;
                        }
                        verdict = Verdict.GRANTED;
                    }
                }
            }
        }
        return verdict;
    }

    /**
     * Whether the operation would be allowed on at least one resource of this type, as Kafka's authorizeByResourceType.
     */
    boolean allowsSome(@Nullable AccessImage access, Caller caller, AclOperation operation, ResourceType type) {
        // No resource has this name, so no literal DENY can match it.
        String unnamed = "\0";
        Stream<String> names = access == null
                ? Stream.empty()
                : access.acls().patterns(type).map(pattern -> pattern.name() + (pattern.isPrefix() ? unnamed : ""));
        return Stream.concat(Stream.of(unnamed), names)
                .anyMatch(name -> authorize(access, caller, operation, type, name) != Verdict.DENIED);
    }

    /**
     * Allowing READ, WRITE, DELETE or ALTER implies DESCRIBE, and ALTER_CONFIGS implies DESCRIBE_CONFIGS. DENY implies
     * nothing.
     */
    private static boolean covers(Acl acl, AclOperation operation) {
        boolean isImplied = operation == AclOperation.DESCRIBE
                ? IMPLY_DESCRIBE.contains(acl.operation())
                : operation == AclOperation.DESCRIBE_CONFIGS && acl.operation() == AclOperation.ALTER_CONFIGS;
        return acl.operation() == operation || acl.operation() == AclOperation.ALL || (acl.allows() && isImplied);
    }
}
