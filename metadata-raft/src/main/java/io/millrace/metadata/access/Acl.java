package io.millrace.metadata.access;

import java.util.Comparator;

/**
 * Allows or denies one operation.
 *
 * @param principal such as {@code User:alice}, or {@code User:*} for all
 * @param host an address, a range of them in CIDR form, or {@code *}
 */
public record Acl(ResourcePattern pattern, String principal, String host, AclOperation operation, boolean allows)
        implements Comparable<Acl> {
    private static final Comparator<Acl> ORDER = Comparator.comparing(Acl::pattern)
            .thenComparing(Acl::principal)
            .thenComparing(Acl::host)
            .thenComparing(Acl::operation)
            .thenComparing(Acl::allows);

    @Override
    public int compareTo(Acl other) {
        return ORDER.compare(this, other);
    }
}
