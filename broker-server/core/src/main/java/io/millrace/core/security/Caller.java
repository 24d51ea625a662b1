package io.millrace.core.security;

import io.millrace.common.Text;

/**
 * A principal, and the host that it connects from.
 *
 * @param principal as ACLs name it, such as {@code User:alice}
 * @param host its IP address
 */
public record Caller(String principal, String host) {
    static final String USER = "User:";
    static final String ANONYMOUS = "ANONYMOUS";

    static Caller named(String user, String host) {
        return new Caller(USER + user, host);
    }

    /** The principal without its type, as quotas name it. */
    String user() {
        return principal.substring(USER.length());
    }

    @Override
    public String toString() {
        return Text.quote(principal) + " at " + host;
    }

    public boolean isAnonymous() {
        return principal.equals(USER + ANONYMOUS);
    }
}
