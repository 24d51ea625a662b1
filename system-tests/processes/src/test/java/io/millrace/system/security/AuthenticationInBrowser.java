package io.millrace.system.security;

import io.millrace.core.admin.TopicSpec;
import io.millrace.core.security.Permissions;
import io.millrace.system.http.HeadlessBrowser;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The console behind TLS, a password and ACLs. Run by {@code -Pbrowser}. */
class AuthenticationInBrowser {
    @Test
    void itFollowsItsListener(@TempDir Path directory) throws Exception {
        var authority = new CertificateAuthority(directory);
        var cluster = new SecuredCluster(
                1,
                SecuredCluster.merge(
                        authority.trust(),
                        authority.keys(authority.issue("CN=node"), "PKCS12"),
                        Map.of("listener.security.protocol.map", "PLAINTEXT:SASL_SSL,CONTROLLER:SASL_PLAINTEXT")));
        try (var nodes = cluster.nodes.start();
                var browser = new HeadlessBrowser()) {
            nodes.broker(1)
                    .topics()
                    .create(
                            Permissions.unrestricted(),
                            new TopicSpec("payroll", 1, 1, List.of(), Map.of()),
                            false,
                            30_000)
                    .join();

            browser.open("https://alice:" + SecuredCluster.password("alice") + "@" + nodes.address(1) + "/");
            browser.awaitText("Not allowed");
            browser.screenshot("not-allowed");
            browser.follow("Topics");
            browser.awaitText("There are no topics to show");

            try (var admins = new HeadlessBrowser()) {
                admins.open("https://admin:" + SecuredCluster.password("admin") + "@" + nodes.address(1) + "/#/topics");
                admins.awaitText("payroll");
            }
        }
    }
}
