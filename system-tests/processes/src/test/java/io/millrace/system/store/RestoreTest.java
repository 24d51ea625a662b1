package io.millrace.system.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The choices of the restore command, and what it does when it is interrupted or its source is damaged. */
@Tag("slow")
class RestoreTest extends StoreFixture {
    private static final Map<String, String> BACKS_UP = Map.of("backup.enable", "true");

    @Test
    void chosenTopicsAreRestoredFromAnEarlierCutAndTheSourceIsOnlyRead() throws Exception {
        start(1, BACKS_UP);
        for (String topic : List.of("wanted", "other")) {
            clients.createTopic(topic, Map.of(), List.of(List.of(1)));
            clients.write(topic, 0, List.of("early"));
        }
        millrace("backup now", cluster).exits(0);
        long earlyMs = cluster.broker(1)
                .metadata()
                .image()
                .remote()
                .backups()
                .latest()
                .orElseThrow()
                .id();
        clients.write("wanted", 0, List.of("late"));
        millrace("backup now", cluster).exits(0);
        stop();
        List<String> before = keys();
        start(1, Map.of("remote.storage.url", "file://" + directory.resolve("own")));
        String restore = "restore --from " + url();

        assertThat(millrace(restore + " --topic absent", cluster).exits(1).err())
                .contains("no topic 'absent'");
        assertThat(millrace(restore + " --at 2001-01-01T00:00:00Z", cluster)
                        .exits(1)
                        .err())
                .contains("The earliest cut");
        millrace(restore + " --topic wanted --at " + earlyMs, cluster).exits(0);

        assertThat(clients.admin.listTopics().names().get()).containsExactly("wanted");
        assertThat(clients.read("wanted", 0)).containsExactly("early");
        assertThat(millrace(restore, cluster).exits(1).err()).contains("wanted", "Nothing is restored");
        assertThat(clients.admin.listTopics().names().get()).containsExactly("wanted");
        assertThat(keys()).isEqualTo(before);
    }

    @Test
    void aRestoreThatADamagedObjectHoldsUpIsCancelledOrGoesOnAfterARestart() throws Exception {
        startTiered(1, BACKS_UP);
        awaitTiering();
        millrace("backup now", cluster).exits(0);
        Path object = objectAt(150);
        stop();
        flipBit(object);
        start(1, Map.of("remote.storage.url", "file://" + directory.resolve("own")));

        interruptRestore();
        millrace("restore --cancel", cluster).exits(0);
        assertThat(clients.admin.listTopics().names().get()).isEmpty();
        interruptRestore();
        cluster.stop(1);
        flipBit(object);
        cluster.start();
        millrace("restore --from " + url(), cluster).exits(0);

        Files.move(root(), directory.resolve("gone"));
        awaitTiering();
        assertThat(clients.read("t", 0)).isEqualTo(VALUES);
    }

    private void interruptRestore() throws IOException {
        millrace("restore --from " + url(), cluster)
                .awaitOutput("is damaged")
                .terminate()
                .process()
                .onExit()
                .join();
    }
}
