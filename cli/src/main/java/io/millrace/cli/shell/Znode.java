package io.millrace.cli.shell;

import java.util.Map;
import java.util.function.Supplier;

/** A node of the tree. What it holds is fetched each time that it is asked for, so it is never out of date. */
record Znode(Supplier<String> data, Supplier<Map<String, Znode>> children) {
    /** ZooKeeper's shell prints "null" for a node without data. */
    static Znode directory(Supplier<Map<String, Znode>> children) {
        return new Znode(() -> "null", children);
    }

    static Znode leaf(Supplier<String> data) {
        return new Znode(data, Map::of);
    }
}
