package io.millrace.http;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AllowedHostsTest {
    @ParameterizedTest
    @CsvSource(textBlock = """
            broker.example.com:9092,        true
            BROKER.example.com.,            true
            broker,                         true
            localhost:8080,                 true
            console.example.org,            true
            192.0.2.1:9092,                 true
            [::1]:9092,                     true
            console,                        false
            broker.example.com.example.org, false
            192.0.2.1.example.org,          false
            broker.example.com:port,        false
            '',                             false
            """)
    void theNodesOwnNamesAddressesAndConfiguredNamesAreAllowed(String header, boolean allowed) {
        var hosts = new AllowedHosts(TestHttpServer.config(Map.of("http.allowed.hosts", "Console.example.org")));

        assertThat(hosts.allows(header)).isEqualTo(allowed);
    }

    @Test
    void aWildcardAllowsEveryName() {
        assertThat(new AllowedHosts(TestHttpServer.config(Map.of("http.allowed.hosts", "*")))
                        .allows("other.example.org"))
                .isTrue();
    }
}
