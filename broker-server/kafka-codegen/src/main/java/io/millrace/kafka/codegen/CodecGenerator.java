package io.millrace.kafka.codegen;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Arguments: the folder of schemas, the source root to write to, and the APIs' names with blanks between them. */
public final class CodecGenerator {
    private static final String PACKAGE = "io.millrace.kafka.messages";
    private static final String PACKAGE_INFO = """
            /** The generated classes of the Kafka protocol's messages. Internal: may change in any release. */
            @org.jspecify.annotations.NullMarked
            package %s;
            """.formatted(PACKAGE);

    private CodecGenerator() {}

    public static void main(String[] arguments) throws IOException {
        Path schemas = Path.of(arguments[0]);
        var requests = new ArrayList<MessageSchema>();
        var messages = new ArrayList<>(
                List.of(MessageSchema.read(schemas, "RequestHeader"), MessageSchema.read(schemas, "ResponseHeader")));
        for (String api : arguments[2].strip().split("\\s+", -1)) {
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

    /** Leaves unchanged files alone, so that the compiler can too. */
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
