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
record Schema(
        String name, int apiKey, Versions valid, Versions stable, Versions flexible, Map<String, List<Field>> structs) {
    private static final JsonMapper JSON =
            JsonMapper.builder().enable(JsonReadFeature.ALLOW_JAVA_COMMENTS).build();

    static Schema read(Path folder, String name) throws IOException {
        JsonNode root = JSON.readTree(folder.resolve(name + ".json").toFile());
        Versions valid = Versions.parse(root.required("validVersions").asText());
        int lastStable = valid.last() - (root.path("latestVersionUnstable").asBoolean() ? 1 : 0);
        Versions flexible = Versions.parse(root.required("flexibleVersions").asText());
        var schema = new Schema(
                name,
                root.path("apiKey").asInt(-1),
                valid,
                new Versions(valid.first(), lastStable),
                flexible,
                new LinkedHashMap<>());
        schema.addStruct(name, root);
        for (JsonNode common : root.path("commonStructs")) {
            schema.addStruct(common.required("name").asText(), common);
        }
        return schema;
    }

    private void addStruct(String structName, JsonNode struct) {
        var fields = new ArrayList<Field>();
        structs.put(structName, fields);
        for (JsonNode node : struct.path("fields")) {
            Field field = Field.of(node, valid, flexible);
            if (!field.versions().isEmpty()) {
                fields.add(field);
            }
            if (node.has("fields") && field.type().withoutArray() instanceof FieldType.Struct nested) {
                addStruct(nested.javaType(), node);
            }
        }
    }
}
