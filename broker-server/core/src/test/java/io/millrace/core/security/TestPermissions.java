package io.millrace.core.security;

import io.millrace.core.settings.TestBrokerConfig;
import io.millrace.metadata.access.AccessImage;
import io.millrace.metadata.access.Acl;
import io.millrace.metadata.access.AclOperation;
import io.millrace.metadata.access.ResourcePattern;
import io.millrace.metadata.access.ResourceType;
import io.millrace.metadata.image.AccessRecord;
import io.millrace.metadata.image.MetadataRecord;
import java.util.Map;
import java.util.stream.Stream;

/** Builds the permissions of the user alice from ACLs that allow her something. */
public final class TestPermissions {
    private static final Authorizer AUTHORIZER = new Authorizer(TestBrokerConfig.with(Map.of()));

    private TestPermissions() {}

    public static Acl allow(AclOperation operation, ResourceType type, String name) {
        return new Acl(new ResourcePattern(type, false, name), "User:alice", "*", operation, true);
    }

    public static Acl allowOnCluster(AclOperation operation) {
        return allow(operation, ResourceType.CLUSTER, ResourceType.CLUSTER_NAME);
    }

    public static Permissions of(Acl... acls) {
        AccessImage access = AccessRecord.build(Stream.of(acls)
                .<MetadataRecord>map(acl -> new AccessRecord.AclChanged(acl, true))
                .toList());
        return AUTHORIZER.permissionsOf(Caller.named("alice", "10.1.2.3"), () -> access);
    }
}
