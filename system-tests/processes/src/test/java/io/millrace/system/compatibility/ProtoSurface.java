package io.millrace.system.compatibility;

import com.google.common.reflect.ClassPath;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.Message;
import java.io.IOException;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;

/** Every {@code .proto} file of ours: the public ones, and those that nodes store and send each other. */
final class ProtoSurface {
    private final Set<String> facts = new HashSet<>();

    private ProtoSurface() {}

    static Set<String> facts() throws IOException, ReflectiveOperationException {
        var files = new HashSet<FileDescriptor>();
        for (var info :
                ClassPath.from(ProtoSurface.class.getClassLoader()).getTopLevelClassesRecursive("io.millrace")) {
            Class<?> type =
                    info.getPackageName().matches(".*\\.(v1|proto|grpc\\.wire)(\\..*)?") ? info.load() : Object.class;
            if (Message.class.isAssignableFrom(type)) {
                files.add(((Descriptor) type.getMethod("getDescriptor").invoke(null)).getFile());
            }
        }
        var surface = new ProtoSurface();
        files.forEach(surface::add);
        return surface.facts;
    }

    private void add(FileDescriptor file) {
        facts.add(file.getName() + " in " + file.getOptions().getJavaPackage());
        file.getMessageTypes().forEach(this::add);
        file.getEnumTypes().forEach(this::add);
        file.getServices().stream()
                .flatMap(service -> service.getMethods().stream())
                .forEach(method -> facts.add("%s(%s%s) returns %s%s"
                        .formatted(
                                method.getFullName(),
                                method.isClientStreaming() ? "stream " : "",
                                method.getInputType().getName(),
                                method.isServerStreaming() ? "stream " : "",
                                method.getOutputType().getName())));
    }

    private void add(Descriptor message) {
        facts.add(message.getFullName());
        message.getNestedTypes().forEach(this::add);
        message.getEnumTypes().forEach(this::add);
        for (FieldDescriptor field : message.getFields()) {
            String type = switch (field.getType()) {
                case MESSAGE -> field.getMessageType().getName();
                case ENUM -> field.getEnumType().getName();
                default -> field.getType().name().toLowerCase(Locale.ROOT);
            };
            String oneof = field.getContainingOneof() == null
                    ? ""
                    : " in " + field.getContainingOneof().getName();
            facts.add(field.getFullName() + " = " + field.getNumber() + (field.isRepeated() ? " repeated " : " ") + type
                    + oneof);
        }
    }

    private void add(EnumDescriptor type) {
        type.getValues().forEach(value -> facts.add(value.getFullName() + " = " + value.getNumber()));
    }
}
