package io.millrace.cli.server;

import static io.millrace.cli.common.CommandFailure.CANNOT_START;
import static io.millrace.cli.common.CommandFailure.require;

import com.google.common.net.HostAndPort;
import io.millrace.cli.common.CommandFailure;
import io.millrace.core.settings.types.Endpoint;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import org.jspecify.annotations.Nullable;

/** Where the first node of a development cluster listens, and what it advertises. The ports of the others count up. */
record DevAddresses(Endpoint firstBound, Endpoint firstAdvertised) {
    static final String LOOPBACK = "127.0.0.1";
    private static final int MAX_PORT = 65_535;

    /** Checks the command's flags. */
    static DevAddresses of(String bind, int port, @Nullable String advertise, int nodes) {
        int maxPort = MAX_PORT - nodes + 1;
        require(port >= 1 && port <= maxPort, "--port must be from 1 to " + maxPort);
        HostAndPort host = parse("--bind", bind);
        require(!host.hasPort(), "--bind takes only a host; give the port with --port");
        var bound = new Endpoint(host.getHost(), port);
        if (!isFree(new Endpoint(bound.host(), 0))) {
            throw new CommandFailure(CANNOT_START, "--bind " + bind + " is not an address of this machine");
        }
        if (advertise == null) {
            return new DevAddresses(bound, bound.isWildcard() ? new Endpoint("localhost", port) : bound);
        }
        HostAndPort given = parse("--advertise", advertise);
        var advertised = new Endpoint(given.getHost(), given.getPortOrDefault(port));
        require(!advertised.isWildcard(), "--advertise must be an address that clients can connect to");
        require(
                advertised.port() >= 1 && advertised.port() <= maxPort,
                "The port of --advertise must be from 1 to " + maxPort);
        return new DevAddresses(bound, advertised);
    }

    Endpoint bound(int nodeId) {
        return new Endpoint(firstBound.host(), firstBound.port() + nodeId - 1);
    }

    Endpoint advertised(int nodeId) {
        return new Endpoint(firstAdvertised.host(), firstAdvertised.port() + nodeId - 1);
    }

    /** The advertised address, as the user would type it. */
    String bootstrapServer(int nodeId) {
        Endpoint address = advertised(nodeId);
        return address.host().equals(LOOPBACK) ? "localhost:" + address.port() : address.toString();
    }

    static boolean isFree(Endpoint address) {
        try (var probe = new ServerSocket()) {
            probe.bind(new InetSocketAddress(address.host(), address.port()));
            return true;
        } catch (IOException taken) {
            return false;
        }
    }

    private static HostAndPort parse(String flag, String text) {
        try {
            HostAndPort address = HostAndPort.fromString(text);
            if (address.getHost().matches("[\\w.:%-]+")) {
                return address;
            }
        } catch (IllegalArgumentException malformed) {
            // Refused below.
        }
        throw new CommandFailure(flag + " takes a host name or an IP address, not '" + text + "'");
    }
}
