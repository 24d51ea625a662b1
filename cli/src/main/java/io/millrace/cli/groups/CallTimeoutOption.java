package io.millrace.cli.groups;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandFailure;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The --timeout flag of the tools for groups. */
final class CallTimeoutOption {
    @Option(names = "--timeout", paramLabel = "MS", description = "How long each call may take. Default: 30000.")
    private @Nullable Integer timeoutMs;

    void applyTo(ClusterOptions cluster) {
        if (timeoutMs != null) {
            CommandFailure.require(timeoutMs > 0, "--timeout must be above 0");
            cluster.addProperties(Map.of("default.api.timeout.ms", timeoutMs.toString()));
        }
    }
}
