package io.millrace.cli.common;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.GsonBuilder;

/**
 * Writes records, lists, maps, strings, numbers, booleans and nulls as JSON. A record's components are named in snake
 * case, as the fields of the gRPC API are. Gson is loaded with this class, so a command that prints text never waits
 * for it.
 */
public final class JsonOutput {
    private JsonOutput() {}

    public static String indented(Object value) {
        return builder().setPrettyPrinting().create().toJson(value);
    }

    public static String oneLine(Object value) {
        return builder().create().toJson(value);
    }

    /** For a document whose keys must match Kafka's. */
    public static String oneLineInCamelCase(Object value) {
        return builder()
                .setFieldNamingPolicy(FieldNamingPolicy.IDENTITY)
                .create()
                .toJson(value);
    }

    private static GsonBuilder builder() {
        return new GsonBuilder()
                .serializeNulls()
                .disableHtmlEscaping()
                .setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES);
    }
}
