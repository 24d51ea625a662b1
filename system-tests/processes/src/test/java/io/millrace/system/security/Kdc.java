package io.millrace.system.security;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.sun.security.auth.module.Krb5LoginModule;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import javax.security.auth.Subject;
import javax.security.auth.login.LoginException;
import org.apache.kerby.kerberos.kerb.server.SimpleKdcServer;

/** A Kerberos KDC on loopback, whose realm is this JVM's default while it runs. */
final class Kdc implements AutoCloseable {
    static final String REALM = "MILLRACE.TEST";
    private static final String KRB5_CONF = "java.security.krb5.conf";

    /** The nodes' principal. */
    final String service;

    private final Path directory;
    private final SimpleKdcServer server;

    Kdc() {
        try {
            int port;
            try (var free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                port = free.getLocalPort();
            }
            service = "kafka/"
                    + InetAddress.getByAddress(new byte[] {127, 0, 0, 1}).getHostName();
            directory = Files.createTempDirectory("kdc");
            server = new SimpleKdcServer();
            server.setWorkDir(directory.toFile());
            server.setKdcRealm(REALM);
            server.setKdcHost("127.0.0.1");
            server.setAllowUdp(false);
            server.setKdcTcpPort(port);
            server.init();
            server.start();
            System.setProperty(
                    KRB5_CONF,
                    Files.writeString(directory.resolve("jvm.conf"), """
                    [libdefaults]
                    default_realm = %s
                    dns_lookup_kdc = false
                    dns_lookup_realm = false
                    udp_preference_limit = 1
                    [realms]
                    %s = {
                      kdc = 127.0.0.1:%d
                    }
                    """.formatted(REALM, REALM, port))
                            .toString());
            reloadConfiguration();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    /** For another JVM. */
    String jvmOption() {
        return "-D" + KRB5_CONF + "=" + directory.resolve("jvm.conf");
    }

    /** Adds the principal if it is new. */
    Path keytab(String principal) {
        Path file = directory.resolve(principal.replace('/', '_') + ".keytab");
        try {
            if (Files.notExists(file)) {
                server.createPrincipal(principal + "@" + REALM);
                server.exportPrincipal(principal + "@" + REALM, file.toFile());
            }
            return file;
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    /** Gives the principal new keys, which its keytab lacks. */
    void changeKeys(String principal) throws Exception {
        server.getKadmin().updateKeys(principal + "@" + REALM);
    }

    /** As after {@code kinit}. */
    Path ticketCache(String principal) throws Exception {
        Path file = directory.resolve(principal + ".cache");
        server.getKrbClient()
                .storeTicket(
                        server.getKrbClient()
                                .requestTgt(
                                        principal + "@" + REALM,
                                        keytab(principal).toFile()),
                        file.toFile());
        return file;
    }

    static String jaas(String options) {
        return "com.sun.security.auth.module.Krb5LoginModule required " + options + ";";
    }

    static String keytabOptions(String principal, Path keytab) {
        return "useKeyTab=true storeKey=true keyTab=\"" + keytab + "\" principal=\"" + principal + "@" + REALM + "\"";
    }

    String jaasOf(String principal) {
        return jaas(keytabOptions(principal, keytab(principal)));
    }

    /** For Kafka's clients and ours, whose default mechanism is GSSAPI. */
    static Map<String, String> login(String jaas) {
        return Map.of(
                "security.protocol", "SASL_PLAINTEXT", "sasl.kerberos.service.name", "kafka", "sasl.jaas.config", jaas);
    }

    Subject subjectOf(String principal) throws LoginException {
        return subjectOf(Map.of("useKeyTab", "true", "keyTab", keytab(principal).toString(), "principal", principal));
    }

    @Override
    public void close() throws IOException {
        try {
            server.stop();
        } catch (Exception e) {
            throw new IOException(e);
        }
        MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
    }

    /** The JDK reads {@code krb5.conf} once, unless a login asks for it again. */
    private void reloadConfiguration() throws LoginException {
        subjectOf(Map.of(
                "refreshKrb5Config",
                "true",
                "useKeyTab",
                "true",
                "keyTab",
                keytab(service).toString(),
                "principal",
                service));
    }

    private static Subject subjectOf(Map<String, String> options) throws LoginException {
        var subject = new Subject();
        var module = new Krb5LoginModule();
        module.initialize(subject, null, new HashMap<>(), options);
        module.login();
        module.commit();
        return subject;
    }
}
