package io.millrace.metadata.features;

import io.millrace.common.Release;
import io.millrace.common.Text;
import io.millrace.metadata.proto.Announcement;
import java.util.Optional;

/** The release that a node runs, and the range of {@link FeatureLevel}s at which that release can run. */
public record NodeRelease(String version, int minLevel, int maxLevel) {
    public static final NodeRelease CURRENT =
            new NodeRelease(Release.version(), FeatureLevel.OLDEST, FeatureLevel.NEWEST);

    /** The one release that announces nothing. */
    public static final NodeRelease UNANNOUNCED = new NodeRelease("0.1.0", FeatureLevel.V1, FeatureLevel.V1);

    /** An absent announcement reads as an empty one. */
    public static NodeRelease of(Announcement announcement) {
        return announcement.getMaxLevel() == 0
                ? UNANNOUNCED
                : new NodeRelease(
                        Text.printable(announcement.getVersion()),
                        announcement.getMinLevel(),
                        announcement.getMaxLevel());
    }

    public Announcement toAnnouncement() {
        return Announcement.newBuilder()
                .setVersion(version)
                .setMinLevel(minLevel)
                .setMaxLevel(maxLevel)
                .build();
    }

    public boolean supports(int level) {
        return level >= minLevel && level <= maxLevel;
    }

    /** Why {@code node}, such as "broker 3", cannot be part of a cluster at that level, and the remedy. */
    public Optional<String> reasonToRefuse(String node, int clusterLevel) {
        return supports(clusterLevel)
                ? Optional.empty()
                : Optional.of(node + " runs " + this + ", but the cluster is at feature level " + clusterLevel
                        + (clusterLevel > maxLevel
                                ? "; upgrade that node"
                                : "; upgrade the cluster one release at a time, and finalize each"));
    }

    @Override
    public String toString() {
        return "release " + version + ", which supports "
                + (minLevel == maxLevel ? "only level " + maxLevel : "levels " + minLevel + " to " + maxLevel);
    }
}
