package io.millrace.runtime.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.Empty;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.stub.ClientCalls;
import io.millrace.common.Address;
import io.millrace.net.HostLookups;
import io.millrace.security.ClientSecurity;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ConnectorTest {
    private final EventLoopGroup loops = new MultiThreadIoEventLoopGroup(1, Transport.ioHandlers());
    private final Connector connector = new Connector(loops, ClientSecurity.NONE);
    private final ServerSocket silentPeer = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final Address address =
            new Address(silentPeer.getInetAddress().getHostAddress(), silentPeer.getLocalPort());

    ConnectorTest() throws IOException {}

    @AfterEach
    void stop() throws IOException {
        silentPeer.close();
        loops.shutdownGracefully(0, 1, TimeUnit.SECONDS).syncUninterruptibly();
    }

    @Test
    void closingEndsChannelsThatAreStillConnecting() throws IOException {
        List<ManagedChannel> channels =
                Stream.generate(() -> connector.connect(address)).limit(5).toList();
        channels.forEach(channel -> channel.getState(true));

        try (var accepted = silentPeer.accept()) {
            assertThat(accepted.getInputStream().read()).isEqualTo('P');
            connector.close();

            assertThat(channels).allMatch(ManagedChannel::isTerminated);
        }
    }

    @Test
    void aDialThatCannotSucceedFailsItsCallAndThrowsNothing() {
        ManagedChannel channel = connector.connect(new Address("127.0.0.1", 70_000));

        assertThatThrownBy(() -> ClientCalls.blockingUnaryCall(
                        channel, EmptyCall.METHOD, CallOptions.DEFAULT, Empty.getDefaultInstance()))
                .hasMessageStartingWith("UNAVAILABLE");
        connector.close();
    }

    @Test
    void callersShareALookupThatHangs() {
        var lookups = new ArrayDeque<Runnable>();

        var first = HostLookups.resolve("127.0.0.77", 1, lookups::add);
        var second = HostLookups.resolve("127.0.0.77", 2, lookups::add);

        assertThat(first).isNotDone();
        lookups.remove().run();
        assertThat(lookups).isEmpty();
        assertThat(second.join()).containsExactly(new InetSocketAddress("127.0.0.77", 2));
    }

    @Test
    void aChannelOpenedAfterClosingNeverConnects() {
        connector.close();

        assertThat(connector.connect(address).isShutdown()).isTrue();
    }
}
