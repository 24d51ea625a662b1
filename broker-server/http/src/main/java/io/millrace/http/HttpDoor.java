package io.millrace.http;

import io.millrace.core.BrokerCore;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.security.Session;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.survey.Survey;
import io.millrace.http.console.Console;
import io.millrace.http.metrics.Metrics;
import io.millrace.http.metrics.NodeProbes;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpServerKeepAliveHandler;
import io.netty.handler.timeout.IdleStateHandler;
import java.util.Set;

/** Serves HTTP on connections that the node hands over. It needs no closing. */
public final class HttpDoor {
    private static final int MAX_REQUEST_LINE_BYTES = 4 << 10;
    private static final int MAX_HEADER_BYTES = 16 << 10;
    private static final int MAX_BODY_BYTES = 8 << 10;

    /** Counted from the last reply, so a request that never ends is cut off too. Longer than a scrape interval. */
    private static final int MAX_IDLE_SECONDS = 90;

    private final Routes routes;

    private final ClientMemory memory;

    private HttpDoor(Routes routes, ClientMemory memory) {
        this.routes = routes;
        this.memory = memory;
    }

    public static HttpDoor ofBroker(BrokerCore core, Survey survey) {
        NodeProbes node = NodeProbes.of(core);
        var routes = new Routes(core.config(), node.isReady(), Metrics.ofBroker(node, core, survey));
        routes.addConsole(new Console(core, survey, node.quorum()));
        return new HttpDoor(routes, core.clientMemory());
    }

    /** For a node that is only a controller, which has no console. */
    public static HttpDoor ofController(NodeConfig config, NodeProbes node) {
        return new HttpDoor(new Routes(config, node.isReady(), Metrics.ofController(node)), ClientMemory.of(config));
    }

    /** Every path that is served. */
    public Set<String> paths() {
        return routes.paths();
    }

    public void attach(ChannelPipeline pipeline, Session session) {
        var limits = new HttpDecoderConfig()
                .setMaxInitialLineLength(MAX_REQUEST_LINE_BYTES)
                .setMaxHeaderSize(MAX_HEADER_BYTES);
        pipeline.addLast(
                new IdleStateHandler(0, MAX_IDLE_SECONDS, 0),
                new HttpServerCodec(limits),
                new HttpServerKeepAliveHandler(),
                new HttpObjectAggregator(MAX_BODY_BYTES, true),
                new HttpConnection(
                        routes, session, memory.open(pipeline.channel().eventLoop(), reason -> pipeline.close())));
    }
}
