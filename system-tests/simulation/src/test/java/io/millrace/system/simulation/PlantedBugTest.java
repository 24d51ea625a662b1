package io.millrace.system.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("slow")
class PlantedBugTest {
    @ParameterizedTest
    @EnumSource
    void eachEditStillAppliesAndCompiles(PlantedBug bug, @TempDir Path directory) throws IOException {
        bug.plantIn(directory);

        assertThat(directory).isDirectoryRecursivelyContaining("glob:**.class");
    }
}
