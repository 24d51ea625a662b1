package io.millrace.system.link;

import static io.millrace.system.link.Waits.eventually;
import static io.millrace.system.link.Waits.get;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.millrace.system.http.NodeHttpClient;
import io.millrace.system.scripts.Scripts;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** millrace link, and what the doctor and the console say of links. */
@Tag("slow")
class LinkCommandTest extends LinkFixture {
    @AutoClose
    private Scripts scripts;

    @BeforeEach
    void createScripts(@TempDir Path directory) {
        scripts = new Scripts(directory);
    }

    @Test
    void theCommandsTakeATopicFromTheDryRunToThePromotionAndBack() throws Exception {
        fill(name, "a", "b");
        String create = "link create " + name + " --source-bootstrap-server " + source.servers + " --topic " + name;

        assertThat(millrace(0, create + " --dry-run"))
                .contains("would copy 1 topic", name + ": 1 partition, 2 replicas", "Not copied: transactional ids");
        assertThat(get(target.links.list())).isEmpty();
        assertThat(json(0, create).getAsJsonArray("topics"))
                .map(topic -> topic.getAsJsonObject().get("name").getAsString())
                .containsExactly(name);
        awaitCopy(name);
        assertThat(millrace(0, "link verify " + name))
                .isEqualTo("Both sides agree: 2 records in 1 partition found equal.\n");

        assertThat(millrace(0, "link pause " + name)).isEqualTo("Paused link " + name + ".\n");
        eventually(() -> assertThat(metric("link_paused")).isEqualTo(2));
        source.write(name, "c");
        eventually(() -> assertThat(target.status(name, name).getLagRecords()).isEqualTo(1));
        assertThat(millrace(0, "link list"))
                .startsWith(name + ": 1 topic from " + source.servers + ", 1 record and ")
                .endsWith(", paused\n");
        assertThat(millrace(0, "link status " + name))
                .containsPattern("\n" + name + " +copying +1 +1 +\\d+\\.\\d +-\n");
        JsonObject status = json(0, "link status " + name);
        assertThat(status.get("paused").getAsBoolean()).isTrue();
        assertThat(status.get("lag_records").getAsLong()).isEqualTo(1);
        assertThat(status.get("lag_seconds").getAsDouble()).isPositive();
        assertThat(status.toString()).contains("\"copied_offset\":2,\"source_end_offset\":3");
        assertThat(new NodeHttpClient(TARGET.address(2)).view("links").toString())
                .contains("\"topic\":\"" + name + "\",\"state\":\"COPYING\",\"partitions\":1,\"lag\":1,");

        millrace(0, "link resume " + name);
        awaitCopy(name);
        assertThat(millrace(1, "link promote " + name + " --quiet-ms 600000 --timeout-ms 200"))
                .contains("Nothing is promoted", name + "-0: Producer ");
        assertThat(millrace(0, "link promote " + name + " --quiet-ms " + QUIET_MS))
                .isEqualTo("Promoted 1 topic: " + name + ".\n");

        source.write(name, "left behind");
        JsonObject verified = json(1, "link verify " + name);
        assertThat(verified.get("equal").getAsBoolean()).isFalse();
        assertThat(verified.get("problems").getAsString()).startsWith(name + "-0: The source ends at offset 4");

        scripts.start(
                        "millrace",
                        "link reverse",
                        name,
                        "--truncate --source-bootstrap-server",
                        target.servers,
                        "--bootstrap-server",
                        source.servers)
                .exits(0);
        source.awaitCopy(name, name, target);
        assertThat(source.read(name)).containsExactly("0=a", "1=b", "2=c");
    }

    @Test
    void theDoctorNamesALinkThatCannotCopyUntilItIsDeleted() throws Exception {
        String closed = ClosedSource.linkTo(TARGET);
        eventually(
                () -> assertThat(get(target.links.describe(ClosedSource.LINK)).getProblemCount())
                        .isEqualTo(1));

        assertThat(millrace(1, "doctor"))
                .contains("Link old-site has 1 problem.", closed, "millrace link status old-site");
        assertThat(millrace(0, "link delete old-site")).isEqualTo("Deleted link old-site.\n");
        awaitMetadata();

        assertThat(millrace(0, "doctor")).doesNotContain("old-site");
        assertThat(millrace(1, "link status old-site")).contains("There is no link 'old-site'");
    }

    /** Runs a command against the target, and returns all that it prints. */
    private String millrace(int exitCode, String words) throws IOException {
        Scripts.Run run = scripts.start("millrace", words, "--bootstrap-server", target.servers)
                .exits(exitCode);
        return run.out() + run.err();
    }

    private JsonObject json(int exitCode, String words) throws IOException {
        return JsonParser.parseString(millrace(exitCode, words + " --json")).getAsJsonObject();
    }
}
