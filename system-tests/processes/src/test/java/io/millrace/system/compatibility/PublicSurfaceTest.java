package io.millrace.system.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/**
 * Programs written against a release keep working, so what they can name only ever grows. The listings hold one fact
 * on each line; {@code -DupdateDocs} adds the new ones, and never removes any.
 */
class PublicSurfaceTest {
    @Test
    void theProtoFilesOnlyGrow() throws Exception {
        expectOnlyGrowth("protobuf.txt", ProtoSurface.facts());
    }

    @Test
    void thePublicClassesOnlyGrow() throws Exception {
        expectOnlyGrowth("java.txt", JavaSurface.facts());
    }

    private static void expectOnlyGrowth(String listing, Set<String> facts) throws IOException {
        Path file = Path.of("src/test/resources/surface", listing);
        assertThat(Files.readAllLines(file).stream().filter(fact -> !facts.contains(fact)))
                .as("what has been removed or changed")
                .isEmpty();

        if (Boolean.getBoolean("updateDocs")) {
            Files.write(file, new TreeSet<>(facts));
        }
        var listed = Set.copyOf(Files.readAllLines(file));
        assertThat(facts.stream().filter(fact -> !listed.contains(fact)))
                .as("what is new; promise it by running this test with -DupdateDocs")
                .isEmpty();
    }
}
