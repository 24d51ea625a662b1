package io.millrace.metadata.ratis.internal;

import java.util.List;
import java.util.Map;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.RaftServerRpcWithProxy;
import org.apache.ratis.util.PeerProxyMap;

/** Ratis's map of connections to the other voters. */
public final class RaftPeerProxies {
    private RaftPeerProxies() {}

    /**
     * Makes Ratis connect to these peers at these addresses. Ratis keeps the first address that it sees for an id, even
     * one from an old log entry, and {@code resetProxy} puts that address back.
     */
    public static void updateAddresses(RaftServer server, List<RaftPeer> peers) {
        PeerProxyMap<?> proxies = of(server);
        var entries = (Map<?, ?>) RatisMember.PROXIES_BY_PEER.get(proxies);
        for (RaftPeer wanted : peers) {
            Object entry = entries.get(wanted.getId());
            if (entry != null
                    && !((RaftPeer) RatisMember.PROXY_PEER.get(entry))
                            .getAddress()
                            .equals(wanted.getAddress())) {
                synchronized (RatisMember.PROXY_RESET_LOCK.get(proxies)) {
                    proxies.resetProxy(wanted.getId());
                    entries.remove(wanted.getId());
                    proxies.addRaftPeers(List.of(wanted));
                }
            }
        }
    }

    static PeerProxyMap<?> of(RaftServer server) {
        return ((RaftServerRpcWithProxy<?, ?>) server.getServerRpc()).getProxies();
    }
}
