package io.millrace.system;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.millrace.core.BrokerServer;
import io.millrace.core.admin.RecordDeleter;
import io.millrace.core.fetch.FetchService;
import io.millrace.core.fetch.OffsetLookup;
import io.millrace.core.groups.GroupCoordinator;
import io.millrace.core.logdirs.LogDirUsage;
import io.millrace.core.metadata.ControllerClient;
import io.millrace.core.metadata.DynamicConfig;
import io.millrace.core.metadata.MetadataPublisher;
import io.millrace.core.peer.PeerTransport;
import io.millrace.core.produce.ProduceService;
import io.millrace.core.produce.ProducerIdManager;
import io.millrace.core.query.ClusterQueries;
import io.millrace.core.routing.v1.GroupRpcs;
import io.millrace.core.security.Permissions;
import io.millrace.core.transactions.TransactionCoordinator;
import io.millrace.core.transactions.TransactionParticipant;
import io.millrace.replication.Leader;
import io.millrace.replication.ReplicaManager;
import io.millrace.replication.Shard;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.ReadableLog;
import io.millrace.storage.directory.LogStore;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;

/** The walls between the modules, including those that Maven's transitive dependencies leave open. */
class ArchitectureTest {
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("-tests.jar"))
            .importPackages("io.millrace");

    private static final String[] FRONT_ENDS = {"io.millrace.kafka..", "io.millrace.grpc..", "io.millrace.http.."};

    /** What the simulation runs. */
    private static final String[] STATE_MACHINES = {
        "io.millrace.runtime",
        "io.millrace.storage..",
        "io.millrace.metadata.image..",
        "io.millrace.metadata.controller..",
        "io.millrace.metadata.link..",
        "io.millrace.replication",
        "io.millrace.replication.isr",
        "io.millrace.replication.tiering",
        "io.millrace.core",
        "io.millrace.core.admin",
        "io.millrace.core.authorized",
        "io.millrace.core.call",
        "io.millrace.core.consume",
        "io.millrace.core.coordinator",
        "io.millrace.core.fetch",
        "io.millrace.core.groups..",
        "io.millrace.core.logdirs",
        "io.millrace.core.metadata",
        "io.millrace.core.peer",
        "io.millrace.core.produce",
        "io.millrace.core.queue",
        "io.millrace.core.backup",
        "io.millrace.core.link..",
        "io.millrace.core.routing..",
        "io.millrace.core.transactions"
    };

    /** The client's public API has its own type for each of these, so that it exposes no internal package. */
    private static final Set<String> MIRRORED_IN_THE_CLIENT =
            Set.of("Acks", "Compression", "Header", "TimestampType", "TopicPartition");

    @Test
    void modulesDependOnlyDownwards() {
        var layers = layeredArchitecture().consideringOnlyDependenciesInLayers();
        String base = "common runtime net security";
        var allowed = Map.ofEntries(
                Map.entry("net", ""),
                Map.entry("security", "net"),
                Map.entry("common", ""),
                Map.entry("runtime", "common net security"),
                Map.entry("records", ""),
                Map.entry("storage", "records"),
                Map.entry("metadata", base),
                Map.entry("replication", "common runtime records storage metadata remote"),
                Map.entry("remote", "common runtime records storage metadata"),
                Map.entry("v1", ""),
                Map.entry("core", base + " records storage metadata remote replication v1"),
                Map.entry("deploy", ""),
                Map.entry("client", "net security v1 records"),
                Map.entry("kafka", base + " records storage metadata replication core"),
                Map.entry("grpc", base + " records storage metadata core v1"),
                Map.entry("http", base + " storage metadata core"),
                Map.entry("node", base + " storage metadata remote replication core kafka grpc http"),
                Map.entry("testkit", "common metadata core node"),
                Map.entry("embedded", "common metadata core node testkit"),
                Map.entry("cli", base + " v1 client records storage metadata core node"));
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
    void frontEndsReachNothingThatSkipsAuthorization() {
        noClasses()
                .that()
                .resideInAnyPackage(FRONT_ENDS)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "io.millrace.metadata.link..",
                        "io.millrace.metadata.controller..",
                        "io.millrace.metadata.ratis..",
                        "io.millrace.core.routing")
                .orShould()
                .dependOnClassesThat()
                .belongToAnyOf(
                        LogStore.class,
                        ReadableLog.class,
                        ReplicaManager.class,
                        Shard.class,
                        Leader.class,
                        ControllerClient.class,
                        MetadataPublisher.class,
                        DynamicConfig.class,
                        ProduceService.class,
                        ProducerIdManager.class,
                        FetchService.class,
                        OffsetLookup.class,
                        RecordDeleter.class,
                        LogDirUsage.class,
                        GroupCoordinator.class,
                        GroupRpcs.class,
                        TransactionCoordinator.class,
                        TransactionParticipant.class,
                        ClusterQueries.class)
                .check(PRODUCT);
    }

    @Test
    void onlyCoreAuthorizes() {
        noClasses()
                .that()
                .resideInAnyPackage(FRONT_ENDS)
                .should()
                .accessTargetWhere(describe(
                        "is a check of Permissions",
                        access -> access.getTargetOwner().isEquivalentTo(Permissions.class)
                                && !Set.of("caller", "source").contains(access.getName())))
                .check(PRODUCT);
    }

    @Test
    void onlyWiringSeesTheWholeBroker() {
        noClasses()
                .that()
                .resideOutsideOfPackages("io.millrace.core", "io.millrace.node..", "io.millrace.testkit")
                .and()
                .haveSimpleNameNotEndingWith("Frontend")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(BrokerServer.class)
                .check(PRODUCT);
    }

    @Test
    void onlyReplicationChangesALog() {
        noClasses()
                .that()
                .resideOutsideOfPackages("io.millrace.storage..", "io.millrace.replication..")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(PartitionLog.class)
                .check(PRODUCT);
    }

    @Test
    void brokersCallEachOtherThroughOneTransport() {
        noClasses()
                .that()
                .resideInAnyPackage("io.millrace.core..")
                .and(describe("are not generated", type -> !isGenerated(type)))
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.grpc..", "io.millrace.runtime.net..")
                .check(PRODUCT);
        noClasses()
                .that()
                .resideOutsideOfPackages("io.millrace.core.peer", "io.millrace.grpc.peer")
                .should()
                .callMethodWhere(describe(
                        "sends on a transport",
                        call -> call.getTargetOwner().isAssignableTo(PeerTransport.class)
                                && call.getName().equals("send")))
                .check(PRODUCT);
    }

    @Test
    void coreKnowsTheGrpcApisMessagesOnlyWhereItForwardsThem() {
        noClasses()
                .that()
                .resideInAPackage("io.millrace.core..")
                .and()
                .resideOutsideOfPackages(
                        "io.millrace.core.routing.v1", "io.millrace.core.consume", "io.millrace.core.queue..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.millrace.v1")
                .check(PRODUCT);
    }

    @Test
    void theIsrRulesNeedNoShardOrLog() {
        noClasses()
                .that()
                .resideInAPackage("io.millrace.replication.isr")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.millrace.replication", "io.millrace.runtime..")
                .orShould()
                .dependOnClassesThat()
                .areAssignableTo(ReadableLog.class)
                .check(PRODUCT);
    }

    @Test
    void ratisStaysInsideItsAdapter() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.millrace.metadata.ratis..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("org.apache.ratis..")
                .check(PRODUCT);
    }

    /** Agrona's buffers, counters and queues need a JVM flag, which would fall on those who embed a broker. */
    @Test
    void noLibraryClassNeedsAJvmFlag() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .haveNameMatching(
                        "org\\.agrona\\.(?!collections\\.|DeadlineTimerWheel).*|org\\.jctools\\.(?!queues\\.atomic\\.).*")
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

    /** Nested classes may share a name, since the outer class tells them apart. A generated message takes its name from a protocol. */
    @Test
    void noTwoClassesShareAName() {
        Map<String, List<String>> byName = PRODUCT.stream()
                .filter(type -> type.isTopLevelClass()
                        && !isGenerated(type)
                        && !type.getSimpleName().equals("package-info"))
                .filter(type -> !(type.getPackageName().startsWith("io.millrace.client")
                        && MIRRORED_IN_THE_CLIENT.contains(type.getSimpleName())))
                .collect(Collectors.groupingBy(
                        JavaClass::getSimpleName, Collectors.mapping(JavaClass::getName, Collectors.toList())));

        assertThat(byName.values())
                .hasSizeGreaterThan(500)
                .filteredOn(names -> names.size() > 1)
                .isEmpty();
        assertThat(PRODUCT.stream()
                        .filter(type ->
                                type.isMemberClass() && !isGenerated(type) && byName.containsKey(type.getSimpleName()))
                        .map(JavaClass::getName))
                .isEmpty();
    }

    @Test
    void noPackageHasMoreThanFiftyClasses() {
        Map<String, Long> sizes = PRODUCT.stream()
                .filter(type -> type.isTopLevelClass() && !isGenerated(type))
                .collect(Collectors.groupingBy(JavaClass::getPackageName, Collectors.counting()));

        assertThat(sizes.entrySet())
                .isNotEmpty()
                .filteredOn(size -> size.getValue() > 50)
                .isEmpty();
    }

    @Test
    void everyHandWrittenPackageIsNullMarked() {
        assertThat(PRODUCT.stream()
                        .filter(type -> !type.getPackage().isAnnotatedWith(NullMarked.class))
                        .map(JavaClass::getPackageName)
                        .distinct())
                .allMatch(name -> name.endsWith(".proto"), "generated from protos");
    }

    private static boolean isGenerated(JavaClass type) {
        String name = type.getPackageName();
        return name.endsWith(".proto") || name.equals("io.millrace.v1") || name.equals("io.millrace.kafka.messages");
    }
}
