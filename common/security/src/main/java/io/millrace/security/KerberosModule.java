package io.millrace.security;

import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.security.PrivilegedActionException;
import java.security.PrivilegedExceptionAction;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import javax.security.auth.Subject;
import javax.security.auth.kerberos.KerberosPrincipal;
import javax.security.auth.kerberos.KeyTab;
import javax.security.auth.login.AppConfigurationEntry;
import javax.security.auth.login.Configuration;
import javax.security.auth.login.LoginContext;
import javax.security.auth.login.LoginException;
import javax.security.sasl.SaslException;
import org.ietf.jgss.GSSException;
import org.jspecify.annotations.Nullable;

/** A JAAS entry for the JDK's {@code Krb5LoginModule}: a principal, and its keytab or ticket cache. Immutable. */
public final class KerberosModule {
    private static final String MODULE = JaasConfig.moduleOf(SaslMechanism.GSSAPI);
    private static final String ANY_PRINCIPAL = "*";
    private static final int MAX_DETAIL_CHARS = 300;

    private final Map<String, String> options;

    /** Throws {@link IllegalArgumentException} if there is no entry, or its keytab has no key for its principal. */
    public KerberosModule(SecurityProperties properties, @Nullable Map<String, String> options) {
        if (options == null) {
            throw new IllegalArgumentException(properties.ownName(SaslLogin.JAAS_CONFIG) + " must name " + MODULE
                    + " for GSSAPI, which is the mechanism where no other is set");
        }
        this.options = Map.copyOf(options);
        String file = options.get("keyTab");
        if (file != null && isTrue("useKeyTab") && !usesTicketCache()) {
            checkKeytab(new File(file.replaceFirst("^(?i:file):", "")));
        }
    }

    /** The option {@code principal}; empty if a ticket cache is to tell it. */
    public String principal() {
        return options.getOrDefault("principal", "");
    }

    /** The realm of the JVM's {@code krb5.conf}; null if it names none. */
    public static @Nullable String defaultRealm() {
        try {
            return new KerberosPrincipal("any").getRealm();
        } catch (IllegalArgumentException none) {
            return null;
        }
    }

    /** The keys with which a listener accepts tickets. That needs no KDC. Throws {@link IllegalArgumentException}. */
    public Subject loginAsAcceptor() {
        if (!isTrue("useKeyTab") || principal().isEmpty()) {
            throw new IllegalArgumentException(
                    "To accept GSSAPI, " + MODULE + " needs useKeyTab=true, a keyTab and a principal");
        }
        try {
            return login(
                    Map.of("isInitiator", "false", "storeKey", "true", "useTicketCache", "false", "renewTGT", "false"),
                    Set.of("ticketCache"));
        } catch (LoginException e) {
            throw new IllegalArgumentException("Kerberos login of " + principal() + " failed: " + e.getMessage(), e);
        }
    }

    /** Gets a ticket-granting ticket. Blocks on the KDC. */
    Subject loginAsInitiator() throws SaslException {
        try {
            return login(Map.of("isInitiator", "true"), Set.of());
        } catch (LoginException e) {
            throw failure(
                    "Kerberos login " + (principal().isEmpty() ? "from the ticket cache" : "of " + principal())
                            + " failed; check the keytab or run kinit",
                    e);
        }
    }

    boolean usesTicketCache() {
        return isTrue("useTicketCache");
    }

    @Nullable
    String serviceName() {
        return options.get("serviceName");
    }

    /** Runs a call of the JDK's GSS-API, which finds its keys and tickets in the subject of the calling thread. */
    public static <T> T callAs(Subject subject, SaslFutures.Step<T> call) throws SaslException {
        try {
            return Subject.doAs(subject, (PrivilegedExceptionAction<T>) call::run);
        } catch (PrivilegedActionException e) {
            throw failure("Authentication failed in Kerberos", e.getException());
        }
    }

    /** The JDK's messages name principals and error codes, and never a key. */
    private static SaslException failure(String what, Exception failure) {
        Throwable root = failure;
        while (root.getCause() != null) {
            root = root.getCause();
        }
        Throwable shown = failure instanceof SaslException && failure.getCause() != null ? failure.getCause() : failure;
        String detail = shown instanceof GSSException gss && gss.getMinorString() != null
                ? gss.getMinorString()
                : shown.getMessage();
        String reason = what + ": "
                + printable(requireNonNullElse(detail, root.getClass().getSimpleName()));
        boolean isKdcDown = root instanceof SocketException
                || root instanceof SocketTimeoutException
                || root instanceof UnknownHostException;
        return isKdcDown
                ? new SaslUnavailableException(reason + "; the KDC does not answer")
                : new SaslException(reason);
    }

    /** A name in the JDK's message may come from an unauthenticated caller's ticket. */
    private static String printable(String text) {
        return text.substring(0, Math.min(text.length(), MAX_DETAIL_CHARS))
                .replaceAll("[^ -~]", " ")
                .strip();
    }

    private Subject login(Map<String, String> overrides, Set<String> dropped) throws LoginException {
        var all = new HashMap<>(options);
        all.keySet().removeAll(dropped);
        all.putAll(overrides);
        all.put("doNotPrompt", "true");
        var entry = new AppConfigurationEntry(MODULE, AppConfigurationEntry.LoginModuleControlFlag.REQUIRED, all);
        var context = new LoginContext(MODULE, new Subject(), null, new Configuration() {
            @Override
            public AppConfigurationEntry[] getAppConfigurationEntry(String name) {
                return new AppConfigurationEntry[] {entry};
            }
        });
        context.login();
        return context.getSubject();
    }

    private void checkKeytab(File file) {
        if (!file.isFile() || !file.canRead()) {
            throw new IllegalArgumentException("The keytab " + file + " does not exist, or this user may not read it");
        }
        if (!principal().isEmpty()
                && !principal().equals(ANY_PRINCIPAL)
                && KeyTab.getUnboundInstance(file).getKeys(new KerberosPrincipal(principal())).length == 0) {
            throw new IllegalArgumentException("The keytab " + file + " has no key for " + principal());
        }
    }

    private boolean isTrue(String option) {
        return Boolean.parseBoolean(options.get(option));
    }
}
