package io.millrace.node;

import io.grpc.InsecureServerCredentials;
import io.grpc.MethodDescriptor;
import io.grpc.ServerMethodDefinition;
import io.grpc.netty.NettyServerBuilder;
import io.millrace.core.BrokerCore;
import io.millrace.core.survey.Survey;
import io.millrace.http.HttpDoor;
import io.millrace.security.ClientSecurity;
import java.util.List;
import java.util.Set;

/** Shows tests what a broker's inter-broker listener serves. It is in this package to build the same doors as a node. */
public final class DispatchTables {
    private DispatchTables() {}

    public static List<MethodDescriptor<?, ?>> grpcMethods(BrokerCore core) {
        var loops = new EventLoops(1, "dispatch-tables");
        try (var doors = new Doors(core, loops, ClientSecurity.NONE, fault -> {})) {
            var neverStarted = NettyServerBuilder.forPort(0, InsecureServerCredentials.create());
            doors.addGrpcServices(neverStarted, core.config().interBrokerListenerName());
            return neverStarted.build().getServices().stream()
                    .flatMap(service -> service.getMethods().stream())
                    .<MethodDescriptor<?, ?>>map(ServerMethodDefinition::getMethodDescriptor)
                    .toList();
        } finally {
            loops.stop();
        }
    }

    public static Set<String> httpPaths(BrokerCore core) {
        return HttpDoor.ofBroker(core, new Survey(core, null)).paths();
    }
}
