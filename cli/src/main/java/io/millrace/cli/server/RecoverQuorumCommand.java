package io.millrace.cli.server;

import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.StoreClaim;
import io.millrace.metadata.image.VoterSets;
import io.millrace.metadata.ratis.QuorumRecovery;
import io.millrace.node.storage.NodeStorage;
import java.nio.file.Path;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Founds a new quorum from a surviving voter, and says what its metadata may lack. */
@Command(name = "recover-quorum", description = "Founds a new quorum from a stopped voter whose quorum is lost.")
final class RecoverQuorumCommand implements Runnable {
    @Option(
            names = {"-c", "--config"},
            paramLabel = "FILE",
            required = true,
            description = "The node's settings.")
    private Path file = Path.of("");

    @Option(names = "--execute", description = "Found the quorum. Without it, only report.")
    private boolean execute;

    @Override
    public void run() {
        NodeConfig config = NodeConfig.load(file, Map.of());
        QuorumRecovery recovery = NodeStorage.recoverQuorum(config, execute);
        ClusterImage image = recovery.image();
        System.out.printf(
                """
                The metadata log of node %d ends at term %d, index %d. It was last written at %s.
                It names the voters %s, the brokers %s, and %d topic(s) with %d partition(s).

                What the other voters committed after that is missing:
                - New topics and partitions, and reassigned replicas. Brokers set their logs aside as .stray.
                - Deletions of topics. Such a topic comes back, without its records.
                - Changes to configs, ACLs, users and quotas. Access that was revoked is granted again.
                - New brokers. One that holds partitions is refused until they are moved away.

                """,
                config.nodeId(),
                recovery.lastTerm(),
                recovery.lastIndex(),
                recovery.lastWrite().truncatedTo(ChronoUnit.SECONDS),
                VoterSets.format(recovery.formerVoters()),
                image.brokers().stream().map(RegisteredBroker::id).sorted().toList(),
                image.topics().size(),
                image.partitionCount());
        if (!execute) {
            System.out.println("Nothing was changed. Stop every node, and run this with --execute on the survivor"
                    + " that has the highest term, and then the highest index.");
            return;
        }
        System.out.println("Node " + config.nodeId() + " is the only voter of a new quorum. Start it. Then name it as"
                + " the only controller in the other nodes' settings, and start each with --use-voters configured.");
        if (!image.remote().claim().equals(StoreClaim.NONE)) {
            System.out.println("The object store is only read until you run: millrace store claim");
        }
    }
}
