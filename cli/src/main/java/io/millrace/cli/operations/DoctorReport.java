package io.millrace.cli.operations;

import io.millrace.cli.operations.Finding.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * The first few findings of each kind. As JSON, it is this record.
 *
 * @param problemCount of all, those left out too
 * @param notes what is worth knowing, and is no problem now
 */
record DoctorReport(boolean healthy, int problemCount, List<Problem> problems, List<String> notes) {
    record Problem(String kind, String problem, String mend) {}

    static DoctorReport of(List<Finding> all) {
        List<Finding> findings =
                all.stream().filter(each -> each.kind() != Kind.REPAIRED_DAMAGE).toList();
        List<String> notes = all.stream()
                .filter(each -> each.kind() == Kind.REPAIRED_DAMAGE)
                .map(each -> each.problem() + " " + each.remedy())
                .toList();
        var shown = new ArrayList<Problem>();
        for (Kind kind : Kind.values()) {
            findings.stream()
                    .filter(finding -> finding.kind() == kind)
                    .limit(ReportText.MAX_LISTED)
                    .forEach(finding -> shown.add(
                            new Problem(kind.name().toLowerCase(Locale.ROOT), finding.problem(), finding.remedy())));
        }
        return new DoctorReport(findings.isEmpty(), findings.size(), shown, notes);
    }

    List<String> lines() {
        var lines = new ArrayList<String>();
        for (Problem each : problems) {
            lines.addAll(List.of(each.problem(), "  Mend: " + each.mend(), ""));
        }
        notes.forEach(note -> lines.addAll(List.of("Note: " + note, "")));
        int leftOut = problemCount - problems.size();
        lines.add(
                healthy
                        ? "No problems found."
                        : ReportText.count(problemCount, "problem") + " found"
                                + (leftOut == 0 ? "." : "; " + leftOut + " like the above are not shown."));
        return lines;
    }
}
