package io.millrace.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.common.Uuids;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.StoreClaim;
import io.millrace.remote.store.DirectoryStore;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The keys of one cluster's objects. Apart from the markers, they share a prefix with the cluster's id, so that two
 * clusters which claim a store at the same moment never touch each other's.
 */
public final class ObjectKeys {
    public static final String CLAIMS = "claims/";

    private static final Pattern SEGMENT =
            Pattern.compile("([\\w-]{22})/(\\d{1,9})/0(\\d{19})-0(\\d{19})-(\\d{1,18})-(\\p{XDigit}{16})(?:"
                    + Pattern.quote(DirectoryStore.PARTIAL) + ")?");

    private static final Pattern MARKER =
            Pattern.compile(CLAIMS + "cluster-((?:[\\w.*+-]|%\\p{XDigit}{2})+)\\.\\p{XDigit}{16}");
    private static final Pattern CUT = Pattern.compile("/(?:cuts|cut-parts)/(\\d{1,18})(?:-\\d+-\\p{XDigit}{16})?(?:"
            + Pattern.quote(DirectoryStore.PARTIAL) + ")?");

    private final String cluster;

    /** A cluster id can be any text, so it is encoded. */
    public ObjectKeys(String clusterId) {
        this.cluster = "cluster-" + URLEncoder.encode(clusterId, UTF_8);
    }

    public String markerOf(StoreClaim claim) {
        return CLAIMS + cluster + "." + HexFormat.of().toHexDigits(claim.id());
    }

    /** Whether a marker is of a cluster with this one's id. */
    public boolean isOwnMarker(String key) {
        return key.startsWith(CLAIMS + cluster + ".");
    }

    /** For the objects with which the store is tested. */
    public String probes() {
        return cluster + "/probes/";
    }

    /** The id of the cluster that wrote a marker. */
    public static Optional<String> clusterOfMarker(String key) {
        Matcher marker = MARKER.matcher(key);
        return marker.matches() ? Optional.of(URLDecoder.decode(marker.group(1), UTF_8)) : Optional.empty();
    }

    /** For the manifests, one for each cut that can be restored. */
    public String cuts() {
        return cluster + "/cuts/";
    }

    public String manifestOf(long cutId) {
        return cuts() + cutId;
    }

    /** For each broker's list of the segments in a cut. */
    public String cutParts() {
        return cluster + "/cut-parts/";
    }

    public String partOf(long cutId, int brokerId, long nonce) {
        return cutParts() + cutId + "-" + brokerId + "-" + HexFormat.of().toHexDigits(nonce);
    }

    /** The cut of a manifest or a part, whole or not. */
    public OptionalLong cutAt(String key) {
        Matcher cut = CUT.matcher(key.startsWith(cluster) ? key.substring(cluster.length()) : "");
        return cut.matches() ? OptionalLong.of(Long.parseLong(cut.group(1))) : OptionalLong.empty();
    }

    public String segments() {
        return cluster + "/segments/";
    }

    public String segmentsOf(PartitionId id) {
        return segments() + Uuids.format(id.topicId()) + "/" + id.index() + "/";
    }

    public String of(SegmentName name) {
        return segmentsOf(name.id())
                + String.format(
                        Locale.ROOT,
                        "%020d-%020d-%d-%016x",
                        name.baseOffset(),
                        name.endOffset(),
                        name.sequence(),
                        name.nonce());
    }

    /** Null for a key that no broker gives a segment. Such an object is never deleted. */
    public @Nullable SegmentName segmentAt(String key) {
        Matcher parts = SEGMENT.matcher(
                key.startsWith(segments()) ? key.substring(segments().length()) : "");
        try {
            return parts.matches()
                    ? new SegmentName(
                            new PartitionId(Uuids.parse(parts.group(1)), Integer.parseInt(parts.group(2))),
                            Long.parseLong(parts.group(3)),
                            Long.parseLong(parts.group(4)),
                            Long.parseLong(parts.group(5)),
                            HexFormat.fromHexDigitsToLong(parts.group(6)))
                    : null;
        } catch (IllegalArgumentException notANumberOrId) {
            return null;
        }
    }
}
