package io.millrace.embedded;

import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * Gives JUnit tests an {@link EmbeddedCluster}, through {@link #cluster()} or as a parameter.
 *
 * <pre>{@code @RegisterExtension static final MillraceExtension MILLRACE = new MillraceExtension(3);}</pre>
 *
 * <p>In a static field, or with {@code @ExtendWith} on a class, one cluster serves the class and its nested classes. In
 * an instance field, or with {@code @ExtendWith} on a method, each test gets a fresh one.
 */
public final class MillraceExtension
        implements BeforeAllCallback, BeforeEachCallback, AfterEachCallback, AfterAllCallback, ParameterResolver {
    private final EmbeddedCluster.Builder builder;

    /** The classes and tests that are running. The first starts the cluster, and the last closes it. */
    private final Set<String> users = new HashSet<>();

    private @Nullable EmbeddedCluster cluster;

    /** One node. */
    public MillraceExtension() {
        this(1);
    }

    public MillraceExtension(int nodes) {
        this(EmbeddedCluster.builder().nodes(nodes));
    }

    public MillraceExtension(EmbeddedCluster.Builder builder) {
        this.builder = builder;
    }

    /** The running cluster. It throws before JUnit has started it, and after JUnit has closed it. */
    public synchronized EmbeddedCluster cluster() {
        if (cluster == null) {
            throw new IllegalStateException("The cluster is not running. Mark the field with @RegisterExtension, and"
                    + " ask in a test or a @Before method rather than in a field's initializer");
        }
        return cluster;
    }

    public String bootstrapServers() {
        return cluster().bootstrapServers();
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        acquire(context);
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        acquire(context);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        release(context);
    }

    @Override
    public void afterAll(ExtensionContext context) {
        release(context);
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == EmbeddedCluster.class;
    }

    /** A constructor may ask before any callback has run. */
    @Override
    public EmbeddedCluster resolveParameter(ParameterContext parameter, ExtensionContext context) {
        acquire(context);
        return cluster();
    }

    private synchronized void acquire(ExtensionContext context) {
        if (cluster == null) {
            cluster = builder.start();
        }
        if (users.add(context.getUniqueId())) {
            // JUnit runs no callback after a constructor that throws, but it still closes the store.
            context.getStore(ExtensionContext.Namespace.create(this)).put(context.getUniqueId(), new Use(context));
        }
    }

    private synchronized void release(ExtensionContext context) {
        users.remove(context.getUniqueId());
        if (users.isEmpty() && cluster != null) {
            EmbeddedCluster unused = cluster;
            cluster = null;
            unused.close();
        }
    }

    @SuppressWarnings("deprecation") // Before 5.13, JUnit closes only a CloseableResource.
    private final class Use implements AutoCloseable, ExtensionContext.Store.CloseableResource {
        private final ExtensionContext context;

        Use(ExtensionContext context) {
            this.context = context;
        }

        @Override
        public void close() {
            release(context);
        }
    }
}
