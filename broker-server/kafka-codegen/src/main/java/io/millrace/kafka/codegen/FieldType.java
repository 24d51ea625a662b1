package io.millrace.kafka.codegen;

import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.Locale;

/**
 * A type of the schema language, and the Java that holds, reads and writes it. The expressions use the variables
 * {@code in}, {@code out} and {@code version}; {@code compact} is the condition under which lengths are varints.
 */
sealed interface FieldType {
    String javaType();

    /** The Java value for a schema's default, which is empty if the schema gives none. */
    String literal(String defaultText);

    String read(String compact, boolean nullable);

    String write(String value, String compact);

    default FieldType withoutArray() {
        return this;
    }

    static FieldType parse(String text) {
        if (text.startsWith("[]")) {
            return new Array(parse(text.substring(2)));
        }
        if (Character.isUpperCase(text.charAt(0))) {
            return new Struct(text);
        }
        return switch (text) {
            case "string" -> Sized.STRING;
            case "bytes" -> Sized.BYTES;
            case "records" -> Sized.RECORDS;
            default -> Fixed.valueOf(text.toUpperCase(Locale.ROOT));
        };
    }

    /** Types of a fixed width. WireReader and WireWriter have a method of each one's name. */
    enum Fixed implements FieldType {
        BOOL("boolean", "Boolean"),
        INT8("byte", "Byte"),
        INT16("short", "Short"),
        UINT16("int", "Integer"),
        INT32("int", "Integer"),
        UINT32("long", "Long"),
        INT64("long", "Long"),
        FLOAT64("double", "Double"),
        UUID("UUID", "UUID");

        private final String javaType;
        private final String boxedType;

        Fixed(String javaType, String boxedType) {
            this.javaType = javaType;
            this.boxedType = boxedType;
        }

        @Override
        public String javaType() {
            return javaType;
        }

        @Override
        public String literal(String defaultText) {
            String number = defaultText.isEmpty() ? "0" : defaultText;
            return switch (this) {
                case BOOL -> String.valueOf(Boolean.parseBoolean(defaultText));
                case UINT32, INT64 -> number + "L";
                case UUID -> defaultText.isEmpty() ? "Message.ZERO_UUID" : uuidLiteral(defaultText);
                case INT8, INT16, UINT16, INT32, FLOAT64 -> number;
            };
        }

        @Override
        public String read(String compact, boolean nullable) {
            return "in." + name().toLowerCase(Locale.ROOT) + "()";
        }

        @Override
        public String write(String value, String compact) {
            return "out." + name().toLowerCase(Locale.ROOT) + "(" + value + ")";
        }

        private static String uuidLiteral(String base64) {
            ByteBuffer bits = ByteBuffer.wrap(Base64.getUrlDecoder().decode(base64));
            return "new UUID(" + bits.getLong() + "L, " + bits.getLong() + "L)";
        }
    }

    /** Types that begin with their length in bytes. */
    enum Sized implements FieldType {
        STRING("String", "String"),
        BYTES("byte[]", "Bytes"),
        RECORDS("ByteBuffer", "Records");

        private final String javaType;
        private final String title;

        Sized(String javaType, String title) {
            this.javaType = javaType;
            this.title = title;
        }

        @Override
        public String javaType() {
            return javaType;
        }

        @Override
        public String literal(String defaultText) {
            return switch (this) {
                case STRING -> '"' + defaultText.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
                case BYTES -> "new byte[0]";
                case RECORDS -> "Message.NO_RECORDS";
            };
        }

        @Override
        public String read(String compact, boolean nullable) {
            return "in." + (nullable ? "nullable" + title : title.toLowerCase(Locale.ROOT)) + "(" + compact + ")";
        }

        @Override
        public String write(String value, String compact) {
            return "out." + title.toLowerCase(Locale.ROOT) + "(" + value + ", " + compact + ")";
        }
    }

    record Struct(String javaType) implements FieldType {
        @Override
        public String literal(String defaultText) {
            return "new " + javaType + "()";
        }

        @Override
        public String read(String compact, boolean nullable) {
            String read = javaType + ".read(in, version)";
            return nullable ? "(in.isPresent() ? " + read + " : null)" : read;
        }

        @Override
        public String write(String value, String compact) {
            return value + ".write(out, version)";
        }
    }

    record Array(FieldType element) implements FieldType {
        @Override
        public String javaType() {
            return "List<" + (element instanceof Fixed fixed ? fixed.boxedType : element.javaType()) + ">";
        }

        @Override
        public String literal(String defaultText) {
            return "List.of()";
        }

        @Override
        public String read(String compact, boolean nullable) {
            return "in.%s(%s, () -> %s)"
                    .formatted(nullable ? "nullableArray" : "array", compact, element.read(compact, false));
        }

        @Override
        public String write(String value, String compact) {
            return "out.array(%s, %s, item -> %s)".formatted(value, compact, element.write("item", compact));
        }

        @Override
        public FieldType withoutArray() {
            return element;
        }
    }
}
