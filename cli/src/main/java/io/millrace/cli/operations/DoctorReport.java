package io.millrace.cli.operations;

import com.google.gson.annotations.SerializedName;
import io.millrace.cli.operations.Finding.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * The first few findings of each kind. The component names are the keys of --json.
 *
 * @param problemCount includes the problems that are not shown
 * @param notes findings that are not current problems
 */
record DoctorReport(boolean healthy, int problemCount, List<Problem> problems, List<String> notes) {
    record Problem(
            String kind,
            String problem,
            @SerializedName("mend") String remedy) {}

    static DoctorReport of(List<Finding> all) {
        List<Finding> findings =
                all.stream().filter(each -> !each.kind().isNote()).toList();
        List<String> notes = all.stream()
                .filter(each -> each.kind().isNote())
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
            lines.addAll(List.of(each.problem(), "  Remedy: " + each.remedy(), ""));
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
