package io.millrace.cli.console;

import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.PropertyValues;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say how records are printed. */
final class FormatterOptions {
    private static final String FORMATTERS = "DefaultMessageFormatter, NoOpMessageFormatter, OffsetsMessageFormatter,"
            + " GroupMetadataMessageFormatter or TransactionLogMessageFormatter";

    @Option(
            names = {"--formatter-property", "--property"},
            paramLabel = "KEY=VALUE",
            description =
                    "What is printed: print.timestamp, print.partition, print.offset, print.delivery, print.epoch,"
                            + " print.headers, print.key, print.value, key.separator, line.separator, headers.separator,"
                            + " null.literal, key.deserializer, value.deserializer, headers.deserializer.")
    private Map<String, String> given = new HashMap<>();

    @Option(names = "--formatter-config", paramLabel = "FILE", description = "A file of such properties.")
    private @Nullable Path file;

    @Option(names = "--formatter", paramLabel = "CLASS", description = "Kafka's " + FORMATTERS + ".")
    private String className = "DefaultMessageFormatter";

    @Option(
            names = "--key-deserializer",
            paramLabel = "CLASS",
            description = "Prints keys as what Kafka's class of this name makes of them, such as LongDeserializer.")
    private @Nullable String keyDeserializer;

    @Option(names = "--value-deserializer", paramLabel = "CLASS", description = "The same for values.")
    private @Nullable String valueDeserializer;

    MessageFormatter formatter() {
        if (keyDeserializer != null) {
            given.put("key.deserializer", keyDeserializer);
        }
        if (valueDeserializer != null) {
            given.put("value.deserializer", valueDeserializer);
        }
        var properties = new PropertyValues(file, given);
        // Kafka has moved these classes between packages, and into and out of other classes.
        MessageFormatter formatter = switch (className.replaceFirst("^(org\\.apache\\.)?kafka\\..*[.$]", "")) {
            case "DefaultMessageFormatter", "LoggingMessageFormatter" -> new DefaultMessageFormatter(properties);
            case "NoOpMessageFormatter" -> record -> new byte[0];
            case "OffsetsMessageFormatter" -> CoordinatorFormatter.OFFSETS;
            case "GroupMetadataMessageFormatter" -> CoordinatorFormatter.GROUPS;
            case "TransactionLogMessageFormatter" -> CoordinatorFormatter.TRANSACTIONS;
            default -> throw new CommandFailure("--formatter cannot load " + className + "; choose " + FORMATTERS);
        };
        properties.warnOfUnread();
        return formatter;
    }
}
