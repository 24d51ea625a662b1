package io.millrace.metadata.image;

import io.millrace.common.Address;
import io.millrace.metadata.proto.VoterSet;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Converts the voters' addresses by node id to and from their protobuf and text forms. */
public final class VoterSets {
    private VoterSets() {}

    public static VoterSet of(@Nullable UUID quorumId, Map<Integer, Address> voters) {
        var set = VoterSet.newBuilder();
        voters.forEach((id, address) -> set.putAddresses(id, MetadataProtos.of(address)));
        return (quorumId == null ? set : set.setQuorumId(MetadataProtos.of(quorumId))).build();
    }

    public static Map<Integer, Address> addresses(VoterSet set) {
        var voters = new TreeMap<Integer, Address>();
        set.getAddressesMap().forEach((id, address) -> voters.put(id, MetadataProtos.address(address)));
        return voters;
    }

    public static String format(Map<Integer, Address> voters) {
        return voters.entrySet().stream()
                .map(voter -> voter.getKey() + "@" + voter.getValue())
                .collect(Collectors.joining(","));
    }

    /** Throws {@link IllegalArgumentException} unless {@link #format} could have written the text. */
    public static Map<Integer, Address> parse(String text) {
        var voters = new TreeMap<Integer, Address>();
        for (String voter : text.isEmpty() ? new String[0] : text.split(",", -1)) {
            if (!voter.matches("\\d+@.*:\\d+")) {
                throw new IllegalArgumentException("A voter is ID@HOST:PORT, unlike '" + voter + "'");
            }
            String[] idAndAddress = voter.split("@", 2);
            voters.put(Integer.valueOf(idAndAddress[0]), Address.parse(idAndAddress[1]));
        }
        return voters;
    }
}
