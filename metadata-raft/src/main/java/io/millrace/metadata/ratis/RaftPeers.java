package io.millrace.metadata.ratis;

import static io.millrace.metadata.ratis.internal.RatisMember.field;
import static java.util.Map.entry;

import io.millrace.common.Address;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.RaftServerRpcWithProxy;
import org.apache.ratis.util.PeerProxyMap;

/** Nodes as Ratis names them, and the addresses at which it reaches them. */
final class RaftPeers {
    private RaftPeers() {}

    static RaftPeerId peerId(int nodeId) {
        return RaftPeerId.valueOf(Integer.toString(nodeId));
    }

    static int nodeId(RaftPeerId peerId) {
        return Integer.parseInt(peerId.toString());
    }

    static List<RaftPeer> founders(Map<Integer, Address> voters) {
        return voters.entrySet().stream().map(voter -> peer(voter).build()).toList();
    }

    /** The client address, which nothing else uses, marks the voters of a quorum that has been changed. */
    static List<RaftPeer> chosen(Map<Integer, Address> voters) {
        return voters.entrySet().stream()
                .map(voter -> peer(voter)
                        .setClientAddress(voter.getValue().toString())
                        .build())
                .toList();
    }

    /** The settings say where the founders are, until a change makes the log say it. A lone voter may always move. */
    static Map<Integer, Address> addresses(Collection<RaftPeer> peers, QuorumSettings settings) {
        var addresses = new TreeMap<Integer, Address>();
        for (RaftPeer peer : peers) {
            int id = nodeId(peer.getId());
            Address logged = Address.parse(peer.getAddress());
            boolean chosen =
                    peer.getClientAddress() != null && !peer.getClientAddress().isEmpty();
            addresses.put(id, chosen ? logged : settings.founders().getOrDefault(id, logged));
        }
        if (addresses.size() == 1) {
            addresses.replace(settings.nodeId(), settings.ownAddress());
        }
        return addresses;
    }

    /**
     * Ratis keeps the first address that it sees for an id, even from an old log entry, and has no call to change it. So
     * a node that has come back elsewhere is reached only by going into its private map.
     */
    static void redirect(RaftServer.Division division, Map<Integer, Address> nodes) {
        PeerProxyMap<?> proxies =
                ((RaftServerRpcWithProxy<?, ?>) division.getRaftServer().getServerRpc()).getProxies();
        var entries = (Map<?, ?>) field(proxies, "peers");
        for (var node : nodes.entrySet()) {
            RaftPeer wanted = peer(node).build();
            Object entry = entries.get(wanted.getId());
            if (entry != null && !((RaftPeer) field(entry, "peer")).getAddress().equals(wanted.getAddress())) {
                synchronized (field(proxies, "resetLock")) {
                    proxies.resetProxy(wanted.getId());
                    entries.remove(wanted.getId());
                    proxies.addRaftPeers(List.of(wanted));
                }
            }
        }
    }

    private static RaftPeer.Builder peer(Map.Entry<Integer, Address> node) {
        return RaftPeer.newBuilder()
                .setId(peerId(node.getKey()))
                .setAddress(node.getValue().toString());
    }
}
