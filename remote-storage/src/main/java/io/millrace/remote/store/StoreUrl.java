package io.millrace.remote.store;

import com.google.common.base.CharMatcher;
import java.net.URI;
import java.nio.file.Path;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where an object store is: {@code s3://bucket/prefix} or {@code file:///directory}. */
public sealed interface StoreUrl {
    String FORMS = "s3://bucket/prefix or file:///directory";

    /** Throws {@link IllegalArgumentException} for any other text. */
    static StoreUrl parse(String text) {
        Matcher s3 = Pattern.compile("s3://([\\w.-]+)(/[^?#\\p{Cntrl}]*)?").matcher(text);
        if (s3.matches()) {
            return new Bucket(s3.group(1), CharMatcher.is('/').trimFrom(Objects.requireNonNullElse(s3.group(2), "")));
        }
        if (text.startsWith("file:")) {
            return new Directory(Path.of(URI.create(text.replace(" ", "%20"))).normalize());
        }
        throw new IllegalArgumentException("not " + FORMS);
    }

    /** The prefix is empty, or has no slash at either end. */
    record Bucket(String name, String prefix) implements StoreUrl {
        @Override
        public String toString() {
            return "s3://" + name + (prefix.isEmpty() ? "" : "/" + prefix);
        }
    }

    record Directory(Path path) implements StoreUrl {
        @Override
        public String toString() {
            return "file://" + path;
        }
    }
}
