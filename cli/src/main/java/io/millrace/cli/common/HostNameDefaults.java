package io.millrace.cli.common;

import java.security.Security;

/** DNS caching and TLS SNI defaults for the JVM of a node or a tool. An application that embeds one keeps its own. */
public final class HostNameDefaults {
    private HostNameDefaults() {}

    /** Must run before the first DNS lookup and the first use of TLS, since the JDK reads these properties once. */
    public static void install() {
        // By default the JDK caches an address for 30 s, and a failed lookup for 10 s.
        cacheFor("ttl", 5);
        cacheFor("negative.ttl", 1);
        // A listener has one key, so it needs no SNI, and the JDK would abort a handshake whose server name has an
        // underscore, such as broker_1.
        System.getProperties().putIfAbsent("jdk.tls.server.disableExtensions", "server_name");
    }

    private static void cacheFor(String key, int seconds) {
        Security.setProperty(
                "networkaddress.cache." + key, System.getProperty("sun.net.inetaddr." + key, String.valueOf(seconds)));
    }
}
