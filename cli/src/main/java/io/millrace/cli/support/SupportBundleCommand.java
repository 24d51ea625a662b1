package io.millrace.cli.support;

import static io.millrace.cli.common.CommandFailure.require;

import com.google.protobuf.ByteString;
import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.Output;
import io.millrace.cli.logging.OneLine;
import io.millrace.client.admin.Admin;
import io.millrace.client.internal.BrokerAddress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Objects;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Collects what it can, and succeeds if that is anything: a bundle is wanted most when part of the cluster is down. */
@Command(
        name = "support-bundle",
        description = "Writes a zip archive of every node's settings, metadata, metrics, threads and recent log.")
public final class SupportBundleCommand implements Runnable {
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("uuuuMMdd'T'HHmmss'Z'").withZone(ZoneOffset.UTC);

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "The archive. Default: millrace-support-TIME.zip.")
    private Path output = Path.of("millrace-support-" + TIME.format(Instant.now()) + ".zip");

    @Option(names = "--timeout", paramLabel = "SECONDS", description = "For all of the collecting. Default: 60.")
    private int timeoutSeconds = 60;

    @Override
    public void run() {
        require(timeoutSeconds > 0, "--timeout must be at least 1");
        require(!Files.exists(output) || Files.isRegularFile(output), "--output must name a file, unlike " + output);
        try (Admin admin = cluster.admin();
                var archive = BundleArchive.create(output)) {
            List<String> servers =
                    BrokerAddress.parseList(Objects.requireNonNull(
                                    cluster.clientProperties().get("bootstrap.servers")))
                            .stream()
                            .map(BrokerAddress::toString)
                            .distinct()
                            .toList();
            BundleSummary summary =
                    new BundleCollector(admin, archive, Duration.ofSeconds(timeoutSeconds)).collect(servers);
            require(!archive.isEmpty(), "Nothing could be collected. " + summary.firstGap());
            archive.add("summary.txt", ByteString.copyFromUtf8(String.join("\n", summary.lines()) + "\n"));
            archive.finish();
            summary.lines().forEach(Output::println);
            Output.println("Wrote the zip archive " + OneLine.of(output.toString()));
        } catch (IOException e) {
            throw new CommandFailure("Cannot write " + output + ": " + e);
        }
    }
}
