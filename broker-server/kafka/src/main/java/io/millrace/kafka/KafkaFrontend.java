package io.millrace.kafka;

import io.millrace.core.BrokerServer;
import io.millrace.core.security.ConnectionSession;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.runtime.net.NettyLoop;
import io.netty.channel.ChannelPipeline;
import java.util.function.Consumer;

/** Serves the Kafka protocol on the connections that the node hands over. */
public final class KafkaFrontend {
    private final BrokerServer core;
    private final Consumer<Throwable> onFatal;
    private final ApiTable apis;
    private volatile boolean hasBeenReady;

    public KafkaFrontend(BrokerServer core, Consumer<Throwable> onFatal) {
        this.core = core;
        this.onFatal = onFatal;
        apis = new ApiTable(core);
    }

    /** Call on the channel's event loop. */
    public void attach(ChannelPipeline pipeline, ConnectionSession session) {
        if (!hasBeenReady && !core.isReady()) {
            // An answer from an empty image would tell the client that its topics are gone. It will try another broker.
            pipeline.close();
            return;
        }
        hasBeenReady = true;
        var settings = new KafkaConnection.Settings(
                session,
                core.config().get(BrokerSettings.SOCKET_REQUEST_MAX_BYTES),
                core.config().get(BrokerSettings.CONNECTIONS_MAX_IDLE_MS));
        pipeline.addLast(new KafkaConnection(
                pipeline.channel(),
                new NettyLoop(pipeline.channel().eventLoop(), onFatal),
                apis,
                settings,
                core.clientMemory(),
                onFatal));
    }
}
