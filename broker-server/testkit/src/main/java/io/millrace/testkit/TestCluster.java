package io.millrace.testkit;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * For Millrace's own tests, which look inside the nodes. Either start and close it yourself, or let JUnit:
 *
 * <pre>{@code @RegisterExtension static final TestCluster CLUSTER = TestCluster.of(3);}</pre>
 */
public final class TestCluster extends LocalCluster implements BeforeAllCallback, AfterAllCallback {
    private TestCluster(ClusterSpec plan) {
        super(plan);
    }

    /** Nodes that are both broker and controller. */
    public static TestCluster of(int nodes) {
        return of(nodes, Map.of());
    }

    public static TestCluster of(int nodes, Map<String, String> settings) {
        return withRoles(ClusterLayout.combined(nodes), settings);
    }

    /** One node for each value of {@code process.roles}. */
    public static TestCluster withRoles(List<String> roles, Map<String, String> settings) {
        return new TestCluster(new ClusterSpec(roles, withTestDefaults(settings), null, 0));
    }

    /** For a test that starts the nodes itself. */
    public static ClusterLayout layOut(Path directory, List<String> roles, Map<String, String> settings) {
        return new ClusterLayout(directory, roles, withTestDefaults(settings));
    }

    /** Adds four shards, unless a number is given. A small machine's default of one would hide races between them. */
    public static Map<String, String> withTestDefaults(Map<String, String> settings) {
        var all = new HashMap<>(settings);
        all.putIfAbsent("num.network.threads", "4");
        all.putIfAbsent("num.shards", "1");
        return all;
    }

    @Override
    public TestCluster start() {
        super.start();
        return this;
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        start();
    }

    @Override
    public void afterAll(ExtensionContext context) {
        close();
    }
}
