package io.millrace.system.simulation;

import io.millrace.core.BrokerServer;
import io.millrace.core.RoutingServices;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.CallScope;
import io.millrace.core.call.RefusedException;
import io.millrace.core.security.Permissions;
import java.util.concurrent.CompletionException;

/** A client's streaming call on one broker, as the gRPC front end would hand it to the core. */
final class SimStream implements CallScope.Ending {
    final RoutingServices services;
    final CallContext call;

    private final Timeline time;
    private final SimProcess process;
    private boolean isOver;

    SimStream(Timeline time, SimBroker broker) {
        BrokerServer server = broker.core();
        this.time = time;
        this.process = broker.process();
        this.services = server.routing();
        this.call = new CallContext(
                process, server.clientMemory().unownedAccount(), null, this, Permissions.unrestricted(), "simulated");
    }

    /** On a broker picked by chance, whatever it leads. Null if that one is down. */
    static SimStream toAnyBroker(SimCluster cluster) {
        SimBroker broker = cluster.brokers.get(cluster.time.random.nextInt(cluster.brokers.size()));
        return broker.isServing() ? new SimStream(cluster.time, broker) : null;
    }

    boolean isOpen() {
        return !isOver && process.isAlive();
    }

    void onBroker(Runnable task) {
        process.execute(task);
    }

    /** What the broker sends arrives in order, unless the client has gone. */
    void toClient(Runnable delivery) {
        time.after(0, () -> {
            if (!isOver) {
                delivery.run();
            }
        });
    }

    void cancel() {
        isOver = true;
        process.execute(call::cancel);
    }

    @Override
    public void onCompleted() {
        toClient(() -> isOver = true);
    }

    @Override
    public void onFailed(Throwable thrown) {
        Throwable failure = thrown instanceof CompletionException ? thrown.getCause() : thrown;
        if (!(failure instanceof RefusedException)) {
            time.fail(failure);
        }
        onCompleted();
    }
}
