package io.millrace.node;

import io.grpc.InsecureServerCredentials;
import io.grpc.MethodDescriptor;
import io.grpc.ServerMethodDefinition;
import io.grpc.netty.NettyServerBuilder;
import io.millrace.core.BrokerServer;
import io.millrace.core.admin.DiagnosticsAdmin;
import io.millrace.grpc.peer.GrpcPeerTransport;
import io.millrace.http.HttpFrontend;
import io.millrace.node.listener.EventLoops;
import io.millrace.node.listener.Frontends;
import io.millrace.security.ClientSecurity;
import java.util.List;
import java.util.Set;

/**
 * Lists for tests what a broker's inter-broker listener serves. It is in this package to build the same front ends as a
 * node does.
 */
public final class DispatchTables {
    private DispatchTables() {}

    public static List<MethodDescriptor<?, ?>> grpcMethods(BrokerServer core) {
        var loops = new EventLoops(1, "dispatch-tables");
        try (var transport = new GrpcPeerTransport(core.metadata().clusterId(), loops, ClientSecurity.NONE)) {
            var diagnostics = new DiagnosticsAdmin(null); // Nothing is called.
            var frontends = new Frontends(core, loops, loops, transport, diagnostics, fault -> {});
            var neverStarted = NettyServerBuilder.forPort(0, InsecureServerCredentials.create());
            frontends.addGrpcServices(neverStarted, core.configCache().node().interBrokerListenerName());
            return neverStarted.build().getServices().stream()
                    .flatMap(service -> service.getMethods().stream())
                    .<MethodDescriptor<?, ?>>map(ServerMethodDefinition::getMethodDescriptor)
                    .toList();
        } finally {
            loops.stop();
        }
    }

    public static Set<String> httpPaths(BrokerServer core) {
        return HttpFrontend.ofBroker(core).paths();
    }
}
