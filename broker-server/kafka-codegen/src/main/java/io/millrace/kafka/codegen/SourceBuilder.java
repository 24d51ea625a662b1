package io.millrace.kafka.codegen;

/** Java source text, indented by its braces. */
final class SourceBuilder {
    private final StringBuilder text = new StringBuilder();
    private int depth;

    SourceBuilder(String packageName) {
        line("// Generated from the Kafka protocol's schemas by millrace-kafka-codegen. Do not edit.");
        line("package " + packageName + ";");
        line("");
    }

    void line(String line) {
        if (line.startsWith("}")) {
            depth--;
        }
        text.append(line.isEmpty() ? "" : "    ".repeat(depth)).append(line).append('\n');
        if (line.endsWith("{")) {
            depth++;
        }
    }

    void lines(String lines) {
        lines.lines().map(String::strip).forEach(this::line);
    }

    /** Leaves out the test, or the statement, if the condition is a constant. */
    void when(String condition, String statement) {
        if (condition.equals("true")) {
            line(statement);
        } else if (!condition.equals("false")) {
            line("if (" + condition + ") {");
            line(statement);
            line("}");
        }
    }

    @Override
    public String toString() {
        return text.toString();
    }
}
