package io.millrace.metadata.access;

/** The resources that an ACL applies to: one, those whose names begin alike, or with {@link #WILDCARD} all. */
public record ResourcePattern(ResourceType type, boolean isPrefix, String name) implements Comparable<ResourcePattern> {
    public static final String WILDCARD = "*";

    public boolean covers(String resourceName) {
        return isPrefix ? resourceName.startsWith(name) : name.equals(resourceName) || name.equals(WILDCARD);
    }

    @Override
    public int compareTo(ResourcePattern other) {
        if (type != other.type) {
            return type.compareTo(other.type);
        }
        return isPrefix != other.isPrefix ? Boolean.compare(isPrefix, other.isPrefix) : name.compareTo(other.name);
    }
}
