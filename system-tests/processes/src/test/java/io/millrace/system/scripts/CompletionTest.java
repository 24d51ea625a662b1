package io.millrace.system.scripts;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CompletionTest {
    /** Does what bash does at a tab, for each line of input. */
    private static final String PRESS_TAB = """
            source <("$1" completion)
            while read -r COMP_LINE; do
              read -r -a COMP_WORDS <<<"$COMP_LINE"
              COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
              COMPREPLY=()
              registered=$(complete -p "${COMP_WORDS[0]}")
              function=${registered#*-F }
              "${function%% *}"
              echo "${COMPREPLY[*]}"
            done
            """;

    @Test
    void bashCompletesSubcommandsAndTheFlagsOfEveryScript(@TempDir Path directory) throws IOException {
        List<String> names;
        try (Stream<Path> files = Files.list(Scripts.BIN)) {
            names = files.map(file -> file.getFileName().toString()).toList();
        }
        try (var scripts = new Scripts(directory)) {
            Path script = Files.writeString(directory.resolve("press-tab.bash"), PRESS_TAB);
            var bash = scripts.start("/usr/bin/env", "bash", script, Scripts.BIN.resolve("millrace"))
                    .type("""
                    millrace topi
                    millrace topics --list --under-
                    kafka-metadata-quorum.sh describe --stat
                    """);
            for (String name : names) {
                bash.type(name + " --hel\n");
            }

            List<String> offers = bash.exits(0).out().lines().toList();
            assertThat(offers)
                    .startsWith("topics", "--under-replicated-partitions --under-min-isr-partitions", "--status");
            assertThat(offers.subList(3, offers.size())).hasSameSizeAs(names).containsOnly("--help");
        }
    }
}
