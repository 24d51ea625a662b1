package io.millrace.cli.server;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import io.millrace.core.settings.ListenerConfig;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.types.Endpoint;
import io.millrace.security.SecurityProtocol;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/** Tells the script container-health that the node has become ready, and at which URL to ask whether it still is. */
final class HealthFile {
    private HealthFile() {}

    static void write(NodeConfig config) {
        try {
            Path draft = Files.writeString(
                    path().resolveSibling("health.tmp"), url(config).orElse(""));
            Files.move(draft, path(), ATOMIC_MOVE).toFile().deleteOnExit();
        } catch (IOException e) {
            LoggerFactory.getLogger(HealthFile.class)
                    .warn(
                            "The health check will fail; set MILLRACE_PID_DIR to a writable directory ({})",
                            e.toString());
        }
    }

    /** A container that was killed and restarted still has the file. */
    static void delete() {
        path().toFile().delete();
    }

    /** Empty if no listener serves HTTP to a client without a certificate. */
    static Optional<String> url(NodeConfig config) {
        return Stream.concat(Stream.ofNullable(config.httpListener()), config.brokerListeners().stream())
                .filter(listener -> listener.bind().port() != 0 && !mayRequireCertificate(config, listener))
                .min(Comparator.comparing(listener -> usesTls(config, listener)))
                .map(listener -> {
                    Endpoint bind = listener.bind();
                    Endpoint address = bind.isWildcard() ? new Endpoint("localhost", bind.port()) : bind;
                    return (usesTls(config, listener) ? "https://" : "http://") + address + "/health/ready";
                });
    }

    private static boolean usesTls(NodeConfig config, ListenerConfig listener) {
        SecurityProtocol protocol = config.protocols().get(listener.name());
        return protocol == SecurityProtocol.SSL || protocol == SecurityProtocol.SASL_SSL;
    }

    private static boolean mayRequireCertificate(NodeConfig config, ListenerConfig listener) {
        return usesTls(config, listener)
                && "required"
                        .equalsIgnoreCase(config.propertiesOf(listener.name()).find("ssl.client.auth"));
    }

    private static Path path() {
        return PidFile.directory().resolve("health.url");
    }
}
