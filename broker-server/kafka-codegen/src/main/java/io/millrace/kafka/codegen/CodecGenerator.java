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
        var requests = new ArrayList<Schema>();
        var messages =
                new ArrayList<>(List.of(Schema.read(schemas, "RequestHeader"), Schema.read(schemas, "ResponseHeader")));
        for (String api : arguments[2].strip().split("\\s+", -1)) {
            requests.add(Schema.read(schemas, api + "Request"));
            messages.add(Schema.read(schemas, api + "Response"));
        }
        messages.addAll(requests);

        var files = new TreeMap<String, String>();
        messages.forEach(schema -> files.put(schema.name() + ".java", MessageClass.generate(schema, PACKAGE)));
        files.put("ApiKey.java", ApiKeyEnum.generate(requests, PACKAGE));
        files.put("package-info.java", PACKAGE_INFO);
        replaceContents(Path.of(arguments[1], PACKAGE.replace('.', '/')), files);
    }

    /** Leaves unchanged files alone, so that the compiler can too. */
    private static void replaceContents(Path folder, Map<String, String> files) throws IOException {
        Files.createDirectories(folder);
        try (Stream<Path> present = Files.list(folder)) {
            for (Path file : present.toList()) {
                if (!Files.readString(file).equals(files.get(file.getFileName().toString()))) {
                    Files.delete(file);
                }
            }
        }
        for (Map.Entry<String, String> file : files.entrySet()) {
            if (Files.notExists(folder.resolve(file.getKey()))) {
                Files.writeString(folder.resolve(file.getKey()), file.getValue());
            }
        }
    }
}
