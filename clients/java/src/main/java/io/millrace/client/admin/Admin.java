package io.millrace.client.admin;

import io.millrace.client.ClientBuilder;
import io.millrace.client.internal.ClientProperties;
import io.millrace.client.internal.ClusterClient;
import io.millrace.client.internal.CommonClientSettings;
import java.time.Duration;

/**
 * Manages topics, settings, groups and transactions. Thread-safe.
 *
 * <pre>{@code
 * try (var admin = Admin.connect("localhost:9092")) {
 *     admin.topics().create(NewTopic.named("orders").partitions(6)).join();
 * }
 * }</pre>
 *
 * Every future ends within {@code default.api.timeout.ms}, and fails with a {@link MillraceException}.
 */
public final class Admin implements AutoCloseable {
    private final ClusterClient link;

    private Admin(ClusterClient link) {
        this.link = link;
    }

    /** Returns at once; calls wait for the connection. */
    public static Admin connect(String bootstrapServers) {
        return builder().bootstrapServers(bootstrapServers).build();
    }

    public static Builder builder() {
        return new Builder();
    }

    public Topics topics() {
        return new Topics(link);
    }

    public Configs configs() {
        return new Configs(link);
    }

    public Cluster cluster() {
        return new Cluster(link);
    }

    public Groups groups() {
        return new Groups(link);
    }

    public Queues queues() {
        return new Queues(link);
    }

    public Partitions partitions() {
        return new Partitions(link);
    }

    public Replicas replicas() {
        return new Replicas(link);
    }

    public Transactions transactions() {
        return new Transactions(link);
    }

    public Operations operations() {
        return new Operations(link);
    }

    public Features features() {
        return new Features(link);
    }

    public Backups backups() {
        return new Backups(link);
    }

    public Links links() {
        return new Links(link);
    }

    public Security security() {
        return new Security(link);
    }

    /** Fails the calls that are still open. */
    @Override
    public void close() {
        link.close();
    }

    public static final class Builder extends ClientBuilder<Builder> {
        private Builder() {}

        /** How long a call may take, with its retries. Default: a minute. */
        public Builder timeout(Duration timeout) {
            return property("default.api.timeout.ms", timeout.toMillis());
        }

        public Admin build() {
            return ClientProperties.build(givenProperties(), Builder::buildFrom);
        }

        private static Admin buildFrom(ClientProperties settings) {
            var commonClientSettings = CommonClientSettings.of(settings, "millrace-admin");
            settings.warnOfUnread();
            return new Admin(new ClusterClient(commonClientSettings));
        }
    }
}
