package io.millrace.runtime.net;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import com.google.protobuf.Empty;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import io.millrace.common.Address;
import io.millrace.security.ClientSecurity;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayDeque;
import java.util.OptionalInt;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A channel is shut down by one thread just as another ends its first name lookup, and a third makes a call. */
class ChannelShutdownTest {
    private final EventLoopGroup loops = new MultiThreadIoEventLoopGroup(1, Transport.ioHandlers());
    private final ServerSocket silentPeer = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final Queue<Runnable> lookups = new ArrayDeque<>();
    private final ManagedChannel channel = Transport.channelTo(
                    new Address(silentPeer.getInetAddress().getHostAddress(), silentPeer.getLocalPort()),
                    loops,
                    ClientSecurity.NONE,
                    OptionalInt.empty())
            .offloadExecutor(lookups::add)
            .build();
    private final ClientCall<Empty, Empty> call = channel.newCall(EmptyCall.METHOD, CallOptions.DEFAULT);
    private final CompletableFuture<Status> end = new CompletableFuture<>();

    ChannelShutdownTest() throws IOException {}

    @AfterEach
    void stop() throws IOException, InterruptedException {
        silentPeer.close();
        assertThat(channel.shutdownNow().awaitTermination(60, SECONDS)).isTrue();
        loops.shutdownGracefully(0, 1, SECONDS).syncUninterruptibly();
    }

    @Test
    void aCallThatIsYetToStartEndsAsUnsent() throws Exception {
        shutDownAsTheLookupEnds();

        start();
        send();

        assertThat(call.isReady()).isFalse();
        assertThat(end.get(60, SECONDS).getCode()).isEqualTo(Status.Code.UNAVAILABLE);
    }

    @Test
    void aCallThatHasStartedDropsWhatIsSent() throws Exception {
        start();
        shutDownAsTheLookupEnds();

        send();

        assertThat(end.get(60, SECONDS).getCode()).isEqualTo(Status.Code.CANCELLED);
    }

    @Test
    void realMisuseIsStillRefused() {
        lookups.remove().run();
        start();
        send();

        assertThatIllegalStateException().isThrownBy(this::send).withMessageContaining("half-closed");
    }

    /** The channel is busy while it runs a callback, so both steps queue up in it as they do in the race. */
    private void shutDownAsTheLookupEnds() {
        channel.notifyWhenStateChanged(ConnectivityState.SHUTDOWN, () -> {
            lookups.remove().run();
            channel.shutdownNow();
        });
        assertThat(channel.isShutdown()).isTrue();
    }

    private void start() {
        call.start(
                new ClientCall.Listener<>() {
                    @Override
                    public void onClose(Status status, Metadata trailers) {
                        end.complete(status);
                    }
                },
                new Metadata());
    }

    private void send() {
        call.request(1);
        call.sendMessage(Empty.getDefaultInstance());
        call.halfClose();
    }
}
