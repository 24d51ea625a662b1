package io.millrace.system;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Map;
import java.util.concurrent.Executors;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;

/** The walls between the modules, including those that Maven's transitive dependencies leave open. */
class ArchitectureTest {
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("-tests.jar"))
            .importPackages("io.millrace");

    private static final String[] STATE_MACHINES = {
        "io.millrace.storage..",
        "io.millrace.metadata.image..",
        "io.millrace.metadata.controller..",
        "io.millrace.metadata.link..",
        "io.millrace.replication",
        "io.millrace.core",
        "io.millrace.core.coordinator",
        "io.millrace.core.groups..",
        "io.millrace.core.transactions"
    };

    @Test
    void modulesDependOnlyDownwards() {
        var layers = layeredArchitecture().consideringOnlyDependenciesInLayers();
        var allowed = Map.ofEntries(
                Map.entry("records", ""),
                Map.entry("storage", "records"),
                Map.entry("metadata", "security"),
                Map.entry("replication", "records storage metadata"),
                Map.entry("core", "security records storage metadata replication"),
                Map.entry("v1", ""),
                Map.entry("deploy", ""),
                Map.entry("security", ""),
                Map.entry("client", "security v1 records"),
                Map.entry("kafka", "security records storage metadata replication core"),
                Map.entry("grpc", "security records storage metadata replication core v1"),
                Map.entry("http", "security storage metadata core"),
                Map.entry("node", "security storage metadata replication core kafka grpc http"),
                Map.entry("testkit", "metadata core node"),
                Map.entry("embedded", "metadata core node testkit"),
                Map.entry("cli", "security v1 client records storage metadata core node"));
        for (String module : allowed.keySet()) {
            layers = layers.layer(module).definedBy("io.millrace." + module + "..");
        }
        for (var module : allowed.entrySet()) {
            layers = module.getValue().isEmpty()
                    ? layers.whereLayer(module.getKey()).mayNotAccessAnyLayer()
                    : layers.whereLayer(module.getKey())
                            .mayOnlyAccessLayers(module.getValue().split(" "));
        }
        layers.ensureAllClassesAreContainedInArchitecture().check(PRODUCT);
    }

    @Test
    void packagesFormNoCycles() {
        slices().matching("io.millrace.(**)").should().beFreeOfCycles().check(PRODUCT);
    }

    @Test
    void frontFrontendsReachLogsAndReplicasOnlyThroughCore() {
        noClasses()
                .that()
                .resideInAnyPackage("io.millrace.kafka..", "io.millrace.grpc..", "io.millrace.http..")
                .should()
                .dependOnClassesThat()
                .haveNameMatching(
                        "io\\.millrace\\.(storage\\.(PartitionLog|LogStore)|replication\\.(Replicas|Shard|Leader)|metadata\\.(link|controller|ratis)\\..*)")
                .check(PRODUCT);
    }

    @Test
    void ratisStaysInsideItsAdapter() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.millrace.metadata.ratis")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("org.apache.ratis..")
                .check(PRODUCT);
    }

    @Test
    void noKafkaCodeRunsInside() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.apache.kafka..", "kafka..")
                .check(PRODUCT);
    }

    @Test
    void stateMachinesAreHandedTheirThreadsClockAndNetwork() {
        noClasses()
                .that()
                .resideInAnyPackage(STATE_MACHINES)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.netty..", "io.grpc..", "java.net..")
                .orShould()
                .dependOnClassesThat()
                .belongToAnyOf(Thread.class, Executors.class)
                .orShould()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .check(PRODUCT);
    }

    @Test
    void everyHandWrittenPackageIsNullMarked() {
        assertThat(PRODUCT.stream()
                        .filter(type -> !type.getPackage().isAnnotatedWith(NullMarked.class))
                        .map(type -> type.getPackageName())
                        .distinct())
                .allMatch(
                        name -> name.endsWith(".proto") || name.equals("io.millrace.grpc.wire"),
                        "generated from protos");
    }
}
