package io.millrace.cli.shell;

import java.util.Map;
import java.util.function.Supplier;

/** A node of the tree. Its data and children are fetched on each access, so they are never stale. */
record Znode(Supplier<String> data, Supplier<Map<String, Znode>> children) {
    /** ZooKeeper's shell prints "null" for a node without data. */
    static Znode directory(Supplier<Map<String, Znode>> children) {
        return new Znode(() -> "null", children);
    }

    static Znode leaf(Supplier<String> data) {
        return new Znode(data, Map::of);
    }
}
