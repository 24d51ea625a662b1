package io.millrace.system.link;

import static io.millrace.system.link.Waits.get;

import io.millrace.client.admin.Admin;
import io.millrace.testkit.FreePorts;
import io.millrace.testkit.TestCluster;
import io.millrace.v1.LinkOptions;

/** A link whose source is a loopback port on which nothing listens. */
public final class ClosedSource {
    public static final String LINK = "old-site";

    private ClosedSource() {}

    /** Creates the link, and returns its source's address. */
    public static String linkTo(TestCluster cluster) throws Exception {
        String address = "127.0.0.1:" + FreePorts.next();
        try (Admin admin = Admin.connect(cluster.bootstrapServers())) {
            get(admin.links()
                    .create(
                            LINK,
                            LinkOptions.newBuilder()
                                    .setSourceBootstrapServers(address)
                                    .build()));
        }
        return address;
    }
}
