package io.millrace.system.grpc;

import static io.millrace.system.grpc.GrpcStubs.assertRefused;
import static io.millrace.system.grpc.GrpcStubs.produce;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import io.millrace.node.DispatchTables;
import io.millrace.testkit.TestCluster;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ReadinessTest {
    @RegisterExtension
    static final TestCluster CLUSTER =
            TestCluster.withRoles(List.of("broker", "controller"), Map.of("auto.create.topics.enable", "false"));

    @RegisterExtension
    final GrpcStubs stubs = new GrpcStubs(CLUSTER);

    @Test
    void healthKnowsEveryServiceThatTheListenerServes() {
        var health = HealthGrpc.newBlockingStub(stubs.channel(1)).withDeadlineAfter(60, SECONDS);
        List<String> served = DispatchTables.grpcMethods(CLUSTER.broker(1)).stream()
                .map(MethodDescriptor::getServiceName)
                .distinct()
                .toList();

        assertThat(served)
                .contains("millrace.v1.OperationsService", "millrace.v1.ReplicaService", "grpc.health.v1.Health")
                .allSatisfy(name ->
                        assertThat(health.check(named(name)).getStatus()).isEqualTo(ServingStatus.SERVING));
        assertRefused(Status.Code.NOT_FOUND, null, () -> health.check(named("millrace.v1.Absent")));
    }

    private static HealthCheckRequest named(String service) {
        return HealthCheckRequest.newBuilder().setService(service).build();
    }

    @Test
    void aBrokerIsUnavailableUntilItHasRegistered() {
        CLUSTER.stop(1);
        CLUSTER.stop(2);
        CLUSTER.launch(1);
        var health = HealthGrpc.newBlockingStub(stubs.channel(1)).withDeadlineAfter(60, SECONDS);
        var wholeNode = HealthCheckRequest.getDefaultInstance();
        var changes = health.watch(wholeNode);
        var write = produce("absent", "v").build();

        assertThat(changes.next().getStatus()).isEqualTo(ServingStatus.NOT_SERVING);
        assertRefused(
                Status.Code.UNAVAILABLE,
                "BROKER_NOT_AVAILABLE",
                () -> stubs.records(1).produce(write));

        CLUSTER.start();

        assertThat(changes.next().getStatus()).isEqualTo(ServingStatus.SERVING);
        assertThat(health.check(wholeNode).getStatus()).isEqualTo(ServingStatus.SERVING);
        assertRefused(
                Status.Code.NOT_FOUND,
                "UNKNOWN_TOPIC_OR_PARTITION",
                () -> stubs.records(1).produce(write));
    }
}
