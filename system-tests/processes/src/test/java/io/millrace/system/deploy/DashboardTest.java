package io.millrace.system.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DashboardTest {
    private static final Pattern METRIC = Pattern.compile("millrace_\\w+");
    private static final Pattern LABEL_IN_SELECTOR = Pattern.compile("\\w+(?=(=|!=|=~|!~)\")");
    private static final Pattern GROUPING_OR_LEGEND = Pattern.compile("(?<=by \\()[^)]+|(?<=\\{\\{)\\w+");

    @Test
    void everyMetricAndLabelThatAQueryNamesIsInALiveScrape(@TempDir Path directory) throws Exception {
        var labelsByMetric = new HashMap<String, List<String>>();
        Dashboard.scrapeWorkingCluster(directory)
                .keySet()
                .forEach(series ->
                        labelsByMetric.put(series.substring(0, series.indexOf('{')), all(LABEL_IN_SELECTOR, series)));

        for (Dashboard.Query query : Dashboard.queries()) {
            var labels = new ArrayList<>(all(LABEL_IN_SELECTOR, query.expression()));
            all(GROUPING_OR_LEGEND, query.expression() + query.legend())
                    .forEach(names -> labels.addAll(List.of(names.split(", "))));
            assertThat(all(METRIC, query.expression()))
                    .as(query.toString())
                    .isNotEmpty()
                    .allSatisfy(metric ->
                            assertThat(labelsByMetric.get(metric)).as(metric).containsAll(labels));
        }
    }

    private static List<String> all(Pattern pattern, String text) {
        return pattern.matcher(text).results().map(MatchResult::group).toList();
    }
}
