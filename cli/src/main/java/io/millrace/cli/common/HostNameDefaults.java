package io.millrace.cli.common;

import java.security.Security;

/** How the JVM of a node or a tool treats host names. An application that embeds either keeps its own choices. */
public final class HostNameDefaults {
    private HostNameDefaults() {}

    /** Before the first lookup and the first use of TLS, since the JDK reads these once. */
    public static void install() {
        // The JDK would keep a moved host's old address for 30 s, and a new host's absence for 10 s.
        cacheFor("ttl", 5);
        cacheFor("negative.ttl", 1);
        // A node has one key for each listener, and the JDK would end a handshake that asks for a name such as
        // broker_1.
        System.getProperties().putIfAbsent("jdk.tls.server.disableExtensions", "server_name");
    }

    private static void cacheFor(String key, int seconds) {
        Security.setProperty(
                "networkaddress.cache." + key, System.getProperty("sun.net.inetaddr." + key, String.valueOf(seconds)));
    }
}
