package io.millrace.core.security;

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

/** Judges a caller by the ACLs, in the way that Kafka does. Immutable. */
public final class Authorizer {
    private static final String EVERY_USER = Caller.USER + ResourcePattern.WILDCARD;
    private static final Set<AclOperation> IMPLY_DESCRIBE =
            EnumSet.of(AclOperation.READ, AclOperation.WRITE, AclOperation.DELETE, AclOperation.ALTER);

    static final Authorizer DISABLED = new Authorizer(false, false, "");

    enum Verdict {
        /** By name: as a super user, or by an ACL. */
        GRANTED,
        /** Only because nothing guards the resource. */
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

    /** {@code access} gives null while the ACLs are not yet known, and then only super users get anywhere. */
    public Permissions permissionsOf(Caller caller, Supplier<@Nullable AccessImage> access) {
        return new Permissions(this, caller, access);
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
                    if (isAbout(acl, operation) && HostRange.contains(acl.host(), caller.host())) {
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

    /** Whether there could be a resource of this type on which the caller may do it. */
    boolean allowsSome(@Nullable AccessImage access, Caller caller, AclOperation operation, ResourceType type) {
        // No resource is named so, and thus no ACL that names one gets in the way.
        String unnamed = "\0";
        Stream<String> names = access == null
                ? Stream.empty()
                : access.acls().patterns(type).map(pattern -> pattern.name() + (pattern.isPrefix() ? unnamed : ""));
        return Stream.concat(Stream.of(unnamed), names)
                .anyMatch(name -> authorize(access, caller, operation, type, name) != Verdict.DENIED);
    }

    /** An allowance implies the right to look at what it is about. A denial implies nothing. */
    private static boolean isAbout(Acl acl, AclOperation operation) {
        boolean isImplied = operation == AclOperation.DESCRIBE
                ? IMPLY_DESCRIBE.contains(acl.operation())
                : operation == AclOperation.DESCRIBE_CONFIGS && acl.operation() == AclOperation.ALTER_CONFIGS;
        return acl.operation() == operation || acl.operation() == AclOperation.ALL || (acl.allows() && isImplied);
    }
}
