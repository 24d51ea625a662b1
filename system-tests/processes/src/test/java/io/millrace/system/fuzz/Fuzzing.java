package io.millrace.system.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.system.ChildJvm;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs Jazzer on each target. What it finds lands among the test resources. Run by {@code -Pfuzz}. */
class Fuzzing {
    @ParameterizedTest
    @EnumSource
    void jazzerFindsNothing(FuzzTarget target) throws Exception {
        Path directory = Path.of("target/fuzz", target.name());
        Path corpus = Files.createDirectories(directory.resolve("corpus"));
        List<byte[]> seeds = target.seeds();
        for (int i = 0; i < seeds.size(); i++) {
            Files.write(corpus.resolve("seed-" + i), seeds.get(i));
        }

        ChildJvm.Result result = ChildJvm.run(
                ChildJvm.classPath(),
                directory.resolve("output"),
                List.of(
                        "-Xmx256m",
                        "-XX:+UseSerialGC",
                        "-Dmillrace.log.level=OFF",
                        "com.code_intelligence.jazzer.Jazzer",
                        "--target_class=" + target.type.getName(),
                        "--instrumentation_includes=io.millrace.kafka.**:io.millrace.core.**:io.millrace.records.**:io.millrace.storage.**",
                        // That hook itself crashes on Netty's queues.
                        "--disabled_hooks=com.code_intelligence.jazzer.sanitizers.UnsafeSanitizer",
                        "--reproducer_path=" + directory,
                        "-artifact_prefix=" + Files.createDirectories(target.findings()) + "/",
                        "-max_total_time=" + Integer.getInteger("seconds", 120),
                        "-timeout=60",
                        "-report_slow_units=60",
                        corpus.toString()));

        assertThat(result.exitCode())
                .as("Jazzer's verdict, explained in %s", directory.resolve("output"))
                .isZero();
        result.output()
                .lines()
                .filter(line -> line.startsWith("Done "))
                .forEach(line -> System.out.println(target + ": " + line));
    }
}
