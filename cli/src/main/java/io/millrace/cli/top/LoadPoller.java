package io.millrace.cli.top;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.top.LoadSample.State;
import io.millrace.client.admin.Admin;
import io.millrace.client.internal.BrokerAddress;
import io.millrace.v1.BrokerDescription;
import io.millrace.v1.DescribeClusterResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;

/** Asks each broker for its own counters, in parallel, so that one which is down, frozen or older hides no other. */
final class LoadPoller {
    private static final Duration LOAD_TIMEOUT = Duration.ofSeconds(3);
    private static final long BROKER_LIST_WAIT_MS = 300;

    private final Admin admin;
    private CompletableFuture<DescribeClusterResponse> describing;
    private DescribeClusterResponse cluster;

    /** Fails if no broker answers. */
    LoadPoller(Admin admin) {
        this.admin = admin;
        this.describing = admin.cluster().describe();
        this.cluster = describing.join();
    }

    /** In order of broker id. */
    List<LoadSample> poll() {
        refreshBrokers();
        List<CompletableFuture<LoadSample>> samples =
                cluster.getBrokersList().stream().map(this::ask).toList();
        return samples.stream().map(CompletableFuture::join).toList();
    }

    /** Keeps the last list while no broker gives a new one in time. */
    private void refreshBrokers() {
        if (describing.isDone()) {
            cluster = describing.exceptionally(failure -> cluster).join();
            describing = admin.cluster().describe();
        }
        DescribeClusterResponse known = cluster;
        cluster = describing
                .exceptionally(failure -> known)
                .completeOnTimeout(known, BROKER_LIST_WAIT_MS, TimeUnit.MILLISECONDS)
                .join();
    }

    private CompletableFuture<LoadSample> ask(BrokerDescription broker) {
        int id = broker.getId();
        if (broker.getFenced()) {
            return completedFuture(new LoadSample(id, State.DOWN, null, "The controller has fenced it"));
        }
        String address = new BrokerAddress(broker.getHost(), broker.getPort()).toString();
        return admin.operations()
                .describeLoad(address, LOAD_TIMEOUT)
                .thenApply(load -> load.getNodeId() == id
                        ? new LoadSample(id, State.UP, load, null)
                        : new LoadSample(
                                id, State.NO_ANSWER, null, "Broker " + load.getNodeId() + " answers at " + address))
                .exceptionally(failure -> failed(id, CommandErrors.unwrap(failure)));
    }

    private static LoadSample failed(int brokerId, Throwable failure) {
        if (CommandErrors.is(failure, "CLUSTER_AUTHORIZATION_FAILED")) {
            throw new CompletionException(failure);
        }
        return CommandErrors.is(failure, "UNSUPPORTED_VERSION")
                ? new LoadSample(brokerId, State.OLD_RELEASE, null, "Upgrade it to see its load")
                : new LoadSample(brokerId, State.NO_ANSWER, null, failure.getMessage());
    }
}
