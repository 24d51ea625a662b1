package io.millrace.metadata.access;

/** The resources that an ACL applies to: a literal name, a prefix (KIP-290), or all with {@link #WILDCARD}. */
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
