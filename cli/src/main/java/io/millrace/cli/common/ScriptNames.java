package io.millrace.cli.common;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import picocli.CommandLine;

/** Maps subcommands to their kafka-*.sh scripts. */
public final class ScriptNames {
    private static final Set<String> WITHOUT_SCRIPT = Set.of(
            "dev",
            "completion",
            "balance",
            "broker",
            "doctor",
            "support-bundle",
            "top",
            "upgrade",
            "store",
            "backup",
            "restore",
            "link",
            "queue");
    private static final String WITH_A_SCRIPT_FOR_EACH_ACTION = "server";

    private ScriptNames() {}

    /** The scripts of all the root's commands. */
    public static Map<String, CommandLine> of(CommandLine root) {
        var scripts = new LinkedHashMap<String, CommandLine>();
        root.getSubcommands().forEach((name, command) -> {
            if (name.equals(WITH_A_SCRIPT_FOR_EACH_ACTION)) {
                command.getSubcommands().forEach((action, each) -> scripts.put(script(name + "-" + action), each));
            } else if (!WITHOUT_SCRIPT.contains(name)) {
                scripts.put(script(name), command);
            }
        });
        return scripts;
    }

    /** The script's name, or {@code millrace COMMAND} for a command that has no script. */
    public static String script(String command) {
        return WITHOUT_SCRIPT.contains(command) ? "millrace " + command : "kafka-" + command + ".sh";
    }
}
