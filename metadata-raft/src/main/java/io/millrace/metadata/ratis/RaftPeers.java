package io.millrace.metadata.ratis;

import io.millrace.common.Address;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.ratis.proto.RaftProtos.RaftConfigurationProto;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;

/** Converts between node ids and addresses, and Ratis's peers. */
final class RaftPeers {
    private RaftPeers() {}

    static RaftPeerId peerId(int nodeId) {
        return RaftPeerId.valueOf(Integer.toString(nodeId));
    }

    static int nodeId(RaftPeerId peerId) {
        return Integer.parseInt(peerId.toString());
    }

    /** Peers without the mark of {@link #chosen}. */
    static List<RaftPeer> of(Map<Integer, Address> voters) {
        return voters.entrySet().stream().map(voter -> peer(voter).build()).toList();
    }

    /** Peers with a client address, which nothing else uses: it marks a configuration that replaced the initial one. */
    static List<RaftPeer> chosen(Map<Integer, Address> voters) {
        return voters.entrySet().stream()
                .map(voter -> peer(voter)
                        .setClientAddress(voter.getValue().toString())
                        .build())
                .toList();
    }

    static RaftConfigurationProto configuration(Map<Integer, Address> voters) {
        return RaftConfigurationProto.newBuilder()
                .addAllPeers(
                        chosen(voters).stream().map(RaftPeer::getRaftPeerProto).toList())
                .build();
    }

    /**
     * The settings give the initial voters' addresses; after a change of voters, the log does. A sole voter always has
     * its configured address.
     */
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

    private static RaftPeer.Builder peer(Map.Entry<Integer, Address> node) {
        return RaftPeer.newBuilder()
                .setId(peerId(node.getKey()))
                .setAddress(node.getValue().toString());
    }
}
