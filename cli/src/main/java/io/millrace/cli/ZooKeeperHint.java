package io.millrace.cli;

import static java.util.stream.Collectors.joining;

import io.millrace.cli.common.ScriptNames;
import io.millrace.cli.common.ShellWords;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import picocli.CommandLine;

/** Answers --zookeeper with the same command rewritten for --bootstrap-server, before any other usage error. */
final class ZooKeeperHint {
    private static final String BOOTSTRAP = "--bootstrap-server";

    private ZooKeeperHint() {}

    /** The arguments begin with the name of one of the root's commands. */
    static Optional<String> of(CommandLine root, List<String> arguments) {
        if (arguments.stream().noneMatch(ZooKeeperHint::isZooKeeper)) {
            return Optional.empty();
        }
        return Optional.ofNullable(root.getSubcommands().get(arguments.get(0)))
                .filter(ZooKeeperHint::reachesBrokers)
                .map(tool -> "Millrace has no ZooKeeper; name a broker instead: "
                        + ScriptNames.script(tool.getCommandName())
                        + rewrite(arguments.subList(1, arguments.size())).stream()
                                .map(word -> " " + ShellWords.quote(word))
                                .collect(joining()));
    }

    private static List<String> rewrite(List<String> words) {
        // In some tools --broker-list takes ids, which have no port.
        var namesBrokers = Pattern.compile("(^| )(--bootstrap-servers?([= ]|$)|--broker-list[= ]\\S*:)");
        boolean hasBrokers = namesBrokers.matcher(String.join(" ", words)).find();
        var rewritten = new ArrayList<String>();
        for (int i = 0; i < words.size(); i++) {
            String word = words.get(i);
            if (!isZooKeeper(word)) {
                rewritten.add(word);
                continue;
            }
            boolean valueFollows = !word.contains("=")
                    && i + 1 < words.size()
                    && !words.get(i + 1).startsWith("-");
            String ensemble = valueFollows ? words.get(++i) : word.replaceFirst("^[^=]*=?", "");
            if (!hasBrokers) {
                rewritten.addAll(List.of(BOOTSTRAP, firstHost(ensemble) + ":9092"));
                hasBrokers = true;
            }
        }
        return rewritten;
    }

    /** An ensemble is written as {@code host:port,host:port/chroot}. */
    private static String firstHost(String ensemble) {
        String host = ensemble.replaceFirst("(:\\d+)?([,/].*)?$", "");
        return host.isEmpty() ? "localhost" : host;
    }

    private static boolean isZooKeeper(String word) {
        return word.matches("--?zookeeper(=.*)?");
    }

    private static boolean reachesBrokers(CommandLine command) {
        return command.getCommandSpec().findOption(BOOTSTRAP) != null
                || command.getSubcommands().values().stream().anyMatch(ZooKeeperHint::reachesBrokers);
    }
}
