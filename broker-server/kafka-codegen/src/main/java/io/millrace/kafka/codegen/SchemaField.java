package io.millrace.kafka.codegen;

import com.fasterxml.jackson.databind.JsonNode;
import javax.lang.model.SourceVersion;

/** A field of a struct, and the Java that reads and writes it. All its ranges lie within {@code versions}. */
record SchemaField(
        String name,
        FieldType type,
        VersionRange versions,
        VersionRange nullable,
        VersionRange flexible,
        VersionRange tagged,
        int tag,
        String defaultText) {

    static SchemaField of(JsonNode node, VersionRange valid, VersionRange messageFlexible) {
        VersionRange tagged = range(node, "taggedVersions", VersionRange.NONE);
        VersionRange versions = range(node, "versions", tagged).and(valid);
        return new SchemaField(
                javaName(node.required("name").asText()),
                FieldType.parse(node.required("type").asText()),
                versions,
                range(node, "nullableVersions", VersionRange.NONE).and(versions),
                range(node, "flexibleVersions", messageFlexible).and(versions),
                tagged.and(versions),
                node.path("tag").asInt(-1),
                node.path("default").asText(""));
    }

    /** The versions in which the field has a fixed place. Once tagged, a field stays so. */
    VersionRange untagged() {
        return tagged.isEmpty() ? versions : new VersionRange(versions.first(), tagged.first() - 1);
    }

    String javaType() {
        if (nullable.isEmpty() && !defaultsToNull()) {
            return type.javaType();
        }
        return type == FieldType.Sized.BYTES ? "byte @Nullable []" : "@Nullable " + type.javaType();
    }

    String defaultValue() {
        return defaultsToNull() ? "null" : type.literal(defaultText);
    }

    /** A tagged field is sent only under this condition. */
    String differsFromDefault() {
        String value = "this." + name;
        if (defaultsToNull()) {
            return value + " != null";
        }
        boolean isPrimitive = type instanceof FieldType.Fixed && type != FieldType.Fixed.UUID;
        return isPrimitive
                ? value + " != " + defaultValue()
                : "!Objects.deepEquals(" + value + ", " + defaultValue() + ")";
    }

    String read() {
        String compact = flexible.condition(versions);
        String mayBeNull = nullable.condition(versions);
        return switch (mayBeNull) {
            case "true" -> type.read(compact, true);
            case "false" -> type.read(compact, false);
            default -> mayBeNull + " ? " + type.read(compact, true) + " : " + type.read(compact, false);
        };
    }

    String write() {
        String value = "this." + name;
        if (type == FieldType.Fixed.INT16 && (name.equals("errorCode") || name.endsWith("ErrorCode"))) {
            return "out.errorCode(" + value + ")";
        }
        if (type == FieldType.Fixed.INT32 && name.equals("throttleTimeMs")) {
            return "out.throttleTimeMs(" + value + ")";
        }
        String mayBeNull = nullable.condition(versions);
        if (type instanceof FieldType.Struct && !nullable.isEmpty()) {
            return "out.nullableStruct(%s, %s, version)".formatted(value, mayBeNull);
        }
        if (!(type instanceof FieldType.Fixed) && !mayBeNull.equals("true")) {
            value = "WireWriter.checked(%s, %s, \"%s\")".formatted(value, mayBeNull, name);
        }
        return type.write(value, flexible.condition(versions));
    }

    /** An absent tagged struct is null, so that the usual response allocates none. */
    private boolean defaultsToNull() {
        boolean optionalStruct = type instanceof FieldType.Struct
                && nullable.isEmpty()
                && untagged().isEmpty();
        return optionalStruct || defaultText.equals("null");
    }

    private static VersionRange range(JsonNode node, String key, VersionRange ifAbsent) {
        return node.has(key) ? VersionRange.parse(node.get(key).asText()) : ifAbsent;
    }

    private static String javaName(String schemaName) {
        String name = Character.toLowerCase(schemaName.charAt(0)) + schemaName.substring(1);
        return SourceVersion.isKeyword(name) ? name + "Field" : name;
    }
}
