package io.millrace.core.settings;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.metadata.features.FinalizedFeatures;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DynamicPasswordsTest {
    private static final String KEY = "listener.name.a.ssl.keystore.password";
    private static final Map<String, String> CLEAR = Map.of(KEY, "hunter2", "max.connections", "5");

    @TempDir
    Path first;

    @TempDir
    Path second;

    @Test
    void belowLevelTwoAPasswordStaysInClearAndTheNextChangeAfterItEncryptsIt() {
        var passwords = new DynamicPasswords(List.of(first));

        assertThat(passwords
                        .encrypt(CLEAR, Map.of(), FinalizedFeatures.UNSTORED)
                        .value())
                .isEqualTo(CLEAR);
        assertThat(first).isEmptyDirectory();
        assertThat(passwords.usable(CLEAR)).isEqualTo(CLEAR);

        Map<String, String> stored =
                passwords.encrypt(CLEAR, CLEAR, FinalizedFeatures.NEWEST).value();
        assertThat(stored.toString()).contains("max.connections=5").doesNotContain("hunter2");
        assertThat(passwords.encrypt(CLEAR, stored, FinalizedFeatures.NEWEST).value())
                .isEqualTo(stored);
    }

    @Test
    void theKeyOutlivesDisksThatAreReplacedOneAfterAnother() {
        Map<String, String> stored = encryptIn(first);

        assertThat(new DynamicPasswords(List.of(second, first)).usable(stored)).isEqualTo(CLEAR);
        assertThat(new DynamicPasswords(List.of(second)).usable(stored)).isEqualTo(CLEAR);
    }

    @Test
    void aPasswordIsOfNoUseToAnotherBrokerOrUnderAnotherName() {
        Map<String, String> stored = encryptIn(first);
        encryptIn(second);

        assertThat(new DynamicPasswords(List.of(second)).usable(stored)).containsOnlyKeys("max.connections");
        assertThat(new DynamicPasswords(List.of(first))
                        .usable(Map.of("listener.name.a.ssl.key.password", stored.get(KEY))))
                .isEmpty();
    }

    @Test
    void aPasswordIsRefusedIfNoDirectoryKeepsTheKey() {
        assertThat(new DynamicPasswords(List.of(first.resolve("offline")))
                        .encrypt(CLEAR, Map.of(), FinalizedFeatures.NEWEST)
                        .message())
                .contains("dynamic-config.key");
    }

    private static Map<String, String> encryptIn(Path directory) {
        return new DynamicPasswords(List.of(directory))
                .encrypt(CLEAR, Map.of(), FinalizedFeatures.NEWEST)
                .value();
    }
}
