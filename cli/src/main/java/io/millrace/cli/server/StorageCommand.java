package io.millrace.cli.server;

import io.millrace.cli.common.CommandFailure;
import io.millrace.common.Uuids;
import io.millrace.core.settings.NodeConfig;
import io.millrace.node.storage.DirectoryIdentity;
import io.millrace.node.storage.NodeStorage;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Groups the commands that prepare a node's directories. */
@Command(
        name = "storage",
        description = "Formats, inspects and repairs a node's directories.",
        subcommands = {FormatCommand.class, RecoverQuorumCommand.class})
public final class StorageCommand {
    @Command(name = "random-uuid", description = "Prints a new cluster id.")
    void randomUuid() {
        System.out.println(Uuids.format(Uuids.random()));
    }

    @Command(
            name = "repair-metadata",
            description = "Repairs a stopped controller's metadata, where that loses nothing.")
    void repairMetadata(
            @Option(
                            names = {"-c", "--config"},
                            paramLabel = "FILE",
                            required = true,
                            description = "The node's settings.")
                    Path file) {
        NodeConfig config = NodeConfig.load(file, Map.of());
        NodeStorage.repairMetadata(config, finding -> System.out.println(finding + ". Repaired."));
        System.out.println("The metadata in " + config.metadataLogDir() + " is sound.");
    }

    @Command(name = "info", description = "Shows each directory's cluster and node.")
    int info(
            @Option(
                            names = {"-c", "--config"},
                            paramLabel = "FILE",
                            required = true,
                            description = "The node's settings.")
                    Path file) {
        int exitCode = 0;
        for (Path directory : NodeStorage.directories(NodeConfig.load(file, Map.of()))) {
            DirectoryIdentity identity = DirectoryIdentity.read(directory);
            if (identity == null) {
                String problem = Files.exists(directory) ? " is not formatted." : " does not exist";
                System.out.println("Found problem:\n  " + directory + problem + "\n");
                exitCode = CommandFailure.FAILED;
            } else {
                System.out.println("Found log directory:\n  " + directory + "\n");
                System.out.println("Found metadata: {cluster.id=" + identity.clusterId()
                        + ", directory.id=" + Uuids.format(identity.directoryId())
                        + ", node.id=" + identity.nodeId() + "}\n");
            }
        }
        return exitCode;
    }
}
