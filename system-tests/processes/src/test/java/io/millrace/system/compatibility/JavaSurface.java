package io.millrace.system.compatibility;

import com.google.common.reflect.ClassPath;
import io.millrace.v1.Trailers;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The public classes of the client and of the embeddable broker. */
final class JavaSurface {
    private static final Pattern PUBLIC_PACKAGES =
            Pattern.compile("io\\.millrace\\.(embedded|client(\\.(?!internal)\\w+)?)");

    private final Set<String> facts = new HashSet<>();

    private JavaSurface() {}

    static Set<String> facts() throws IOException {
        var surface = new JavaSurface();
        ClassPath.from(JavaSurface.class.getClassLoader()).getTopLevelClassesRecursive("io.millrace").stream()
                .filter(info -> PUBLIC_PACKAGES.matcher(info.getPackageName()).matches())
                .forEach(info -> surface.add(info.load()));
        surface.add(Trailers.class);
        return surface.facts;
    }

    private void add(Class<?> type) {
        if (!isVisible(type.getModifiers())) {
            return;
        }
        add(type, type.isInterface() ? "is an interface" : "is a class");
        Stream.concat(Stream.ofNullable(type.getGenericSuperclass()), Stream.of(type.getGenericInterfaces()))
                .filter(parent -> !parent.equals(Object.class))
                .forEach(parent -> add(type, "is a " + parent.getTypeName()));
        if (!Modifier.isFinal(type.getModifiers()) && !type.isSealed()) {
            // The abstract methods are one fact, since adding one breaks every existing implementation.
            add(
                    type,
                    "can be extended with "
                            + Stream.of(type.getMethods())
                                    .filter(method -> Modifier.isAbstract(method.getModifiers()))
                                    .map(Method::getName)
                                    .sorted()
                                    .toList());
        }
        for (Constructor<?> constructor : type.getDeclaredConstructors()) {
            add(type, constructor.getModifiers(), constructor.toGenericString());
        }
        for (Method method : type.getDeclaredMethods()) {
            add(type, method.isSynthetic() ? 0 : method.getModifiers(), method.toGenericString());
        }
        for (Field field : type.getDeclaredFields()) {
            add(type, field.getModifiers(), field.toGenericString());
        }
        Stream.of(type.getDeclaredClasses()).forEach(this::add);
    }

    private void add(Class<?> type, int modifiers, String declaration) {
        if (isVisible(modifiers)) {
            add(
                    type,
                    declaration
                            .replace(type.getName() + ".", "")
                            .replaceAll("\\b(public|final|synchronized|abstract|default) ", ""));
        }
    }

    private void add(Class<?> type, String fact) {
        facts.add((type.getName() + ": " + fact).replaceAll("io\\.millrace\\.|java\\.(lang|util)\\.", ""));
    }

    private static boolean isVisible(int modifiers) {
        return Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers);
    }
}
