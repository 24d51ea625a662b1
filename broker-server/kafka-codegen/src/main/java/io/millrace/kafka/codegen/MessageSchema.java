package io.millrace.kafka.codegen;

import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * One schema file.
 *
 * @param structs the fields of the message, under its own name, and of each struct in it
 */
record MessageSchema(
        String name,
        int apiKey,
        VersionRange valid,
        VersionRange stable,
        VersionRange flexible,
        Map<String, List<SchemaField>> structs) {
    private static final JsonMapper JSON =
            JsonMapper.builder().enable(JsonReadFeature.ALLOW_JAVA_COMMENTS).build();

    static MessageSchema read(Path directory, String name) throws IOException {
        JsonNode root = JSON.readTree(directory.resolve(name + ".json").toFile());
        VersionRange valid = VersionRange.parse(root.required("validVersions").asText());
        int lastStable = valid.last() - (root.path("latestVersionUnstable").asBoolean() ? 1 : 0);
        VersionRange flexible =
                VersionRange.parse(root.required("flexibleVersions").asText());
        var schema = new MessageSchema(
                name,
                root.path("apiKey").asInt(-1),
                valid,
                new VersionRange(valid.first(), lastStable),
                flexible,
                new LinkedHashMap<>());
        schema.addStruct(name, root);
        for (JsonNode common : root.path("commonStructs")) {
            schema.addStruct(common.required("name").asText(), common);
        }
        return schema;
    }

    private void addStruct(String structName, JsonNode struct) {
        var fields = new ArrayList<SchemaField>();
        structs.put(structName, fields);
        for (JsonNode node : struct.path("fields")) {
            SchemaField field = SchemaField.of(node, valid, flexible);
            if (!field.versions().isEmpty()) {
                fields.add(field);
            }
            if (node.has("fields") && field.type().withoutArray() instanceof FieldType.Struct nested) {
                addStruct(nested.javaType(), node);
            }
        }
    }
}
