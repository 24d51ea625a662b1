package io.millrace.kafka.codegen;

import static java.util.stream.Collectors.joining;

import java.util.Comparator;
import java.util.List;

/** Writes the class of one message, with a nested class for each struct. Fields have fluent accessors. */
final class MessageGenerator {
    private final MessageSchema schema;
    private final SourceBuilder source;
    private final String isFlexible;

    private MessageGenerator(MessageSchema schema, String packageName) {
        this.schema = schema;
        source = new SourceBuilder(packageName);
        isFlexible = schema.flexible().condition(schema.valid());
    }

    static String generate(MessageSchema schema, String packageName) {
        return new MessageGenerator(schema, packageName).generate();
    }

    private String generate() {
        source.lines("""
                import io.millrace.kafka.wire.Message;
                import io.millrace.kafka.wire.WireReader;
                import io.millrace.kafka.wire.WireWriter;
                import java.nio.ByteBuffer;
                import java.util.List;
                import java.util.Objects;
                import java.util.UUID;
                import org.jspecify.annotations.Nullable;

                """);
        schema.structs().forEach((name, fields) -> {
            boolean isNested = !name.equals(schema.name());
            source.line("public " + (isNested ? "static " : "") + "final class " + name + " implements Message {");
            fields.forEach(field ->
                    source.line("private %s %s = %s;".formatted(field.javaType(), field.name(), field.defaultValue())));
            fields.forEach(field -> accessors(name, field));
            readMethod(name, fields);
            writeMethod(fields);
            source.lines(isNested ? "}\n\n" : "\n");
        });
        source.line("}");
        return source.toString();
    }

    private void accessors(String struct, SchemaField field) {
        source.lines("""

                public %2$s %3$s() {
                    return this.%3$s;
                }

                public %1$s %3$s(%2$s value) {
                    this.%3$s = value;
                    return this;
                }
                """.formatted(struct, field.javaType(), field.name()));
    }

    private void readMethod(String struct, List<SchemaField> fields) {
        source.lines("""

                public static %1$s read(WireReader in, int version) {
                    var read = new %1$s();
                """.formatted(struct));
        fields.forEach(field -> source.when(field.untagged().condition(schema.valid()), assignment(field)));
        List<SchemaField> tagged = taggedOf(fields);
        if (tagged.isEmpty()) {
            source.when(isFlexible, "in.skipTaggedFields();");
        } else {
            source.line("if (" + isFlexible + ") {");
            source.line("in.taggedFields(tag -> {");
            tagged.forEach(field -> source.when("tag == " + field.tag() + " && " + isTagged(field), assignment(field)));
            source.lines("});\n}");
        }
        source.lines("return read;\n}");
    }

    private void writeMethod(List<SchemaField> fields) {
        source.lines("""

                @Override
                public void write(WireWriter out, int version) {
                """);
        fields.forEach(field -> source.when(field.untagged().condition(schema.valid()), field.write() + ";"));
        List<SchemaField> tagged = taggedOf(fields);
        if (tagged.isEmpty()) {
            source.when(isFlexible, "out.unsignedVarint(0);");
        } else {
            writeTagged(tagged);
        }
        source.line("}");
    }

    private void writeTagged(List<SchemaField> tagged) {
        source.line("if (" + isFlexible + ") {");
        for (SchemaField field : tagged) {
            source.line(
                    "boolean send%s = %s && %s;".formatted(field.tag(), isTagged(field), field.differsFromDefault()));
        }
        String count = tagged.stream()
                .map(field -> "(send" + field.tag() + " ? 1 : 0)")
                .collect(joining(" + "));
        source.line("out.unsignedVarint(" + count + ");");
        for (SchemaField field : tagged) {
            source.when("send" + field.tag(), "out.taggedField(%s, () -> %s);".formatted(field.tag(), field.write()));
        }
        source.line("}");
    }

    private String isTagged(SchemaField field) {
        return field.tagged().condition(schema.valid());
    }

    private static String assignment(SchemaField field) {
        return "read." + field.name() + " = " + field.read() + ";";
    }

    private static List<SchemaField> taggedOf(List<SchemaField> fields) {
        return fields.stream()
                .filter(field -> !field.tagged().isEmpty())
                .sorted(Comparator.comparingInt(SchemaField::tag))
                .toList();
    }
}
