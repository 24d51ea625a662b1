package io.millrace.http;

import io.millrace.core.BrokerServer;
import io.millrace.core.authorized.AuthorizedQueries;
import io.millrace.core.authorized.NodeProbes;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.logging.RequestLog;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.security.ConnectionSession;
import io.millrace.core.settings.NodeConfig;
import io.millrace.http.console.ConsoleViews;
import io.millrace.http.metrics.BrokerMetrics;
import io.millrace.http.metrics.MetricsEndpoint;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpServerKeepAliveHandler;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.netty.handler.timeout.IdleStateHandler;
import java.util.Set;

/** Serves HTTP on connections that the node hands over. It needs no closing. */
public final class HttpFrontend {
    private static final int MAX_REQUEST_LINE_BYTES = 4 << 10;
    public static final int MAX_HEADER_BYTES = 16 << 10;
    private static final int MAX_BODY_BYTES = 8 << 10;

    /** Counted from the last response, so an unfinished request times out too. It exceeds usual scrape intervals. */
    private static final int MAX_IDLE_SECONDS = 90;

    private final HttpRoutes routes;

    private final ClientMemory memory;
    private final RequestLog requestLog;

    private final MetricsEndpoint metrics;

    private HttpFrontend(HttpRoutes routes, MetricsEndpoint metrics, ClientMemory memory, RequestLog requestLog) {
        this.requestLog = requestLog;
        this.routes = routes;
        this.metrics = metrics;
        this.memory = memory;
    }

    public static HttpFrontend ofBroker(BrokerServer server) {
        MetadataCache metadata = server.metadata();
        NodeProbes probes = server.probes();
        AuthorizedQueries queries = server.authorizedQueries();
        var brokerMetrics = new BrokerMetrics(
                metadata,
                server.stats(),
                server.clientMemory(),
                server.health(),
                queries,
                server.authorizedStats(),
                server.links().queries(),
                server.security()::authenticationCounts);
        var metrics = MetricsEndpoint.ofBroker(probes, brokerMetrics);
        var routes = new HttpRoutes(server.configCache().node(), probes::isReady, metrics);
        routes.addConsole(new ConsoleViews(
                metadata,
                server.configCache(),
                server.configs(),
                queries,
                server.links().queries()));
        return new HttpFrontend(routes, metrics, server.clientMemory(), server.requestLog());
    }

    /** For a node that is only a controller, which has no console. */
    public static HttpFrontend ofController(NodeConfig config, NodeProbes node) {
        var metrics = MetricsEndpoint.ofController(node);
        return new HttpFrontend(
                new HttpRoutes(config, node::isReady, metrics),
                metrics,
                ClientMemory.of(config),
                new RequestLog(config));
    }

    public MetricsEndpoint metrics() {
        return metrics;
    }

    /** Every path that is served. */
    public Set<String> paths() {
        return routes.paths();
    }

    public void attach(ChannelPipeline pipeline, ConnectionSession session) {
        var limits = new HttpDecoderConfig()
                .setMaxInitialLineLength(MAX_REQUEST_LINE_BYTES)
                .setMaxHeaderSize(MAX_HEADER_BYTES);
        pipeline.addLast(
                new IdleStateHandler(0, MAX_IDLE_SECONDS, 0),
                new HttpServerCodec(limits),
                new HttpServerKeepAliveHandler(),
                new HttpObjectAggregator(MAX_BODY_BYTES, true),
                newConnection(pipeline, session));
    }

    /** Serves the streams that are not gRPC's. Call it once gRPC's handler is in the pipeline, and before it has read. */
    public void attachBesideGrpc(ChannelPipeline pipeline, ConnectionSession session) {
        Http2ConnectionHandler http2 = pipeline.get(Http2ConnectionHandler.class);
        if (http2 != null) { // Null if the connection has closed meanwhile.
            http2.decoder().frameListener(new Http2Requests(http2, session, () -> newConnection(pipeline, session)));
        }
    }

    private HttpConnection newConnection(ChannelPipeline pipeline, ConnectionSession session) {
        return new HttpConnection(
                routes, session, memory.open(pipeline.channel().eventLoop(), reason -> pipeline.close()), requestLog);
    }
}
