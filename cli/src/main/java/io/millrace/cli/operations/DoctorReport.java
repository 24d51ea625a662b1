package io.millrace.cli.operations;

import io.millrace.cli.operations.Finding.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * The first few findings of each kind. As JSON, it is this record.
 *
 * @param problemCount of all, those left out too
 */
record DoctorReport(boolean healthy, int problemCount, List<Problem> problems) {
    record Problem(String kind, String problem, String mend) {}

    static DoctorReport of(List<Finding> findings) {
        var shown = new ArrayList<Problem>();
        for (Kind kind : Kind.values()) {
            findings.stream()
                    .filter(finding -> finding.kind() == kind)
                    .limit(Words.MAX_LISTED)
                    .forEach(finding -> shown.add(
                            new Problem(kind.name().toLowerCase(Locale.ROOT), finding.problem(), finding.mend())));
        }
        return new DoctorReport(findings.isEmpty(), findings.size(), shown);
    }

    List<String> lines() {
        var lines = new ArrayList<String>();
        for (Problem each : problems) {
            lines.addAll(List.of(each.problem(), "  Mend: " + each.mend(), ""));
        }
        int leftOut = problemCount - problems.size();
        lines.add(
                healthy
                        ? "No problems found."
                        : Words.count(problemCount, "problem") + " found"
                                + (leftOut == 0 ? "." : "; " + leftOut + " like the above are not shown."));
        return lines;
    }
}
