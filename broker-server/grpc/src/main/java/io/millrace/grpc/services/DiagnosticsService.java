package io.millrace.grpc.services;

import io.grpc.stub.StreamObserver;
import io.millrace.common.Address;
import io.millrace.core.admin.DiagnosticsAdmin;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.grpc.call.GrpcCalls;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.proto.NodeDiagnostics;
import io.millrace.v1.CollectDiagnosticsRequest;
import io.millrace.v1.CollectDiagnosticsResponse;
import io.millrace.v1.DiagnosticsServiceGrpc;
import java.util.OptionalInt;

/** millrace.v1.DiagnosticsService: a node's part of a support bundle. */
public final class DiagnosticsService extends DiagnosticsServiceGrpc.DiagnosticsServiceImplBase {
    private final GrpcCalls calls;
    private final MetadataCache metadata;
    private final DiagnosticsAdmin diagnostics;
    private final String listenerName;

    public DiagnosticsService(
            GrpcCalls calls, MetadataCache metadata, DiagnosticsAdmin diagnostics, String listenerName) {
        this.calls = calls;
        this.metadata = metadata;
        this.diagnostics = diagnostics;
        this.listenerName = listenerName;
    }

    @Override
    public void collectDiagnostics(
            CollectDiagnosticsRequest request, StreamObserver<CollectDiagnosticsResponse> responses) {
        OptionalInt voterId = request.hasVoterId() ? OptionalInt.of(request.getVoterId()) : OptionalInt.empty();
        calls.answer(
                responses,
                call -> diagnostics.collect(call.permissions(), voterId, call.timeoutMs()),
                this::responseOf);
    }

    private CollectDiagnosticsResponse responseOf(NodeDiagnostics node) {
        var response = CollectDiagnosticsResponse.newBuilder()
                .setNodeId(node.getNodeId())
                .setClusterId(node.getClusterId())
                .setVersion(node.getVersion())
                .addAllVoterIds(diagnostics.voterIds());
        for (NodeDiagnostics.Part part : node.getPartsList()) {
            var file = response.addFilesBuilder().setName(part.getName()).setContent(part.getContent());
            if (part.hasOmission()) {
                file.setOmission(part.getOmission());
            }
        }
        for (RegisteredBroker broker : metadata.image().brokers()) {
            var known = response.addBrokersBuilder().setId(broker.id());
            Address address = broker.endpoint(listenerName);
            if (address != null) {
                known.setAddress(address.toString());
            }
        }
        return response.build();
    }
}
