package io.millrace.core.security;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.audit.AuditEvent;
import io.millrace.core.logging.RequestSource;
import io.millrace.metadata.access.Acl;
import io.millrace.metadata.access.QuotaEntity;
import io.millrace.metadata.access.ResourcePattern;
import io.millrace.metadata.access.ScramUser;
import io.millrace.metadata.image.AccessRecord.CredentialChanged;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes the audit log's lines for ACLs, SCRAM credentials and quotas. */
public final class AccessAudit {
    private AccessAudit() {}

    public static void ofAcls(RequestSource source, String operation, Collection<Acl> acls, ErrorCode error) {
        for (Acl acl : acls) {
            ResourcePattern pattern = acl.pattern();
            new AuditEvent(source, operation, pattern.type().name().toLowerCase(Locale.ROOT), pattern.name())
                    .with(line -> line.add("pattern_type", pattern.isPrefix() ? "PREFIXED" : "LITERAL")
                            .add("acl_principal", acl.principal())
                            .add("acl_host", acl.host())
                            .add("acl_operation", acl.operation().name())
                            .add("permission", acl.allows() ? "ALLOW" : "DENY"))
                    .record(error);
        }
    }

    /** The salt and the keys are left out. */
    static void ofCredentials(Permissions permissions, List<Outcome<CredentialChanged>> changes, ErrorCode error) {
        for (Outcome<CredentialChanged> each : changes) {
            if (each.isOk()) {
                ScramUser user = each.value().user();
                permissions
                        .audit(
                                each.value().credential() == null ? "DeleteCredential" : "SetCredential",
                                "user",
                                user.name())
                        .with(line -> line.add("mechanism", user.mechanism().toString()))
                        .record(error);
            } else {
                permissions.audit("SetCredential", "user", "").record(error);
            }
        }
    }

    static AuditEvent ofQuota(Permissions permissions, Outcome<QuotaEntity> entity, List<QuotaAdmin.Edit> edits) {
        return permissions
                .audit("AlterQuota", "quota", entity.map(AccessAudit::nameOf).orElse(""))
                .with(line -> line.addList("quotas", edits, (edit, item) -> {
                    item.add("name", edit.key()).add("op", edit.value() == null ? "DELETE" : "SET");
                    Double value = edit.value();
                    if (value != null && value == Math.rint(value)) {
                        item.add("value", value.longValue());
                    } else if (value != null) {
                        item.add("value", value.toString());
                    }
                }));
    }

    private static String nameOf(QuotaEntity entity) {
        return Stream.of(
                        nameOf("user", entity.user()),
                        nameOf("client-id", entity.clientId()),
                        nameOf("ip", entity.ip()))
                .filter(part -> !part.isEmpty())
                .collect(Collectors.joining(","));
    }

    private static String nameOf(String type, QuotaEntity.Part part) {
        return part.isPresent() ? type + "=" + Objects.requireNonNullElse(part.name(), "<default>") : "";
    }
}
