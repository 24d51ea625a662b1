package io.millrace.core.admin;

import io.millrace.common.Text;
import io.millrace.core.logging.LogFields;
import io.millrace.core.settings.ConfigScope;
import io.millrace.core.settings.types.ConfigEdit;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.security.SecurityProperties;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Describes config changes for the audit log. A value is shown only if its key is known to hold no secret. */
final class ConfigAudit {
    private static final String HIDDEN = "[hidden]";

    private ConfigAudit() {}

    static Consumer<LogFields> of(ConfigResource.Type type, Map<String, ? extends @Nullable String> configs) {
        return line -> of(
                        type,
                        configs.entrySet().stream()
                                .map(config ->
                                        new ConfigEdit(config.getKey(), ConfigEdit.Operation.SET, config.getValue()))
                                .toList())
                .accept(line);
    }

    static Consumer<LogFields> of(ConfigResource.Type type, List<ConfigEdit> edits) {
        return of(edits, key -> ConfigScope.isPublic(type, key));
    }

    /** Public keys come first, so that a long list of unknown keys cannot push one off the line. */
    static Consumer<LogFields> of(List<ConfigEdit> edits, Predicate<String> isPublic) {
        return line -> line.addList(
                "configs",
                edits.stream()
                        .sorted(Comparator.comparing(edit -> !isPublic.test(Text.strip(edit.name()))))
                        .toList(),
                (edit, item) -> {
                    String key = Text.strip(edit.name());
                    // An unknown key may be a piece of a secret, such as a JAAS line that was split at its commas.
                    item.add("name", key.matches("[\\w.$-]+") && !SecurityProperties.mayBeSecret(key) ? key : HIDDEN)
                            .add("op", edit.operation().name());
                    if (edit.value() != null && edit.operation() != ConfigEdit.Operation.DELETE) {
                        item.add("value", isPublic.test(key) ? edit.value() : HIDDEN);
                    }
                });
    }
}
