package io.millrace.kafka;

import io.millrace.core.BrokerCore;
import io.millrace.core.security.Session;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.metadata.runtime.NettyLoop;
import io.netty.channel.ChannelPipeline;
import java.util.function.Consumer;

/** Serves the Kafka protocol on the connections that the node hands over. */
public final class KafkaDoor {
    private final BrokerCore core;
    private final Consumer<Throwable> onFatal;
    private final ApiTable apis;
    private volatile boolean hasBeenReady;

    public KafkaDoor(BrokerCore core, Consumer<Throwable> onFatal) {
        this.core = core;
        this.onFatal = onFatal;
        apis = new ApiTable(core);
    }

    /** Call on the channel's event loop. */
    public void attach(ChannelPipeline pipeline, Session session) {
        if (!hasBeenReady && !core.isReady()) {
            // An answer from an empty image would tell the client that its topics are gone. It will try another broker.
            pipeline.close();
            return;
        }
        hasBeenReady = true;
        var settings = new Connection.Settings(
                session,
                core.config().get(BrokerSettings.SOCKET_REQUEST_MAX_BYTES),
                core.config().get(BrokerSettings.CONNECTIONS_MAX_IDLE_MS));
        pipeline.addLast(new Connection(
                pipeline.channel(),
                new NettyLoop(pipeline.channel().eventLoop(), onFatal),
                apis,
                settings,
                core.clientMemory(),
                onFatal));
    }
}
