package io.millrace.system.scripts;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.Release;
import io.millrace.system.scripts.Scripts.Run;
import io.millrace.testkit.ClusterLayout;
import io.millrace.testkit.ClusterSpec;
import io.millrace.testkit.LocalCluster;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.file.PathUtils;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code millrace upgrade} and kafka-features.sh, on clusters that are formatted with Kafka's flags. */
@Tag("slow")
class UpgradeScriptsTest extends ScriptFixture {
    @AutoClose
    private LocalCluster cluster;

    @Test
    void anUpgradeIsFinalizedOnceEveryBrokerAndVoterAnswers() throws Exception {
        start("--release-version 4.4-IV1", "broker,controller", "controller", "controller", "broker");
        assertThat(millrace("doctor").exits(0).out()).contains("Note: An upgrade is open");
        assertThat(metrics()).contains("millrace_cluster_feature_level 1.0", "millrace_supported_feature_level 2.0");
        assertThat(millrace("topics --create --topic small --config segment.bytes=2048")
                        .exits(1)
                        .err())
                .contains("segment.bytes", "millrace upgrade finalize");
        millrace("topics --create --topic small").exits(0);
        String lowerSegments = "configs --alter --topic small --add-config segment.bytes=2048";
        assertThat(millrace(lowerSegments).exits(1).err()).contains("millrace upgrade finalize");
        assertThat(millrace("features downgrade --feature transaction.version=1")
                        .exits(1)
                        .out())
                .contains("millrace upgrade finalize");

        cluster.stop(4);
        cluster.stop(3);
        assertThat(millrace("upgrade status").exits(0).out())
                .containsPattern("1 +broker,voter +" + Release.version() + " +1-2\n2 +voter +" + Release.version())
                .containsPattern("3 +voter +unknown +-\n4 +broker +unknown");
        assertThat(millrace("upgrade finalize").exits(1).err()).contains("Node 3 is down", "Node 4 is down");

        cluster.start();
        assertThat(millrace("features upgrade --release-version 4.4 --dry-run")
                        .exits(0)
                        .out())
                .contains("metadata.version can be upgraded to 33.");
        var status = millrace("upgrade status --json").exits(0).json().getAsJsonObject();
        assertThat(status.get("level").getAsInt()).isOne();
        assertThat(status.get("can_finalize").getAsBoolean()).isTrue();
        assertThat(millrace("upgrade finalize").exits(0).out()).contains("from feature level 1 to 2");

        assertThat(millrace("upgrade finalize").exits(0).out()).contains("already");
        assertThat(millrace("upgrade status").exits(0).out()).contains("No upgrade is open.");
        assertThat(millrace("doctor").exits(0).out()).doesNotContain("upgrade");
        assertThat(metrics()).contains("millrace_cluster_feature_level 2.0");
        millrace(lowerSegments).exits(0);
    }

    @Test
    void theFeaturesScriptPrintsWhatKafkasDoes() throws Exception {
        start("--feature transaction.version=1", "broker,controller", "broker,controller", "broker,controller");

        assertThat(features("describe --node-id 2").exits(0).out())
                .contains("Feature: metadata.version                          SupportedMinVersion: 4.4-IV1          "
                        + "SupportedMaxVersion: 4.4-IV2          FinalizedVersionLevel: 4.4-IV2          Epoch: ")
                .containsPattern("transaction.version .* FinalizedVersionLevel: 1 ");
        assertThat(features("upgrade --feature transaction.version=2").exits(0).out())
                .isEqualTo("transaction.version was upgraded to 2.\n");
        assertThat(features("disable --feature transaction.version --dry-run")
                        .exits(0)
                        .out())
                .isEqualTo("transaction.version can be disabled.\n");
        Run refused = features("downgrade --feature transaction.version=1 --metadata 4.4-IV1 --unsafe")
                .exits(1);
        assertThat(refused.out())
                .contains("Could not downgrade transaction.version to 1. The update failed for all features since the"
                        + " following feature had an error: Unsupported metadata.version downgrade from 33 to 32.");
        assertThat(refused.err()).isEqualTo("2 out of 2 operation(s) failed.\n");
        assertThat(features("describe").exits(0).out())
                .containsPattern("transaction.version .* FinalizedVersionLevel: 2 ");
    }

    @Test
    void mappingsAndDependenciesNeedNoCluster() throws IOException {
        assertThat(scripts.start("kafka-features.sh", "version-mapping --release-version 4.4")
                        .exits(0)
                        .out())
                .startsWith("metadata.version=33 (4.4)\n")
                .contains("transaction.version=2\n");
        assertThat(scripts.start(
                                "kafka-features.sh",
                                "feature-dependencies --feature group.version=1 --feature transaction.version=1")
                        .exits(0)
                        .out())
                .isEqualTo(
                        "group.version=1 has no dependencies.\ntransaction.version=1 requires:\n    metadata.version=33 (4.4-IV2)\n");
        assertThat(scripts.start("kafka-features.sh", "feature-dependencies --feature x=1")
                        .exits(1)
                        .err())
                .contains("Unknown feature: x", "group.version");
    }

    private void start(String formatFlags, String... roles) throws IOException {
        cluster = new LocalCluster(
                new ClusterSpec(List.of(roles), TestCluster.withTestDefaults(Map.of()), directory.resolve("nodes"), 0));
        // The first start chooses the ports.
        cluster.start();
        ClusterLayout layout = cluster.layout();
        cluster.close();
        for (int id : layout.nodeIds()) {
            PathUtils.deleteDirectory(layout.logDirectory(id));
            Path config = Scripts.writeProperties(directory.resolve(id + ".properties"), layout.settings(id));
            scripts.start("kafka-storage.sh", "format", formatFlags, "--cluster-id=" + layout.clusterId(), "-c", config)
                    .exits(0);
        }
        cluster.start();
    }

    private Run millrace(String words) throws IOException {
        return scripts.start("millrace", words, "--bootstrap-server", cluster.address(1));
    }

    private Run features(String words) throws IOException {
        return scripts.start("kafka-features.sh", "--bootstrap-server", cluster.address(1), words);
    }

    private String metrics() throws IOException {
        try (var page =
                URI.create("http://" + cluster.address(1) + "/metrics").toURL().openStream()) {
            return new String(page.readAllBytes(), StandardCharsets.UTF_8);
        }
    }
}
