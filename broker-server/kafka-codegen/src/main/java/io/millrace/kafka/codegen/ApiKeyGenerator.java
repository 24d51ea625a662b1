package io.millrace.kafka.codegen;

import java.util.List;
import java.util.Locale;

/** Writes the enum that gives each API's number and versions. */
final class ApiKeyGenerator {
    private ApiKeyGenerator() {}

    static String generate(List<MessageSchema> requests, String packageName) {
        var source = new SourceBuilder(packageName);
        source.line("public enum ApiKey {");
        for (MessageSchema request : requests) {
            String constant = request.name()
                    .replaceFirst("Request$", "")
                    .replaceAll("(?<=[a-z])(?=[A-Z])", "_")
                    .toUpperCase(Locale.ROOT);
            VersionRange stable = request.stable();
            source.line("%s(%s, %s, %s, %s),"
                    .formatted(
                            constant,
                            request.apiKey(),
                            stable.first(),
                            stable.last(),
                            request.flexible().first()));
        }
        source.lines("""
                ;

                private final short id;
                private final short minVersion;
                private final short maxVersion;
                private final int firstFlexibleVersion;

                ApiKey(int id, int minVersion, int maxVersion, int firstFlexibleVersion) {
                    this.id = (short) id;
                    this.minVersion = (short) minVersion;
                    this.maxVersion = (short) maxVersion;
                    this.firstFlexibleVersion = firstFlexibleVersion;
                }

                public short id() {
                    return id;
                }

                public short minVersion() {
                    return minVersion;
                }

                /** The newest version that the schema does not mark as unstable. */
                public short maxVersion() {
                    return maxVersion;
                }

                public boolean isFlexible(int version) {
                    return version >= firstFlexibleVersion;
                }
                }
                """);
        return source.toString();
    }
}
