package io.millrace.system.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.system.ChildJvm;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import net.jqwik.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

/** Shows that the simulation can fail: it must catch each planted bug. Run by {@code -Pplanted-bugs}. */
class PlantedBugHunt {
    private static final int CAUGHT = 3;
    private static final Pattern VERDICT = Pattern.compile("(?m)^tries = \\d+|^Caught: .*");

    @ParameterizedTest
    @EnumSource
    void theSimulationCatches(PlantedBug bug, @TempDir Path directory) throws Exception {
        bug.plantIn(directory);

        ChildJvm.Result result = simulate(directory, bug.simulation());

        assertThat(result.exitCode())
                .as("the simulation with %s:%n%s", bug, result.output())
                .isEqualTo(CAUGHT);
        System.out.println(bug + ": "
                + VERDICT.matcher(result.output())
                        .results()
                        .map(MatchResult::group)
                        .toList());
    }

    @ParameterizedTest
    @ValueSource(classes = {SimulationTest.class, LinkSimulationTest.class, QueueSimulationTest.class})
    void withoutABugItCatchesNothing(Class<?> simulation, @TempDir Path directory) throws Exception {
        ChildJvm.Result result = simulate(directory, simulation);
        assertThat(result.exitCode()).as(result.output()).isZero();
    }

    private static ChildJvm.Result simulate(Path directory, Class<?> simulation)
            throws IOException, InterruptedException {
        return ChildJvm.run(
                directory + File.pathSeparator + ChildJvm.classPath(),
                directory.resolve("output"),
                List.of(
                        "-XX:+UseSerialGC",
                        "-Dshrinking=OFF",
                        // Queues' usual run is short, and a deposed leader seldom has a record to deliver.
                        "-Dhistories=" + (simulation == QueueSimulationTest.class ? "200" : ""),
                        "-Djqwik.database=",
                        PlantedBugHunt.class.getName(),
                        simulation.getName()));
    }

    /**
     * Runs the simulation's slow property. Only a failed assertion counts as catching the bug, and a crash of the edited
     * code does not.
     */
    public static void main(String[] arguments) throws ClassNotFoundException {
        var summary = new SummaryGeneratingListener();
        Class<?> simulation = Class.forName(arguments[0]);
        var property = Arrays.stream(simulation.getDeclaredMethods())
                .filter(method -> method.isAnnotationPresent(Tag.class))
                .map(method -> DiscoverySelectors.selectMethod(simulation, method))
                .toList();
        LauncherFactory.create()
                .execute(
                        LauncherDiscoveryRequestBuilder.request()
                                .selectors(property)
                                .build(),
                        summary);
        for (var failure : summary.getSummary().getFailures()) {
            if (failure.getException() instanceof AssertionError broken) {
                System.out.println("Caught: " + broken.getMessage().strip().replaceAll("\\s+", " "));
                System.exit(CAUGHT);
            }
        }
        System.exit(summary.getSummary().getTestsSucceededCount() == 1 ? 0 : 1);
    }
}
