package io.millrace.core.security;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.metadata.access.Acl;
import io.millrace.metadata.access.AclOperation;
import io.millrace.metadata.access.ResourcePattern;
import io.millrace.metadata.access.ResourceType;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An ACL or an ACL filter, in Kafka's numeric codes, which gRPC uses too. In a filter, a null string matches any. */
public record AclFilter(
        int resourceType,
        @Nullable String resourceName,
        int patternType,
        @Nullable String principal,
        @Nullable String host,
        int operation,
        int permission) {
    public static final int ANY = 1;

    private static final int MATCH = 2;
    private static final int LITERAL = 3;
    private static final int PREFIXED = 4;
    private static final int DENY = 2;
    private static final int ALLOW = 3;

    public static byte patternTypeOf(ResourcePattern pattern) {
        return (byte) (pattern.isPrefix() ? PREFIXED : LITERAL);
    }

    public static byte permissionOf(Acl acl) {
        return (byte) (acl.allows() ? ALLOW : DENY);
    }

    /** The single ACL that these fields describe. */
    public Outcome<Acl> toAcl() {
        ResourceType type = ResourceType.of(resourceType);
        AclOperation named = AclOperation.of(operation);
        if (type == null
                || named == null
                || (patternType != LITERAL && patternType != PREFIXED)
                || (permission != DENY && permission != ALLOW)) {
            return invalid(
                    "An ACL has one resource type and one operation, is literal or prefixed, and allows or denies.");
        }
        if (resourceName == null
                || principal == null
                || host == null
                || !Stream.of(resourceName, principal, host).allMatch(AccessStore::fits)) {
            return invalid("An ACL's resource name, principal and host each have from 1 to "
                    + AccessStore.MAX_NAME_BYTES + " bytes.");
        }
        if (type == ResourceType.CLUSTER && !resourceName.equals(ResourceType.CLUSTER_NAME)) {
            return invalid("The cluster's name in an ACL is " + ResourceType.CLUSTER_NAME + ".");
        }
        if (!principal.contains(":")) {
            return invalid(
                    "A principal has a type and a name, as in User:alice, unlike " + Text.quote(principal) + ".");
        }
        if (!HostRange.isWellFormed(host)) {
            return invalid("A range of hosts is written as in 10.0.0.0/8, unlike " + Text.quote(host) + ".");
        }
        return Outcome.ok(new Acl(
                new ResourcePattern(type, patternType == PREFIXED, resourceName),
                principal,
                host,
                named,
                permission == ALLOW));
    }

    public Outcome<Done> check() {
        boolean isKnown = (resourceType == ANY || ResourceType.of(resourceType) != null)
                && (operation == ANY || AclOperation.of(operation) != null)
                && patternType >= ANY
                && patternType <= PREFIXED
                && permission >= ANY
                && permission <= ALLOW;
        return isKnown
                ? Done.OK
                : invalid("The filter has an unknown resource type, pattern type, operation or permission.");
    }

    boolean matches(Acl acl) {
        ResourcePattern pattern = acl.pattern();
        boolean isNamed = resourceName == null
                || (patternType == MATCH
                        ? pattern.covers(resourceName)
                        : pattern.name().equals(resourceName));
        return isNamed
                && (resourceType == ANY || resourceType == pattern.type().code())
                && (patternType == ANY || patternType == MATCH || patternType == patternTypeOf(pattern))
                && (principal == null || principal.equals(acl.principal()))
                && (host == null || host.equals(acl.host()))
                && (operation == ANY || operation == acl.operation().code())
                && (permission == ANY || permission == permissionOf(acl));
    }

    private static <T> Outcome<T> invalid(String reason) {
        return Outcome.refused(ErrorCode.INVALID_REQUEST, reason);
    }
}
