package io.millrace.node.diagnostics;

import io.millrace.core.settings.ConfigScope;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.types.ConfigEntry;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.security.SecurityProperties;
import java.util.List;
import java.util.Objects;

/** A node's settings, with those values hidden that DescribeConfigs hides. */
final class SettingsReport {
    private SettingsReport() {}

    static void write(NodeConfig file, ClusterImage image, BoundedText out) {
        ConfigResource self = ConfigResource.broker(file.nodeId());
        NodeConfig inEffect = file.overriddenBy(image.configs(self), image.configs(ConfigResource.CLUSTER));
        List<ConfigEntry> entries = ConfigScope.of(self, inEffect).describe(image.configs(self));
        for (ConfigEntry.Source source : List.of(
                ConfigEntry.Source.BROKER,
                ConfigEntry.Source.CLUSTER,
                ConfigEntry.Source.FILE,
                ConfigEntry.Source.DEFAULT)) {
            out.add("# Source: " + source);
            entries.stream()
                    .filter(entry -> entry.source() == source)
                    .map(SettingsReport::line)
                    .forEach(out::add);
        }
        file.warnings().forEach(warning -> out.add("# " + warning));
    }

    private static String line(ConfigEntry entry) {
        String name = SecurityProperties.mayBeSecret(entry.name()) ? "(hidden)" : entry.name();
        boolean isHidden = entry.isSensitive() && entry.source() != ConfigEntry.Source.DEFAULT;
        return name + "=" + (isHidden ? "(hidden)" : Objects.requireNonNullElse(entry.value(), ""));
    }
}
