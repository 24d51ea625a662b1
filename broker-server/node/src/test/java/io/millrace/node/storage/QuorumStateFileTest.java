package io.millrace.node.storage;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.Address;
import io.millrace.metadata.image.VoterSets;
import io.millrace.metadata.proto.VoterSet;
import io.millrace.node.storage.QuorumStateFile.Content;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QuorumStateFileTest {
    private static final Content NOTHING = new Content(VoterSet.getDefaultInstance(), List.of(), List.of());
    private static final Content STATE =
            new Content(voters(9093), List.of(new Address("a", 1), new Address("::1", 2)), List.of());

    @TempDir
    Path first;

    @TempDir
    Path second;

    @Test
    void theStateIsStoredInEveryDirectory() {
        store(STATE);

        assertThat(List.of(first, second))
                .allSatisfy(directory ->
                        assertThat(directory.resolve("quorum.properties")).hasContent("""
                version=1
                quorum.id=AAAAAAAAAAEAAAAAAAAAAg
                voters=1@voter:9093
                configured=a:1,[::1]:2
                imposed=
                """));
        assertThat(read()).isEqualTo(STATE);
    }

    @Test
    void nothingIsStoredBeforeTheQuorumIsKnown() {
        store(new Content(VoterSet.getDefaultInstance(), STATE.configured(), List.of()));

        assertThat(first).isEmptyDirectory();
        assertThat(read()).isEqualTo(NOTHING);
    }

    @Test
    void theLastOfManyUpdatesIsOnDiskAfterClosingAndKeepsTheConfiguredControllers() {
        try (var file = open()) {
            file.start(NOTHING, STATE);
            IntStream.rangeClosed(1, 200).forEach(port -> file.write(voters(port)));
        }

        assertThat(read()).isEqualTo(new Content(voters(200), STATE.configured(), List.of()));
    }

    @ParameterizedTest
    @CsvSource({"version=1, version=2", "version=1, ''", "1@voter, voter", "a:1, a", "AAAg, ''"})
    void aDamagedCopyIsSkippedForTheNextDirectory(String from, String to) throws IOException {
        store(STATE);
        Path damaged = first.resolve("quorum.properties");
        Files.writeString(damaged, Files.readString(damaged).replace(from, to).replace("9093", "1"));

        assertThat(read()).isEqualTo(STATE);
    }

    @Test
    void aDirectoryThatCannotBeWrittenDoesNotStopTheOthers() throws IOException {
        Files.createDirectory(first.resolve("quorum.properties.tmp"));

        store(STATE);

        assertThat(first.resolve("quorum.properties")).doesNotExist();
        assertThat(read()).isEqualTo(STATE);
    }

    private static VoterSet voters(int port) {
        return VoterSets.of(new UUID(1, 2), Map.of(1, new Address("voter", port)));
    }

    private QuorumStateFile open() {
        return new QuorumStateFile(List.of(first, second));
    }

    private void store(Content content) {
        try (var file = open()) {
            file.start(NOTHING, content);
        }
    }

    private Content read() {
        try (var file = open()) {
            return file.read();
        }
    }
}
