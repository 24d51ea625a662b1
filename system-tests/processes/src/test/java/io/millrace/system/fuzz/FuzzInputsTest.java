package io.millrace.system.fuzz;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Replays what the fuzzer starts from, and all that it has found. */
class FuzzInputsTest {
    static Stream<Arguments> findings() throws IOException {
        var findings = new ArrayList<Arguments>();
        for (FuzzTarget target : FuzzTarget.values()) {
            if (Files.isDirectory(target.findings())) {
                try (Stream<Path> files = Files.list(target.findings())) {
                    files.sorted().forEach(file -> findings.add(Arguments.of(target, file)));
                }
            }
        }
        return findings.stream();
    }

    @ParameterizedTest
    @EnumSource
    void seedsAreHandled(FuzzTarget target) {
        assertThat(target.seeds())
                .isNotEmpty()
                .allSatisfy(seed -> assertThatCode(() -> target.accept(seed)).doesNotThrowAnyException());
    }

    @ParameterizedTest
    @MethodSource("findings")
    void findingsStayFixed(FuzzTarget target, Path input) {
        assertThatCode(() -> target.accept(Files.readAllBytes(input))).doesNotThrowAnyException();
    }
}
