package io.millrace.cli.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.buffer.Unpooled;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollDomainDatagramChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.unix.DomainSocketAddress;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.slf4j.LoggerFactory;

/** Tells systemd how the node is doing, as sd_notify(3) does. Without {@code NOTIFY_SOCKET} it does nothing. */
final class Systemd {
    private static final int TIMEOUT_SECONDS = 10;

    private Systemd() {}

    static void starting() {
        notifySystemd("STATUS=Recovering its logs, or waiting for the quorum");
    }

    static void ready() {
        notifySystemd("READY=1", "STATUS=Serving");
    }

    static void stopping() {
        notifySystemd("STOPPING=1", "STATUS=Controlled shutdown");
    }

    private static void notifySystemd(String... assignments) {
        String socket = System.getenv().getOrDefault("NOTIFY_SOCKET", "");
        if (socket.isEmpty()) {
            return;
        }
        try {
            if (Epoll.isAvailable()) {
                send(socket, String.join("\n", assignments));
            } else {
                runTool(assignments);
            }
        } catch (IOException | ExecutionException | TimeoutException | InterruptedException e) {
            LoggerFactory.getLogger(Systemd.class).warn("Cannot tell systemd {}: {}", assignments[0], e.toString());
        }
    }

    /** The JDK has no datagrams on Unix sockets. */
    private static void send(String socket, String message)
            throws ExecutionException, InterruptedException, TimeoutException {
        var loop = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
        try {
            var channel = new EpollDomainDatagramChannel();
            loop.register(channel).get();
            // An @ stands for the zero that begins a name in the abstract namespace.
            channel.connect(new DomainSocketAddress(socket.replaceFirst("^@", "\0")))
                    .get();
            channel.writeAndFlush(Unpooled.copiedBuffer(message, UTF_8)).get(TIMEOUT_SECONDS, SECONDS);
        } finally {
            loop.shutdownGracefully(0, 0, SECONDS);
        }
    }

    private static void runTool(String... assignments)
            throws IOException, ExecutionException, InterruptedException, TimeoutException {
        var command = new ArrayList<>(List.of("systemd-notify"));
        command.addAll(List.of(assignments));
        new ProcessBuilder(command).inheritIO().start().onExit().get(TIMEOUT_SECONDS, SECONDS);
    }
}
