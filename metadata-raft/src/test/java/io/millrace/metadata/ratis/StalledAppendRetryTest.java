package io.millrace.metadata.ratis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.common.Address;
import io.millrace.metadata.features.FinalizedFeatures;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.grpc.GrpcConfigKeys;
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.statemachine.impl.BaseStateMachine;
import org.apache.ratis.thirdparty.io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import org.apache.ratis.thirdparty.io.grpc.Metadata;
import org.apache.ratis.thirdparty.io.grpc.ServerCall;
import org.apache.ratis.thirdparty.io.grpc.ServerCallHandler;
import org.apache.ratis.thirdparty.io.grpc.ServerInterceptor;
import org.apache.ratis.util.TimeDuration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two real Ratis voters, so that nothing commits without the follower's response. */
class StalledAppendRetryTest {
    private final List<RaftGroupView> voters = new ArrayList<>();
    private final StalledAppendRetry retry = new StalledAppendRetry();
    private final AtomicInteger heartbeatResponses = new AtomicInteger();
    private final CompletableFuture<Void> dropped = new CompletableFuture<>();
    private volatile boolean dropsResponses;

    @AfterEach
    void stop() throws IOException {
        for (RaftGroupView voter : voters) {
            voter.close();
        }
    }

    @Test
    void anEntryWhoseResponseWasLostCommitsOnlyOnceItIsSentAgain(@TempDir Path directory) throws Exception {
        RaftGroupView leader = startQuorum(directory);
        dropsResponses = true;
        CompletableFuture<Message> commit = leader.submit(ByteBuffer.wrap(new byte[] {1}));
        dropped.get(60, SECONDS);

        int before = heartbeatResponses.get();
        await().atMost(60, SECONDS).until(() -> heartbeatResponses.get() >= before + 3);
        assertThat(commit)
                .as("a commit without the retry, which Ratis would then not need")
                .isNotDone();
        dropsResponses = false;

        await().atMost(60, SECONDS).pollInterval(10, MILLISECONDS).until(() -> {
            retry.poll(leader.division());
            return commit.isDone();
        });
        assertThat(commit).isCompleted();
    }

    /** Voter 1 leads, since voter 2 is there before it and waits a minute before it starts an election. */
    private RaftGroupView startQuorum(Path directory) throws IOException {
        Map<Integer, Address> founders = Map.of(1, freeAddress(), 2, freeAddress());
        UUID quorumId = UUID.randomUUID();
        for (int id : List.of(2, 1)) {
            Path own = directory.resolve("voter-" + id);
            VoterStorage.format(own, founders, true, List.of(), FinalizedFeatures.NEWEST);
            VoterStorage storage = VoterStorage.open(own);
            storage.beginFounding(quorumId, List.of(storage.directoryId()));
            var settings = new QuorumSettings(
                    "cluster",
                    id,
                    storage.directoryId(),
                    founders.get(id),
                    founders.get(id),
                    founders,
                    1000,
                    60_000,
                    false);
            voters.add(startVoter(settings, storage));
        }
        RaftGroupView leader = voters.get(1);
        await().atMost(60, SECONDS).until(leader::isSettled);
        return leader;
    }

    private RaftGroupView startVoter(QuorumSettings settings, VoterStorage storage) throws IOException {
        RaftProperties properties = RatisTuning.properties(settings, storage.directory());
        if (settings.nodeId() == 1) {
            // Heartbeats follow the shortest timeout, and the leader steps down only after the longest.
            RaftServerConfigKeys.Rpc.setTimeoutMin(properties, TimeDuration.valueOf(200, MILLISECONDS));
            RatisTuning.tuneFirstElection(properties, false);
        }
        var parameters = new Parameters();
        GrpcConfigKeys.Server.setServicesCustomizer(
                parameters, (builder, types) -> builder.intercept(new ResponseDropper()));
        retry.install(properties, parameters);
        RaftServer server = RaftServer.newBuilder()
                .setServerId(RaftPeers.peerId(settings.nodeId()))
                .setProperties(properties)
                .setParameters(parameters)
                .setGroup(RaftGroupView.initialGroup(settings, storage))
                .setStateMachineRegistry(groupId -> new BaseStateMachine())
                .build();
        server.start();
        return new RaftGroupView(server, settings, storage);
    }

    private static Address freeAddress() throws IOException {
        try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return new Address(socket.getInetAddress().getHostAddress(), socket.getLocalPort());
        }
    }

    private final class ResponseDropper implements ServerInterceptor {
        @Override
        public <Q, R> ServerCall.Listener<Q> interceptCall(
                ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
            return next.startCall(
                    new SimpleForwardingServerCall<>(call) {
                        @Override
                        public void sendMessage(R message) {
                            if (!(message instanceof AppendEntriesReplyProto response) || isDelivered(response)) {
                                super.sendMessage(message);
                            }
                        }
                    },
                    headers);
        }

        private boolean isDelivered(AppendEntriesReplyProto response) {
            if (response.getIsHearbeat()) {
                heartbeatResponses.incrementAndGet();
                return true;
            }
            if (dropsResponses) {
                dropped.complete(null);
                return false;
            }
            return true;
        }
    }
}
