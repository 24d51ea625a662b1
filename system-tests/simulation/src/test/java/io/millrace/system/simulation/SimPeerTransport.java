package io.millrace.system.simulation;

import com.google.protobuf.Message;
import io.millrace.common.Address;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallScope;
import io.millrace.core.peer.PeerNetwork;
import io.millrace.core.peer.PeerRequest;
import io.millrace.core.peer.PeerTransport;
import io.millrace.core.peer.proto.PeerErrand;
import io.millrace.core.peer.proto.PeerErrandResult;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.runtime.Loop;
import io.millrace.runtime.Pipe;
import java.util.concurrent.CompletableFuture;

/** Carries each request between brokers on a stream of its own, so that any request can overtake any other. */
final class SimPeerTransport implements PeerTransport {
    private static final String SERVICE = "peers";

    private final Timeline time;
    private final SimNetwork network;
    private final SimProcess process;

    SimPeerTransport(Timeline time, SimNetwork network, SimProcess process) {
        this.time = time;
        this.network = network;
        this.process = process;
    }

    @Override
    public <Q extends Message, R extends Message> CompletableFuture<Outcome<R>> send(
            Loop loop, RegisteredBroker to, PeerRequest<Q, R> request) {
        Address address = to.registration().interBrokerAddress();
        Outcome<R> failure = network.isListening(address)
                ? PeerTransport.noAnswer(to.id(), "closed")
                : PeerTransport.notSent(to.id(), "refused");
        var result = new CompletableFuture<Outcome<R>>();
        Pipe<PeerErrandResult> responses = Pipe.into(
                process,
                response -> result.complete(request.rpc().parseResult(response)),
                () -> result.complete(failure));
        Pipe<PeerErrand> requests =
                network.<PeerErrand, PeerErrandResult>dialer(process, SERVICE).dial(address, responses);
        requests.send(request.envelope(SimCluster.ID));
        result.whenComplete((outcome, cancellation) -> requests.close());
        return result;
    }

    void serve(PeerNetwork peers) {
        network.<PeerErrand, PeerErrandResult>serve(process, SERVICE, responses -> {
            CallScope scope = peers.backgroundScope(process);
            return Pipe.into(
                    process,
                    request -> peers.serveEnvelope(scope, request).whenComplete((response, failure) -> {
                        if (failure == null) {
                            responses.send(response);
                        } else if (!scope.isOver()) {
                            time.fail(failure);
                        }
                    }),
                    () -> {
                        scope.cancel();
                        responses.close();
                    });
        });
    }
}
