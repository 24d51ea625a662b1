package io.millrace.kafka.codegen;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Generates the messages of the APIs that the Kafka front end serves. An API counts as served if the front end's source
 * refers to its decoder, as {@code ApiTable.serve} requires, so there is no separate list to keep in step.
 *
 * <p>Arguments: the directory of the schemas, the source root to write to, and the front end's source root.
 */
public final class CodecGenerator {
    private static final String PACKAGE = "io.millrace.kafka.messages";
    private static final String PACKAGE_INFO = """
            /** The generated classes of the Kafka protocol's messages. Internal: may change in any release. */
            @org.jspecify.annotations.NullMarked
            package %s;
            """.formatted(PACKAGE);

    private static final Pattern DECODER = Pattern.compile("\\b(\\w+)Request::read\\b");

    private CodecGenerator() {}

    public static void main(String[] arguments) throws IOException {
        Path schemas = Path.of(arguments[0]);
        var requests = new ArrayList<MessageSchema>();
        var messages = new ArrayList<>(
                List.of(MessageSchema.read(schemas, "RequestHeader"), MessageSchema.read(schemas, "ResponseHeader")));
        for (String api : servedApis(Path.of(arguments[2]))) {
            requests.add(MessageSchema.read(schemas, api + "Request"));
            messages.add(MessageSchema.read(schemas, api + "Response"));
        }
        messages.addAll(requests);

        var files = new TreeMap<String, String>();
        messages.forEach(schema -> files.put(schema.name() + ".java", MessageGenerator.generate(schema, PACKAGE)));
        files.put("ApiKey.java", ApiKeyGenerator.generate(requests, PACKAGE));
        files.put("package-info.java", PACKAGE_INFO);
        replaceContents(Path.of(arguments[1], PACKAGE.replace('.', '/')), files);
    }

    /** By the names of their schemas, such as {@code ListOffsets}. */
    private static Set<String> servedApis(Path sourceRoot) throws IOException {
        var apis = new TreeSet<String>();
        try (Stream<Path> files = Files.walk(sourceRoot)) {
            for (Path file :
                    files.filter(each -> each.toString().endsWith(".java")).toList()) {
                DECODER.matcher(Files.readString(file)).results().forEach(match -> apis.add(match.group(1)));
            }
        }
        return apis;
    }

    /** Leaves unchanged files untouched, so that an incremental build does not recompile them. */
    private static void replaceContents(Path directory, Map<String, String> files) throws IOException {
        Files.createDirectories(directory);
        try (Stream<Path> present = Files.list(directory)) {
            for (Path file : present.toList()) {
                if (!Files.readString(file).equals(files.get(file.getFileName().toString()))) {
                    Files.delete(file);
                }
            }
        }
        for (Map.Entry<String, String> file : files.entrySet()) {
            if (Files.notExists(directory.resolve(file.getKey()))) {
                Files.writeString(directory.resolve(file.getKey()), file.getValue());
            }
        }
    }
}
