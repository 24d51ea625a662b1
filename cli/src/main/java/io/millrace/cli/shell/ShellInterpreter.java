package io.millrace.cli.shell;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.JsonOutput;
import io.millrace.cli.common.Output;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Runs the shell's commands on a tree, and keeps the current directory between them. */
final class ShellInterpreter {
    static final String HELP = """
            ls [-R] [PATH]   The names in a directory; with -R, the same as find
            get PATH         What a node holds; also: cat
            find [PATH]      Every path from here down
            cd [PATH]        Change the current directory
            pwd              Print it
            help             Print this
            quit             Leave; also: exit
            """;

    private final Znode root;
    private final boolean listsAsJson;
    private List<String> directory = List.of();

    ShellInterpreter(Znode root, boolean listsAsJson) {
        this.root = root;
        this.listsAsJson = listsAsJson;
    }

    /** Returns false if the command is to leave. */
    boolean run(List<String> words) {
        String command = words.get(0);
        var operands = new ArrayList<>(words.subList(1, words.size()));
        switch (command) {
            case "ls" -> {
                boolean isDeep = operands.remove("-R");
                List<String> path = pathOf(operands, ".");
                if (isDeep) {
                    find(path);
                } else {
                    list(path);
                }
            }
            case "get", "cat" -> {
                require(!operands.isEmpty(), command + " needs a path, as in: " + command + " /controller");
                Output.println(nodeAt(pathOf(operands, ".")).data().get());
            }
            case "find" -> find(pathOf(operands, "."));
            case "cd" -> {
                List<String> path = pathOf(operands, "/");
                nodeAt(path);
                directory = path;
            }
            case "pwd" -> Output.println(currentDirectory());
            case "help" -> Output.print(HELP);
            case "quit", "exit" -> {
                return false;
            }
            case "create", "set", "delete", "deleteall", "rmr", "setAcl" ->
                throw new CommandFailure("This shell only reads; kafka-topics.sh and kafka-configs.sh make changes");
            default -> throw new CommandFailure("There is no command '" + command + "'; 'help' lists them");
        }
        return true;
    }

    String currentDirectory() {
        return textOf(directory);
    }

    private void list(List<String> path) {
        List<String> names = List.copyOf(nodeAt(path).children().get().keySet());
        Output.println(listsAsJson ? JsonOutput.oneLine(names) : names.toString());
    }

    private void find(List<String> path) {
        var found = new ArrayList<String>();
        walk(nodeAt(path), textOf(path), listsAsJson ? found::add : Output::println);
        if (listsAsJson) {
            Output.println(JsonOutput.oneLine(found));
        }
    }

    private static void walk(Znode node, String path, Consumer<String> visitor) {
        visitor.accept(path);
        String prefix = path.endsWith("/") ? path : path + "/";
        node.children().get().forEach((name, child) -> walk(child, prefix + name, visitor));
    }

    private Znode nodeAt(List<String> path) {
        Znode node = root;
        for (int depth = 0; depth < path.size(); depth++) {
            node = node.children().get().get(path.get(depth));
            if (node == null) {
                throw new CommandFailure("Node does not exist: " + textOf(path) + "; 'ls "
                        + textOf(path.subList(0, depth)) + "' shows what does");
            }
        }
        return node;
    }

    private List<String> pathOf(List<String> operands, String fallback) {
        require(operands.size() <= 1, "Expected one path, not '" + String.join(" ", operands) + "'; see 'help'");
        String text = operands.isEmpty() ? fallback : operands.get(0);
        var path = new ArrayList<>(text.startsWith("/") ? List.<String>of() : directory);
        for (String step : text.split("/", -1)) {
            switch (step) {
                case "", "." -> {}
                case ".." ->
                    path.subList(Math.max(0, path.size() - 1), path.size()).clear();
                default -> path.add(step);
            }
        }
        return path;
    }

    private static String textOf(List<String> path) {
        return "/" + String.join("/", path);
    }
}
