package io.millrace.examples;

import io.millrace.client.admin.Admin;
import io.millrace.v1.ConfigResource;
import java.util.List;
import java.util.Map;

final class ShareGroupSetup {
    private ShareGroupSetup() {}

    static void startAtEarliest(String bootstrapServers, String group) {
        try (var admin = Admin.connect(bootstrapServers)) {
            admin.configs()
                    .alter(
                            ConfigResource.newBuilder().setGroup(group).build(),
                            Map.of("share.auto.offset.reset", "earliest"),
                            List.of())
                    .join();
        }
    }
}
