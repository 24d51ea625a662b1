package io.millrace.core.admin;

import static java.util.Objects.requireNonNullElse;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.audit.AuditEvent;
import io.millrace.core.audit.AuditLog;
import io.millrace.core.logging.LogBackend;
import io.millrace.core.security.Permissions;
import io.millrace.core.settings.KeySuggestions;
import io.millrace.core.settings.types.ConfigEdit;
import io.millrace.core.settings.types.ConfigEntry;
import io.millrace.metadata.image.ConfigResource;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;

/** Describes and changes this broker's log levels (KIP-412). As in Kafka, a change is not stored, and ends with the process. */
public final class LogLevelAdmin {
    private static final String FATAL = "FATAL";
    private static final List<String> LEVELS = List.of("OFF", FATAL, "ERROR", "WARN", "INFO", "DEBUG", "TRACE");

    private final String nodeId;
    private final Executor io;

    public LogLevelAdmin(int nodeId, Executor io) {
        this.nodeId = Integer.toString(nodeId);
        this.io = io;
    }

    /** The level of every logger, in order of name. */
    public CompletableFuture<Outcome<List<ConfigEntry>>> describe(Permissions permissions, String brokerId) {
        return withBackend(
                permissions.toDescribeConfigs(ConfigResource.CLUSTER).and(checkBroker(brokerId)),
                backend -> Outcome.ok(backend.levels().entrySet().stream()
                        .map(each -> new ConfigEntry(
                                each.getKey(),
                                each.getValue(),
                                ConfigEntry.Source.LOGGER,
                                ConfigEntry.DataType.STRING,
                                false,
                                "",
                                List.of()))
                        .toList()));
    }

    /** Makes all of the edits, or none. {@code replace}, as in AlterConfigs, is refused. */
    public CompletableFuture<Outcome<Done>> alter(
            Permissions permissions, String brokerId, List<ConfigEdit> edits, boolean replace, boolean validateOnly) {
        AuditEvent event = permissions
                .audit("AlterLogLevels", "broker", brokerId)
                .with(ConfigAudit.of(edits, key -> true))
                .unless(validateOnly);
        Outcome<Done> allowed = permissions
                .toAlterConfigs(ConfigResource.CLUSTER)
                .and(checkBroker(brokerId))
                .and(
                        replace
                                ? invalid("Log levels cannot be replaced as a whole; use IncrementalAlterConfigs.")
                                : Done.OK);
        return event.record(
                withBackend(
                        allowed,
                        backend -> check(edits, backend.levels().keySet()).map(valid -> {
                            if (!validateOnly) {
                                apply(edits, backend, event);
                            }
                            return valid;
                        })),
                recordedByApply -> {});
    }

    /** The line is written while the audit log is on, so a change that turns that log off, or on, is in it. */
    private static void apply(List<ConfigEdit> edits, LogBackend backend, AuditEvent event) {
        boolean wasAuditOn = AuditLog.isOn();
        event.record(ErrorCode.NONE);
        for (ConfigEdit edit : edits) {
            if (edit.operation() == ConfigEdit.Operation.DELETE) {
                backend.reset(edit.name());
            } else {
                String level = levelOf(edit);
                backend.set(edit.name(), level.equals(FATAL) ? "ERROR" : level); // SLF4J has no FATAL.
            }
        }
        if (!wasAuditOn) {
            event.record(ErrorCode.NONE);
        }
    }

    private <T> CompletableFuture<Outcome<T>> withBackend(
            Outcome<Done> allowed, Function<LogBackend, Outcome<T>> work) {
        return allowed.then(() -> CompletableFuture.supplyAsync(
                () -> LogBackend.find()
                        .map(work)
                        .orElseGet(() -> invalid(
                                "This broker is embedded in a program, whose own logging set-up has its log levels.")),
                io));
    }

    private Outcome<Done> checkBroker(String brokerId) {
        return brokerId.equals(nodeId)
                ? Done.OK
                : invalid("This is broker " + nodeId + ", which has only its own loggers, not those of "
                        + Text.quote(brokerId) + ".");
    }

    private static Outcome<Done> check(List<ConfigEdit> edits, Set<String> loggers) {
        var named = new HashSet<String>();
        for (ConfigEdit edit : edits) {
            Outcome<Done> checked = named.add(edit.name())
                    ? check(edit, loggers)
                    : invalid(Text.quote(edit.name()) + " is named more than once.");
            if (!checked.isOk()) {
                return checked;
            }
        }
        return Done.OK;
    }

    private static Outcome<Done> check(ConfigEdit edit, Set<String> loggers) {
        if (!loggers.contains(edit.name())) {
            return Outcome.refused(
                    ErrorCode.INVALID_CONFIG,
                    "There is no logger " + Text.quote(edit.name()) + ". The nearest is "
                            + KeySuggestions.nearest(edit.name(), loggers)
                            + "; there are also root, io.millrace and its packages and classes, which --describe lists.");
        }
        return switch (edit.operation()) {
            case SET ->
                LEVELS.contains(levelOf(edit))
                        ? Done.OK
                        : Outcome.refused(
                                ErrorCode.INVALID_CONFIG,
                                "There is no log level " + Text.quote(levelOf(edit)) + ". The levels are "
                                        + String.join(", ", LEVELS) + ".");
            case DELETE ->
                edit.name().equals(LogBackend.ROOT)
                        ? invalid("The level of the root logger can be set, but not deleted.")
                        : Done.OK;
            case APPEND, SUBTRACT -> invalid("A log level is not a list, so nothing can be appended or subtracted.");
        };
    }

    private static String levelOf(ConfigEdit edit) {
        return requireNonNullElse(edit.value(), "");
    }

    private static <T> Outcome<T> invalid(String reason) {
        return Outcome.refused(ErrorCode.INVALID_REQUEST, reason);
    }
}
