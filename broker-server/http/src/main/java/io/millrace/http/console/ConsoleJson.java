package io.millrace.http.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonElement;
import com.google.gson.JsonNull;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import com.google.gson.JsonSerializationContext;
import com.google.gson.JsonSerializer;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import io.millrace.common.Address;
import io.millrace.common.Uuids;
import java.lang.reflect.Type;
import java.util.Base64;
import java.util.UUID;

/**
 * Writes Java records and protobuf messages as JSON. Unlike protobuf's JSON mapping, it keeps 64-bit values as numbers.
 */
final class ConsoleJson {
    private static final Gson GSON = new GsonBuilder()
            .serializeNulls()
            .registerTypeHierarchyAdapter(Message.class, (JsonSerializer<Message>) ConsoleJson::fieldsOf)
            .registerTypeHierarchyAdapter(ByteString.class, (JsonSerializer<ByteString>) (bytes, type, context) ->
                    new JsonPrimitive(Base64.getEncoder().encodeToString(bytes.toByteArray())))
            .registerTypeAdapter(EnumValueDescriptor.class, (JsonSerializer<EnumValueDescriptor>)
                    (value, type, context) -> new JsonPrimitive(value.getName()))
            .registerTypeAdapter(
                    UUID.class, (JsonSerializer<UUID>) (id, type, context) -> new JsonPrimitive(Uuids.format(id)))
            .registerTypeAdapter(Address.class, (JsonSerializer<Address>)
                    (address, type, context) -> new JsonPrimitive(address.toString()))
            .create();

    private ConsoleJson() {}

    static byte[] of(Object value) {
        var text = new StringBuilder();
        GSON.toJson(value, text);
        return text.toString().getBytes(UTF_8);
    }

    private static JsonElement fieldsOf(Message message, Type type, JsonSerializationContext context) {
        var object = new JsonObject();
        for (FieldDescriptor field : message.getDescriptorForType().getFields()) {
            boolean isAbsent = field.hasPresence() && !message.hasField(field);
            object.add(field.getJsonName(), isAbsent ? JsonNull.INSTANCE : context.serialize(message.getField(field)));
        }
        return object;
    }
}
